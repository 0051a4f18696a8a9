//! Who a job is to a cloud: what its token says, how long that lasts, and which roles it signs in as.

mod keys;
mod login;
mod settings;
#[cfg(test)]
mod tests;

pub use keys::{KeyStatus, may_take_over};
pub use login::{Login, Setting};
use serde::{Deserialize, Serialize};
pub use settings::{Aws, Azure, Google, IdentityChange, IdentityError, IdentitySettings, LONGEST_LIFETIME_SECONDS};
use strum::{Display, EnumString};
use utoipa::ToSchema;

use crate::run::RunKind;
use crate::variables::Phase;

/// Whom a token is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cloud {
    Aws,
    Google,
    Azure,
    /// Any other service that trusts OpenID Connect tokens.
    Other,
}

/// The claims that say whose a token is. Names can be used again, and ids cannot.
#[derive(Debug, Clone, Serialize)]
pub struct Bearer<'a> {
    pub organization: &'a str,
    pub organization_id: &'a str,
    pub workspace: &'a str,
    pub workspace_id: &'a str,
    pub phase: Phase,
    pub run: &'a str,
}

impl Bearer<'_> {
    /// No name or id holds `:`, `*` or `?`, so none can pass for another part, or for a wildcard.
    ///
    /// Azure compares the whole subject with a fixed text, so for it the run is only a claim.
    pub fn subject(&self, cloud: Cloud) -> String {
        let Bearer { organization, organization_id, workspace, workspace_id, phase, run } = self;
        let of_phase =
            format!("org:{organization}:{organization_id}:workspace:{workspace}:{workspace_id}:phase:{phase}");
        if cloud == Cloud::Azure { of_phase } else { format!("{of_phase}:run:{run}") }
    }
}

/// The phase that a job's token names. Drift checks and previews are plans, whatever job runs them.
pub fn phase(job: Phase, kind: RunKind) -> Phase {
    if kind.can_apply() { job } else { Phase::Plan }
}
