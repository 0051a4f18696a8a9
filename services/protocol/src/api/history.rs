//! A state's history, and the inventory of objects.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::StateSource;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StateVersion {
    pub id: String,
    pub serial: u64,
    pub lineage: String,
    /// How many objects it manages.
    pub resources: u64,
    pub current: bool,
    pub source: StateSource,
    pub run: Option<String>,
    pub created_by: Option<String>,
    pub created_at: DateTime<Utc>,
}
