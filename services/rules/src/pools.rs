//! Pools of runners: whose turn it is, whom a runner may serve, and what an organization may use.

mod quota;
mod runners;
mod turns;

pub use quota::{Quota, Shortage, Size, SizeError, Usage};
pub use runners::{HEARD_WITHIN, RunnerStatus, Tenancy, UnsealedRunner, token_is_sealed};
pub use turns::{Lane, Turn, Urgency, in_order};
