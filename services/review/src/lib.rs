//! Turns a plan and two configurations into a review. It does no I/O.

mod model;

pub use model::*;
