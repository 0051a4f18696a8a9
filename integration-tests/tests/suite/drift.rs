//! Drift: found on a schedule, understood, and settled by a decision.

mod checks;
mod patches;
pub mod records;
mod unmanaged;
