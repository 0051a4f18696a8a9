//! Drift: found on a schedule, understood, and settled by a decision.

pub(super) mod checks;
pub(super) mod patches;
pub(super) mod records;
pub(super) mod unmanaged;
