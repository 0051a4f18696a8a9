//! Patches that adopt or ignore drift. Looking at one changes nothing; taking it is the decision.

mod drafting;

use std::collections::BTreeSet;

use interlock_config::{Configuration, Files};
use interlock_protocol::api::drift::patches::{DriftPatch, Remedy};
use interlock_protocol::api::drift::records::DriftStep;
use interlock_review::state::StateFile;
use interlock_review::{Drifted, Secrets};
use interlock_rules::access::Permission;
use interlock_store::{BlobKind, Run, Workspace};

use crate::work::Event;
use crate::{Actor, Control, Error, Result, blocking};

/// What a patch is for.
#[derive(Debug, Clone, Copy)]
pub enum PatchFor<'a> {
    /// One record, and further ones of its workspace. Separate patches of neighbouring lines do not apply together.
    Records(&'a str, &'a [String], Remedy),
    /// It adopts what this run would revert.
    Run(&'a str),
}

struct Subject {
    workspace: Workspace,
    /// Whose configuration is edited.
    run: Run,
    remedy: Remedy,
    drifted: Vec<Drifted>,
}

impl Control {
    /// It shows lines of the repository, so a viewer does not get it.
    pub async fn drift_patch(&self, actor: &Actor, of: PatchFor<'_>) -> Result<DriftPatch> {
        self.draft(&self.patch_subject(actor, of).await?).await
    }

    pub async fn drift_take_patch(&self, actor: &Actor, of: PatchFor<'_>) -> Result<DriftPatch> {
        let subject = self.patch_subject(actor, of).await?;
        let patch = self.draft(&subject).await?;
        let step = match subject.remedy {
            Remedy::Adopt => DriftStep::AdoptPatch,
            Remedy::Ignore => DriftStep::IgnorePatch,
        };
        let mut work = self.work(actor).await?;
        let mut records = work.open_drift_records(&subject.workspace.id).await?;
        for drifted in &subject.drifted {
            let mut places = patch.edits.iter().chain(&patch.by_hand);
            let place = places.find(|place| place.address == drifted.address && place.attribute == drifted.attribute);
            let note = place.map(|place| match place.why {
                Some(_) => format!("To be edited by hand: {}", place.title()),
                None => format!("A patch for commit {:.8}: {}", patch.commit, place.title()),
            });
            let run = matches!(of, PatchFor::Run(_)).then_some(&subject.run);
            match records.iter_mut().find(|record| record.key == drifted.key) {
                Some(record) => work.note_decision(&subject.workspace, record, step, note, run).await?,
                // A hold can stop a run before any check has made a record.
                None => {
                    let details = serde_json::json!({"attribute": drifted.attribute, "message": note});
                    let event = Event::new(format!("drift.{step}"), details);
                    work.record(event.of_run(&subject.workspace, &subject.run).about(Some(&drifted.address))).await?;
                }
            }
        }
        work.commit().await?;
        Ok(patch)
    }

    async fn patch_subject(&self, actor: &Actor, of: PatchFor<'_>) -> Result<Subject> {
        let db = self.store.read();
        match of {
            PatchFor::Run(id) => {
                let (workspace, run) = actor.run(&db, id, Permission::Operate).await?;
                let drifted = if run.digest.is_some() { self.reverted_by(&db, &run).await? } else { Vec::new() };
                if drifted.is_empty() {
                    return Err(Error::Conflict(format!(
                        "The run {id} has no plan that reverts an outside change, so there is nothing to adopt. `interlock drift list` shows what has drifted."
                    )));
                }
                Ok(Subject { workspace, run, remedy: Remedy::Adopt, drifted })
            }
            PatchFor::Records(first, more, remedy) => {
                let (workspace, _) = actor.drift_record(&db, first, Permission::Operate).await?;
                let mut drifted = Vec::new();
                for id in more.iter().map(String::as_str).chain([first]).collect::<BTreeSet<_>>() {
                    let (own, record) = actor.drift_record(&db, id, Permission::Operate).await?;
                    if own.id != workspace.id {
                        return Err(Error::Invalid(format!(
                            "{id} is of another workspace than {first}. Make a patch for each workspace."
                        )));
                    }
                    if record.closed_at.is_some() {
                        return Err(Error::Conflict(format!("The drift of {id} is gone, so it needs no patch.")));
                    }
                    drifted.push(self.drifted(&record).await?);
                }
                let newest = db.newest_tracked_run(&workspace.id).await?.filter(|run| run.digest.is_some());
                let run = newest.or(db.get_optional(workspace.accepted_run.as_ref()).await?);
                let run = run.ok_or_else(|| Error::internal("a workspace has drift and no planned run"))?;
                Ok(Subject { workspace, run, remedy, drifted })
            }
        }
    }

    async fn draft(&self, subject: &Subject) -> Result<DriftPatch> {
        let Subject { workspace, run, remedy, drifted } = subject;
        let (db, vault) = (self.store.read(), self.store.vault(&workspace.org_id).await?);
        let files: Files = vault.get_json(BlobKind::Configuration, &db.plan_of(&run.id).await?.configuration).await?;
        let state = self.state_bytes(workspace, &db.get(&workspace.state_id).await?).await?;
        let known_secrets = self.secret_values(&db, workspace).await?;
        let mut patch = DriftPatch {
            remedy: *remedy,
            workspace: workspace.name.clone(),
            commit: run.commit_id.clone(),
            patch: String::new(),
            edits: Vec::new(),
            by_hand: Vec::new(),
            notes: Vec::new(),
        };
        if workspace.head.as_ref().is_some_and(|head| *head != run.head) {
            patch
                .notes
                .push(format!("The branch has moved on from commit {:.8}, which this is made for.", run.commit_id));
        }
        let (directory, engine, drifted) = (run.directory.clone(), *run.engine, drifted.clone());
        blocking(move || {
            let (config, mut secrets) = (Configuration::read(&files, &directory, engine), Secrets::default());
            known_secrets.iter().map(String::as_str).chain(config.secret_texts()).for_each(|text| secrets.add(text));
            secrets.add_from_state(&state);
            let objects = StateFile::parse(&state)?.objects;
            let instances: Vec<&str> = objects.iter().map(|object| object.address.as_str()).collect();
            let basis =
                drafting::Basis { files: &files, config: &config, masker: secrets.masker(), instances: &instances };
            basis.fill(&mut patch, &drifted);
            Ok(patch)
        })
        .await
    }
}
