//! Drift by attribute, as the server keeps it. Every value is already masked.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::{Action, Attribute, DiffLine, Line};

/// What stands for an object, where the drift is about all of it.
const EXISTS: &str = "(exists)";

/// One attribute, or one whole object, in which reality and the configuration differ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drifted {
    /// The same from check to check, and unique among what one check finds.
    pub key: String,
    /// Empty for a change of which no plan says what it touches.
    pub address: String,
    pub resource_type: String,
    /// Dotted, and empty for a whole object.
    pub attribute: String,
    /// A position stands only for a block that is alone in its list. Any other list drifts as a whole, since the
    /// positions of a set mean nothing. Empty for a whole object, and for abandoned intent.
    pub path: Vec<PathStep>,
    pub kind: DriftedKind,
    /// What was last applied.
    pub state: Value,
    pub live: Value,
    /// What an apply would leave.
    pub planned: Value,
    /// Some part of the values or of the path is hidden.
    pub sensitive: bool,
    /// From the value that is wanted to the live one, where they are long.
    pub diff: Option<Box<[DiffLine]>>,

    pub security: Option<Concern>,
    /// For a plan that moved: all that can lie behind it. Empty where that is not known.
    pub moved_by: Vec<Mover>,
    pub because: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathStep {
    Key(String),
    Position(usize),
}

/// In the order of their urgency.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DriftedKind {
    Deleted,
    Changed,
    /// A merged change was rejected, failed or was never approved.
    Abandoned,
    /// The plan moved with no commit.
    Moved,
    /// Changed outside, under `ignore_changes`.
    Ignored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Concern {
    PublicAccess,
    Firewall,
    AccessPolicy,
    Encryption,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mover {
    DataSource,
    Provider,
    Module,
    Variable,
}

impl DriftedKind {
    pub const ALL: [DriftedKind; 5] = [Self::Deleted, Self::Changed, Self::Abandoned, Self::Moved, Self::Ignored];

    /// Someone changed it outside, and a plan undoes that.
    pub fn is_reverted_by_plans(self) -> bool {
        matches!(self, Self::Changed | Self::Deleted)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Deleted => "Deleted outside",
            Self::Changed => "Changed outside",
            Self::Abandoned => "Merged, not applied",
            Self::Moved => "Moved with no commit",
            Self::Ignored => "Under ignore_changes",
        }
    }
}

impl Concern {
    pub fn words(self) -> &'static str {
        match self {
            Self::PublicAccess => "Public access",
            Self::Firewall => "Firewall rule",
            Self::AccessPolicy => "Access policy",
            Self::Encryption => "Encryption",
        }
    }
}

impl Drifted {
    /// With no values yet.
    pub(super) fn new(kind: DriftedKind, address: &str, resource_type: &str, attribute: String) -> Drifted {
        // An attribute keeps its record when it comes under `ignore_changes`, and can be abandoned besides.
        let key = Sha256::digest(serde_json::json!([kind == DriftedKind::Abandoned, address, attribute]).to_string());
        Drifted {
            key: hex::encode(&key[..16]),
            address: address.to_owned(),
            resource_type: resource_type.to_owned(),
            security: super::security::concern(resource_type, &attribute),
            attribute,
            path: Vec::new(),
            kind,
            state: Value::Null,
            live: Value::Null,
            planned: Value::Null,
            sensitive: false,
            diff: None,

            moved_by: Vec::new(),
            because: String::new(),
            file: None,
            line: None,
        }
    }

    pub(super) fn of_object(kind: DriftedKind, line: &Line) -> Drifted {
        let exists = |exists: bool| if exists { EXISTS.into() } else { Value::Null };
        let planned = match line.action {
            Action::Create => EXISTS.into(),
            Action::Delete => Value::Null,
            action => format!("({action})").into(),
        };
        Drifted {
            state: exists(kind == DriftedKind::Deleted || line.action != Action::Create),
            live: exists(line.action != Action::Create),
            planned,
            ..Drifted::at(kind, line, String::new())
        }
    }

    pub(super) fn of_attribute(kind: DriftedKind, line: &Line, attribute: &Attribute) -> Drifted {
        let Attribute { path, state, live, planned, sensitive, .. } = attribute.clone();
        Drifted { state, live, planned, sensitive, ..Drifted::at(kind, line, path) }
    }

    fn at(kind: DriftedKind, line: &Line, attribute: String) -> Drifted {
        let blank = Drifted::new(kind, &line.address, &line.resource_type, attribute);
        Drifted { because: line.because.clone(), file: line.file.clone(), line: line.line, ..blank }
    }
}
