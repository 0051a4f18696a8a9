//! Workspaces that come after others.

use crate::endpoint::endpoints;

endpoints!();
