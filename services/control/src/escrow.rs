//! Copies of every state in a second place, and drills.

use interlock_store::escrow::EscrowChange;
use interlock_store::{Db, Request};

use crate::Result;
use crate::work::Work;

/// Why the request no longer means what its requester saw.
pub(crate) async fn outdated(_db: &Db<'_>, _request: &Request, change: &EscrowChange) -> Result<Option<&'static str>> {
    match *change {}
}

impl Work<'_> {
    pub(crate) async fn make_escrow_change(&mut self, change: &EscrowChange, _request: &Request) -> Result<()> {
        match *change {}
    }
}

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_escrow(&self) {}
}
