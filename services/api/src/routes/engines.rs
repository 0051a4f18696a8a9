//! Which engine a job runs, and where its providers and modules come from.

use crate::endpoint::endpoints;

endpoints!();
