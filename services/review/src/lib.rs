//! Turns a plan and two configurations into a review. It does no I/O.
//!
//! [`review`] collects the plan's [`Secrets`] and the guarded blocks, and then makes a line of each entry: `diff`
//! finds where its values differ, `attributes` explains and masks them, and `stateful` says what is at stake.
//! `guards` compares the two configurations, and `findings` judges the whole.
//!
//! After an apply, [`outcome::reconcile`] says what became of each line, with the help of [`state`].

mod attributes;
mod diff;
mod document;
mod findings;
mod guards;
mod id;
mod lines;
pub mod markdown;
mod model;
pub mod outcome;
pub mod outline;
mod pattern;
mod plan;
mod review;
mod secrets;
pub mod state;
mod stateful;
#[cfg(test)]
mod tests;
mod value;

pub use attributes::UNKNOWN;
pub use document::Document;
pub use model::*;
pub use pattern::pattern_matches;
pub use plan::{MAX_PLAN_BYTES, Plan, PlanError};
pub use review::{History, Inputs, Reading, Reviewed, review};
pub use secrets::{Masker, SENSITIVE, Secrets};
