//! Runs, as people see and steer them. What runners do with them is in `jobs`.

mod lifecycle;
mod log;
mod panel;
mod signing;
mod start;
mod stop;
mod views;

pub(crate) use lifecycle::{RunOrder, current_inputs, staleness};
pub(crate) use log::log_purpose;
pub(crate) use panel::Signing;
pub(crate) use signing::AUTO_APPLY;
