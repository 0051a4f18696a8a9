//! Which workspaces a push concerns.

use crate::endpoint::endpoints;

endpoints!();
