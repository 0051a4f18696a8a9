//! The tokens with which jobs prove who they are to a cloud. Interlock is their OpenID Connect issuer.

mod keys;
mod tokens;

use interlock_protocol::api::identity::{
    Discovery, IdentityChange, IdentitySettings, KEY_SET_PATH, Trust, WorkspaceIdentity,
};
use interlock_rules::access::Permission;
use interlock_rules::identity::{Bearer, Cloud};
use interlock_rules::variables::Phase;
use interlock_store::identity::SettingsRow;
use interlock_store::{Db, Json, Org, Workspace};
pub(crate) use keys::rotate_keys;
use serde_json::json;

use crate::variable_sets::offers;
use crate::work::Event;
use crate::{Actor, Control, Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Where the exported documents are published, without a trailing slash. Without it, the server's own address.
    pub issuer_url: Option<String>,
}

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {
    /// Anyone can ask for the key set, and making keys is slow.
    making_keys: tokio::sync::Mutex<()>,
}

impl Control {
    pub fn issuer_discovery(&self) -> Discovery {
        let list = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        Discovery {
            issuer: self.issuer_url().to_owned(),
            jwks_uri: format!("{}/{KEY_SET_PATH}", self.issuer_url()),
            response_types_supported: list(&["id_token"]),
            subject_types_supported: list(&["public"]),
            id_token_signing_alg_values_supported: list(&["RS256"]),
            claims_supported: list(&tokens::CLAIMS),
        }
    }

    pub async fn workspace_identity(&self, actor: &Actor, name: &str) -> Result<WorkspaceIdentity> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, name, Permission::Read).await?;
        let settings = db.identity_settings(&workspace.id).await?;
        let mut trust = Vec::new();
        for phase in [Phase::Plan, Phase::Apply] {
            trust.extend(settings.logins(phase).iter().map(|login| Trust {
                cloud: login.cloud(),
                phase,
                principal: login.principal().map(str::to_owned),
                audience: login.audience(),
                subject: bearer(&actor.org, &workspace, phase, "*").subject(login.cloud()),
                lifetime_seconds: settings.lifetime_seconds(login.cloud(), phase),
            }));
        }
        trust.sort_by_key(|trust| trust.cloud as u8);
        Ok(WorkspaceIdentity {
            warnings: self.identity_warnings(&db, &workspace, &settings).await?,
            workspace_id: workspace.id.to_string(),
            workspace: workspace.name,
            organization_id: actor.org.id.to_string(),
            issuer: self.issuer_url().to_owned(),
            settings,
            trust,
        })
    }

    /// A workspace's admin may name any role: the cloud gives it only to the workspace that it trusts.
    pub async fn workspace_identity_update(
        &self,
        actor: &Actor,
        name: &str,
        change: IdentityChange,
    ) -> Result<WorkspaceIdentity> {
        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, name, Permission::Administer).await?;
        let before = work.identity_settings(&workspace.id).await?;
        let after = before.changed(&change).map_err(|error| Error::Invalid(error.to_string()))?;
        if after != before {
            let event = Event::new("workspace.identity_changed", json!({"before": before, "after": after}));
            let row = SettingsRow { workspace_id: workspace.id.clone(), settings: Json(after) };
            work.delete(&row).await?;
            work.insert(&row).await?;
            // Another role can mean another account, just as another key would.
            work.note_variable_change(actor.responsible(), workspace, "settings of its identity", event).await?;
        }
        work.commit().await?;
        self.workspace_identity(actor, name).await
    }

    fn issuer_url(&self) -> &str {
        self.settings.identity.issuer_url.as_deref().unwrap_or(self.public_url())
    }

    async fn identity_warnings(
        &self,
        db: &Db<'_>,
        workspace: &Workspace,
        settings: &IdentitySettings,
    ) -> Result<Vec<String>> {
        let (variables, mut warnings) = (offers(db, workspace).await?, Vec::new());
        let logins = settings.logins(Phase::Plan);
        for (plan, apply) in logins.iter().zip(settings.logins(Phase::Apply)) {
            if let Some(principal) = plan.principal().filter(|principal| apply.principal() == Some(principal)) {
                warnings.push(format!(
                    "Plans and applies both use {principal}. A plan runs code that nobody has approved, so give it one that can only read."
                ));
            }
            let is_set = |key: &&&str| variables.iter().any(|variable| variable.env && variable.key == **key);
            warnings.extend(plan.rivals().iter().filter(is_set).map(|key| {
                format!("The variable {key} is set, and providers use it instead of the token. Remove it.")
            }));
        }
        if logins.iter().any(|login| login.cloud() != Cloud::Other) && !self.issuer_url().starts_with("https://") {
            warnings.push(format!(
                "Clouds trust only an issuer that they reach over HTTPS, and this one is {}. Have the server's operator give --public-url or --issuer-url.",
                self.issuer_url()
            ));
        }
        Ok(warnings)
    }
}

fn bearer<'a>(org: &'a Org, workspace: &'a Workspace, phase: Phase, run: &'a str) -> Bearer<'a> {
    Bearer {
        organization: &org.name,
        organization_id: org.id.as_str(),
        workspace: &workspace.name,
        workspace_id: workspace.id.as_str(),
        phase,
        run,
    }
}
