//! Turns a plan and two configurations into a review. It does no I/O.
//!
//! [`review`] collects the plan's [`Secrets`] and the guarded blocks, and then makes a line of each entry: `diff`
//! finds where its values differ, `causes` where they come from, and `stateful` what is at stake.
//! `guards` compares the two configurations, and `findings` judges the whole.
//!
//! After an apply, [`outcome::reconcile`] says what became of each line, with the help of [`state`].

mod catalogue;
mod causes;
mod diff;
mod document;
mod drift;
mod findings;
mod guards;
mod id;
pub mod inventory;
mod lines;
pub mod markdown;
mod memory;
mod model;
pub mod outcome;
pub mod outline;
pub mod outputs;
mod parallel;
mod pattern;
mod plan;
mod review;
mod secrets;
pub mod state;
mod stateful;
#[cfg(test)]
mod tests;
pub mod unmanaged;
mod value;
mod versions;
mod words;

pub use causes::{Probe, ProbedFile};
pub use document::Document;
pub use drift::{
    Check, Concern, Drifted, DriftedKind, HeldBack, Hold, Mover, PathStep, abandoned, hold_covers, line_breaks_hold,
};
pub use lines::UNKNOWN;
pub use memory::Memory;
pub use model::*;
pub use pattern::pattern_matches;
pub use plan::{MAX_PLAN_BYTES, Plan, PlanError};
pub use review::{FormerObjects, History, Inputs, Reading, Reviewed, review};
pub use secrets::{Masker, SENSITIVE, Secrets};
