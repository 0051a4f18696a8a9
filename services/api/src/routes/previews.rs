//! Pull requests and their previews.

use crate::endpoint::endpoints;

endpoints!();
