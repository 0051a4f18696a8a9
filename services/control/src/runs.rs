//! Runs, as people see and steer them. What runners do with them is in `jobs`.

mod inputs;
mod lifecycle;
mod log;
pub(crate) mod panel;
mod reservations;
mod signing;
mod situation;
mod start;
mod stop;
mod views;
mod wait;

pub(crate) use inputs::{current_inputs, staleness};
use interlock_store::{Run, Workspace};
pub(crate) use lifecycle::{RunOrder, plan_again, revision, revision_of};
pub use log::LogTail;
pub(crate) use log::log_purpose;
pub(crate) use panel::{Signing, Trail, makers};
pub(crate) use reservations::reservation_view;
pub(crate) use signing::AUTO_APPLY;
pub(crate) use situation::Situation;
pub(crate) use wait::{Wait, Waits};

/// A run with its workspace. Those that are loaded together are of one organization.
pub(crate) type Placed<'a> = (&'a Workspace, &'a Run);
