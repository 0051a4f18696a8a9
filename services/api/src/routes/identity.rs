//! The tokens with which jobs prove who they are to a cloud.

use crate::endpoint::endpoints;

endpoints!();
