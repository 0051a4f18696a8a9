//! Patches that adopt or ignore drift. Interlock never writes to a repository, so a person commits them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Remedy {
    /// Write the live value into the configuration.
    Adopt,
    /// Add the attribute to `ignore_changes`.
    Ignore,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FurtherRecords {
    /// Records of the same workspace, which the one patch settles too.
    #[serde(default)]
    pub also: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftPatch {
    pub remedy: Remedy,
    pub workspace: String,
    /// The commit whose files it edits.
    pub commit: String,
    /// For `git apply --unidiff-zero`. Empty if there is nothing that a patch can do.
    pub patch: String,
    /// What the patch settles.
    pub edits: Vec<Place>,
    /// What a person must edit, each with the reason.
    pub by_hand: Vec<Place>,
    /// What to know before merging it.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub address: String,
    /// Empty for a whole object.
    pub attribute: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub why: Option<String>,
}

impl Place {
    /// Such as `aws_vpc.main tags.team, at main.tf:4`.
    pub fn title(&self) -> String {
        let at = self.file.as_ref().zip(self.line).map(|(file, line)| format!(", at {file}:{line}"));
        format!("{} {}", self.address, self.attribute).trim_end().to_owned() + &at.unwrap_or_default()
    }
}
