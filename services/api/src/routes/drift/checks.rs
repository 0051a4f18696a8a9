//! Drift checks, their outcomes and their schedules.

use crate::endpoint::endpoints;

endpoints!();
