//! Variables that workspaces share.

use crate::endpoint::endpoints;

endpoints!();
