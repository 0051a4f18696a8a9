//! What the installation's administrators manage.

use crate::endpoint::endpoints;

endpoints!();
