//! The declarative file of workspaces.

use crate::endpoint::endpoints;

endpoints!();
