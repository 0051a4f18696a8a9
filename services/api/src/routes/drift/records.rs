//! What has drifted, and what people decided about it.

use crate::endpoint::endpoints;

endpoints!();
