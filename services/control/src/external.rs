//! External state, and the guard against a lost one.

use interlock_store::external::ExternalChange;
use interlock_store::{Db, Request};

use crate::Result;
use crate::work::Work;

/// Why the request no longer means what its requester saw.
pub(crate) async fn outdated(
    _db: &Db<'_>,
    _request: &Request,
    change: &ExternalChange,
) -> Result<Option<&'static str>> {
    match *change {}
}

impl Work<'_> {
    pub(crate) async fn make_external_change(&mut self, change: &ExternalChange, _request: &Request) -> Result<()> {
        match *change {}
    }
}

/// Whether break-glass may confirm it: it mends the state, and leaves every gate as it was.
pub(crate) fn is_repair(change: &ExternalChange) -> bool {
    match *change {}
}
