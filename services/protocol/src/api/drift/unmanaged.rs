//! Objects that exist and that no workspace manages.

use chrono::{DateTime, Utc};
pub use interlock_review::unmanaged::{MAX_LISTING_BYTES, UnmanagedObject};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// Shown with every result, so that an empty one is not taken for more than it is.
pub const NOT_COVERED: &str = "A drift check sees only the objects in a state, and only the attributes that their providers read. This comparison sees only what the listings hold: the tagging API leaves out what was never tagged, AWS Config what it does not record, and each covers only the accounts and regions that were asked.";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Unmanaged {
    /// By type and identifier. Those that a pattern ignores are among them.
    pub objects: Vec<UnmanagedObject>,
    pub listings: Vec<LoadedListing>,
    pub patterns: Vec<IgnorePattern>,
    /// Workspaces whose state cannot be read. Their objects show as unmanaged.
    pub unreadable: Vec<String>,
    pub not_covered: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LoadedListing {
    pub name: String,
    pub objects: usize,
    /// It ends with the token of a further page.
    pub partial: bool,
    pub loaded_by: String,
    pub loaded_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IgnorePattern {
    pub pattern: String,
    pub reason: String,
    /// How many objects it ignores now.
    pub objects: usize,
    pub added_by: String,
    pub added_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NewIgnorePattern {
    /// Matches all of an ARN, an id, a name, a type or `tag:KEY=VALUE`. `*` stands for any text.
    pub pattern: String,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PatternQuery {
    pub pattern: String,
}

impl Unmanaged {
    pub fn unignored(&self) -> impl Iterator<Item = &UnmanagedObject> {
        self.objects.iter().filter(|object| object.ignored_by.is_none())
    }
}
