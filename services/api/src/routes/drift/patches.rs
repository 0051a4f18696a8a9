//! Patches that adopt or ignore drift.

use crate::endpoint::endpoints;

endpoints!();
