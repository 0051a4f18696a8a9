//! Objects that exist and that no workspace manages.

use crate::endpoint::endpoints;

endpoints!();
