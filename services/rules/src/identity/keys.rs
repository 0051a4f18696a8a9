//! The life of a signing key: it is published before it signs, and until its last token has expired.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

/// Clouds keep a copy of the key set.
const PUBLISHED_AHEAD: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = IdentityKeyStatus)]
pub enum KeyStatus {
    Next,
    Current,
    Former,
}

/// Whether whoever knows the current key can be taken to know the next. The first two are published together.
pub fn may_take_over(next_published: DateTime<Utc>, current_published: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    next_published <= current_published || now - next_published >= PUBLISHED_AHEAD
}
