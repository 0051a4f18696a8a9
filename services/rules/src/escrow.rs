//! Escrow: where copies of state go, what they are called, when that place is no second place at all, and when a
//! workspace is ready to be recovered.

pub mod layout;
mod place;
mod readiness;
mod sharing;

pub use place::{EscrowPlace, PlaceError, PlaceWords};
pub use readiness::{DrillStep, Preparation, REHEARSAL_LASTS_DAYS, ReadinessGap, drill_failure};
pub use sharing::{BucketOwner, Footprint, Protected, SharingKind, SharingWarning};
