//! The present workspaces as a file, whose sync changes nothing.

use std::time::Duration;

use interlock_protocol::api::declared::{Declaration, DeclaredWorkspace, Drift, ExportedFile, Settings};
use interlock_store::pools::PoolId;

use super::survey::{Setup, Survey};
use crate::{Actor, Control, Result};

impl Control {
    /// Those that the actor sees, by name.
    pub async fn sync_export(&self, actor: &Actor) -> Result<ExportedFile> {
        let survey = Survey::load(&self.store.read(), actor).await?;
        let seen = survey.live.iter().filter(|(_, setup)| actor.sees(&setup.workspace.id));
        let workspaces = seen.map(|(name, setup)| DeclaredWorkspace {
            name: name.clone(),
            settings: settings(&survey, setup),
            notes: Vec::new(),
        });
        let mut declaration = Declaration { defaults: Settings::default(), workspaces: workspaces.collect() };
        declaration.gather_defaults();
        let heading = format!("The workspaces of {}. `interlock sync` makes what this file says.", actor.org());
        Ok(ExportedFile { file: declaration.to_yaml(&[heading]) })
    }
}

/// Leaves out what is at its default.
fn settings(survey: &Survey, Setup { workspace, extras }: &Setup) -> Settings {
    let list = |values: &[String]| (!values.is_empty()).then(|| values.to_vec());
    let (on, policy, [plans, applies]) = (|is_on: bool| is_on.then_some(true), &workspace.policy.0, &extras.pools);
    let duration = |seconds: i64| humantime::format_duration(Duration::from_secs(seconds.cast_unsigned())).to_string();
    Settings {
        repo: survey.repo(&workspace.repo_id).map(|repo| repo.name.clone()),
        dir: Some(workspace.directory.clone()).filter(|directory| !directory.is_empty()),
        branch: Some(workspace.branch.clone()),
        engine: Some(*workspace.engine),
        engine_version: workspace.engine_version.clone(),
        state: Some(*workspace.state_mode),
        new: on(workspace.declared_new),
        labels: list(&Vec::from_iter(workspace.labels.iter().cloned())),
        var_files: list(&extras.var_files),
        after: list(&Vec::from_iter(extras.after.iter().cloned())),
        watch: list(&extras.patterns.paths),
        ignore: list(&extras.patterns.ignore),
        always_plan: on(extras.patterns.always),
        previews: (!extras.previews).then_some(false),
        drift: extras
            .drift
            .clone()
            .map(|(cron, zone)| Drift::Scheduled { cron, time_zone: (zone != "UTC").then_some(zone) }),
        pool: (*plans != PoolId::of_default()).then(|| survey.pool_name(plans)),
        apply_pool: (applies != plans).then(|| survey.pool_name(applies)),
        auto_apply: on(workspace.auto_apply),
        self_sign_off: on(workspace.self_sign_off),
        plan_ttl: workspace.plan_ttl_seconds.map(duration),
        stateful: list(&policy.stateful),
        exemptions: list(&policy.exemptions),
        signatures: (policy.signatures > 1).then_some(policy.signatures),
        forbid_exemptions: on(policy.forbid_exemptions),
        two_if_unattributed: on(policy.two_if_unattributed),
    }
}
