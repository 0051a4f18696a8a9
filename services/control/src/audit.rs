//! Reading the audit log, proving it, and sending it on. Events are written by `Work::record`, in the transaction of
//! their decision.

mod guards;
mod life;
mod proof;
mod refusals;
mod reports;
mod search;
mod streams;
mod tally;

pub use refusals::Attempt;
pub(crate) use tally::Tally;
