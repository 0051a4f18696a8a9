//! Gets a job's logs, states and report to the server, in order, whatever fails in between.
//!
//! The `outbox` writes each to the job's `spool`, and the `courier` sends it and then removes it. A spool whose
//! runner is gone is `adopt`ed by another.

mod adopt;
mod courier;
mod outbox;
mod spool;

pub use adopt::adopt_orphans;
pub use courier::deliver_during;
pub use outbox::Outbox;
pub use spool::{Record, Spool, SpoolView};
