//! Drift: found on a schedule, understood, and settled by a decision.

pub mod checks;
pub mod records;
