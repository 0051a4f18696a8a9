//! Drift: found on a schedule, understood, and settled by a decision.

mod checks;
mod patches;
mod records;
mod unmanaged;
