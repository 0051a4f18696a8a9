//! External state, the guard against a lost state, and moves between the two modes.

use std::fmt;

pub use interlock_rules::external::LossKind;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::StateMode;

/// Where a repository's own backend keeps a state. It holds no credentials.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Backend {
    /// The backend block's label, such as `s3`.
    pub kind: String,
    /// Such as `BUCKET/KEY`. Empty where the configuration does not tell.
    pub location: String,
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location.as_str() {
            "" => write!(formatter, "the {} backend", self.kind),
            location => write!(formatter, "the {} backend ({location})", self.kind),
        }
    }
}

/// The last look at the state did not find the one that Interlock knows, so plans are blocked.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StateLost {
    pub kind: LossKind,
    pub because: String,
    /// The id of the version that Interlock knows.
    pub known: String,
    /// The id of what was found instead, for `state pull`. It is no version.
    pub found: String,
    /// Best first.
    pub ways_out: Vec<WayOut>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WayOut {
    pub title: String,
    pub advice: String,
    pub commands: Vec<String>,
}

impl fmt::Display for StateLost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} The ways out, best first:", self.because)?;
        for (number, way) in (1..).zip(&self.ways_out) {
            write!(formatter, "\n\n{number}. {}. {} Run `{}`.", way.title, way.advice, way.commands.join("`, then `"))?;
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Migrate {
    /// `managed` unless given.
    pub to: Option<StateMode>,
    pub reason: String,
}

/// A confirmed move. It is shown while its run is the workspace's newest.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Moving {
    pub to: StateMode,
    /// The run that proves it with an empty plan.
    pub run: String,
    pub done: bool,
    /// Where it stands, and what is left for people to do.
    pub message: String,
}
