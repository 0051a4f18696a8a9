//! Pools of runners, and whose turn it is.

use crate::endpoint::endpoints;

endpoints!();
