//! The engine that a job runs, and what it needs to fetch providers and modules.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Toolchain {}
