//! Single sign-on and second factors.

use crate::endpoint::endpoints;

endpoints!();
