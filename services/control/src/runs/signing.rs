//! Signing a run's items, and approving or rejecting it.

use std::collections::{BTreeSet, HashMap};

use interlock_protocol::api::{Approve, Reason, RunDetail, SignOff};
use interlock_review::Item;
use interlock_rules::access::Permission;
use interlock_rules::run::{RunEvent, RunStatus};
use interlock_rules::{names, signing};
use interlock_store::{Json, Run, Signature, Word, Workspace};
use serde_json::json;

use super::{Signing, staleness};
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

/// Stands for the approver of a run that approved itself. No person's name can hold a colon.
pub(crate) const AUTO_APPLY: &str = "system:auto_apply";

impl Control {
    /// Signs all of the items or none.
    pub async fn run_sign(&self, actor: &Actor, id: &str, sign: SignOff) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        let digest = work.require_signable(&workspace, &run, &sign.digest).await?;
        let signing = Signing::of_planned(&work, &workspace, &run).await?;
        let basis = signing.panel.basis(actor.name())?;
        let reason = names::optional_text(sign.reason.as_deref())?;

        for item in chosen_items(&signing.plan.items, &sign.items, &run)? {
            if let Some(address) = item.address.as_deref().filter(|_| item.stateful) {
                signing::check_stateful(address, &sign.confirm, reason.as_deref())?;
            }
            if signing.signatures(&item.id).iter().any(|signature| signature.person == actor.name()) {
                continue;
            }
            let signature = Signature {
                run_id: run.id.clone(),
                item_id: item.id.clone(),
                person: actor.name().to_owned(),
                digest: digest.clone(),
                basis: Word(basis),
                reason: reason.clone(),
                created_at: work.now,
            };
            work.insert(&signature).await?;
            let details = json!({
                "item": item.id, "item_kind": item.kind, "stateful": item.stateful, "digest": digest, "reason": reason,
                "basis": basis, "commit": run.commit_id, "unattributed_commits": signing.unattributed.len(),
                "unknown_pushers": signing.unknown_pushers,
            });
            work.record(Event::new("run.signed", details).of_run(&workspace, &run).about(item.address.as_deref()))
                .await?;
        }
        run.pending = Json(Signing::of_planned(&work, &workspace, &run).await?.pending());
        work.save_run(&mut run).await?;
        work.commit().await?;
        self.run(actor, id).await
    }

    pub async fn run_approve(&self, actor: &Actor, id: &str, approve: Approve) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        work.require_signable(&workspace, &run, &approve.digest).await?;
        let pending = Signing::of_planned(&work, &workspace, &run).await?.pending();
        if !pending.is_empty() {
            return Err(Error::Conflict(format!(
                "The run cannot be approved while items are unsigned ({} now). `interlock run show {id}` lists them, and who may sign.",
                pending.len()
            )));
        }
        work.approve(&workspace, &mut run, actor.name()).await?;
        work.commit().await?;
        self.run(actor, id).await
    }

    pub async fn run_reject(&self, actor: &Actor, id: &str, reason: Reason) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        let why = match names::optional_text(reason.reason.as_deref())? {
            Some(reason) => format!("{} rejected it: {reason}", actor.name()),
            None => format!("{} rejected it.", actor.name()),
        };
        work.end(&workspace, &mut run, RunEvent::Reject, Some(why)).await?;
        work.commit().await?;
        self.run(actor, id).await
    }
}

impl Work<'_> {
    pub(crate) async fn approve(&mut self, workspace: &Workspace, run: &mut Run, approver: &str) -> Result<()> {
        (run.approved_by, run.approved_at) = (Some(approver.to_owned()), Some(self.now));
        run.pending.clear();
        self.advance(workspace, run, RunEvent::Approve).await?;
        let details = json!({"digest": run.digest, "commit": run.commit_id, "approved_by": approver});
        self.record(Event::new("run.approved", details).of_run(workspace, run)).await
    }

    /// Returns the run's digest, if that is what the person saw.
    async fn require_signable(&self, workspace: &Workspace, run: &Run, seen: &str) -> Result<String> {
        let Some(digest) = run.digest.clone().filter(|_| *run.status == RunStatus::AwaitingApproval) else {
            let next_step = match (&run.superseded_by, &run.error) {
                (Some(newer), _) => format!("Review {newer}, which took its place."),
                (None, Some(why)) => why.clone(),
                (None, None) => format!("`interlock run show {}` says where it stands.", run.id),
            };
            let status = *run.status;
            return Err(Error::Conflict(format!(
                "This run is {status}, and only a run that awaits approval can be signed or approved. {next_step}"
            )));
        };
        if !digest.eq_ignore_ascii_case(seen.trim()) {
            return Err(Error::Conflict(format!(
                "That digest is not this run's, so the plan that you reviewed is not the one that would apply. Review it with `interlock run show {}`, and give its whole digest.",
                run.id
            )));
        }
        match staleness(self, workspace, run, self.now).await? {
            Some(why) => Err(Error::Conflict(format!("This run is stale. {why}"))),
            None => Ok(digest),
        }
    }
}

fn chosen_items<'a>(items: &'a [Item], ids: &[String], run: &Run) -> Result<Vec<&'a Item>> {
    let hint = format!("`interlock run show {}` lists the items that need a signature.", run.id);
    if ids.is_empty() {
        return Err(Error::Invalid(format!("Name at least one item to sign. {hint}")));
    }
    let by_id: HashMap<&str, &Item> = items.iter().map(|item| (item.id.as_str(), item)).collect();
    let find = |id: &str| {
        by_id.get(id).copied().ok_or_else(|| Error::Invalid(format!("This run has no item {id:?} to sign. {hint}")))
    };
    ids.iter().map(|id| id.trim()).collect::<BTreeSet<_>>().into_iter().map(find).collect()
}
