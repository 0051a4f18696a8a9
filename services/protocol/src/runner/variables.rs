//! The variables and the identity that a job gets.

use interlock_rules::variables::Phase;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct JobVariable {
    pub key: String,
    pub value: String,
    pub env: bool,
    pub secret: bool,
    pub phase: Option<Phase>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Identity {}
