//! Showing runs.

use std::collections::HashSet;
use std::time::Duration;

use interlock_protocol::api::{self, RunDetail, RunQuery, SignedItem, WaitQuery};
use interlock_rules::access::Permission;
use interlock_rules::housekeeping::Part;
use interlock_rules::run::RunStatus;
use interlock_store::{BlobKind, Db, Run, RunId, Signal, Workspace};

pub(super) use super::wait::Wait;
use super::{Signing, Situation, reservation_view};
use crate::{Actor, Control, Result, page_size};

const COMMITS_SHOWN: usize = 100;
const DEFAULT_WAIT_SECONDS: u64 = 30;

impl Control {
    pub async fn runs(&self, actor: &Actor, workspace: &str, query: &RunQuery) -> Result<Vec<api::Run>> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        let mut views = Vec::new();
        for run in db.runs(&workspace.id, query.before, page_size(query.limit)).await? {
            views.push(self.run_view(&db, actor, &workspace, run).await?);
        }
        Ok(views)
    }

    pub async fn run(&self, actor: &Actor, id: &str) -> Result<RunDetail> {
        let db = self.store.read();
        let (workspace, run) = actor.run(&db, id, Permission::Read).await?;
        let Situation { wait, signing, job, reservation, freezes, you } =
            Situation::load(&db, actor, &workspace, &run).await?;
        let mut detail = RunDetail {
            review: None,
            review_expired_at: if signing.is_none() && run.digest.is_some() {
                db.expired_at(&run.id, Part::Preview).await?
            } else {
                None
            },
            items: Vec::new(),
            commits: Vec::new(),
            unattributed: Vec::new(),
            unknown_pushers: Vec::new(),
            cause: db.cause_of(&run).await?,
            signers: Vec::new(),
            shortage: signing
                .as_ref()
                .filter(|_| *run.status == RunStatus::AwaitingApproval)
                .and_then(Signing::shortage),
            freezes,
            reservation: reservation.as_ref().map(reservation_view),
            you,
            order: crate::order::run_ordering(&db, actor, &workspace, &run).await?,
            merges: self.run_merges(&db, &run, signing.as_ref()).await?,
            waiting: wait.reason,
            settled: wait.settled,
            outcome: Vec::new(),
            engine: signing.as_ref().map(|signing| format!("{} {}", *run.engine, signing.plan.engine_version)),
            engine_reason: signing.as_ref().and_then(|signing| signing.plan.engine_reason.clone()),
            last_heartbeat_at: job.map(|job| job.last_heartbeat),
            expires_at: run.expires_at.filter(|_| run.status.is_before_apply()),
            check: crate::drift::checks::check_of(&db, &run).await?,
            preview: crate::previews::preview_of(&db, &run).await?,
            revision: run.revision,
            run: self.summarize(actor, &workspace, run, signing.as_ref()),
        };
        if let Some(signing) = signing {
            let vault = self.store.vault(&actor.org.id).await?;
            detail.review = Some(vault.get_json(BlobKind::Review, &signing.plan.review).await?);
            detail.items = signed_items(&signing, &detail.run);
            // Who may sign is decided after the merge.
            if detail.preview.is_none() {
                detail.signers = signing.panel.eligible();
                (detail.unattributed, detail.unknown_pushers) = (signing.unattributed, signing.unknown_pushers);
            }
            detail.commits = signing.plan.changes.0.commits.into_iter().take(COMMITS_SHOWN).collect();
            detail.outcome = signing.plan.outcome.0;
        }
        Ok(detail)
    }

    /// Returns once the run has settled or the time is up.
    pub async fn run_wait(&self, actor: &Actor, id: &str, query: &WaitQuery) -> Result<RunDetail> {
        let look = async || {
            let db = self.store.read();
            let (workspace, run) = actor.run(&db, id, Permission::Read).await?;
            Wait::load(&db, &workspace, &run).await
        };
        let time = Duration::from_secs(query.wait.unwrap_or(DEFAULT_WAIT_SECONDS));
        let signals = [Signal::Run(RunId::given(id)), Signal::Progress(actor.org.id.clone()), Signal::Queue];
        self.watch(&signals, time, look, |wait| wait.settled).await?;
        self.run(actor, id).await
    }

    pub(crate) async fn run_view(
        &self,
        db: &Db<'_>,
        actor: &Actor,
        workspace: &Workspace,
        run: Run,
    ) -> Result<api::Run> {
        let signing = match *run.status {
            RunStatus::AwaitingApproval => Signing::load(db, workspace, &run).await?,
            _ => None,
        };
        Ok(self.summarize(actor, workspace, run, signing.as_ref()))
    }

    pub(crate) fn summarize(
        &self,
        actor: &Actor,
        workspace: &Workspace,
        run: Run,
        signing: Option<&Signing>,
    ) -> api::Run {
        let awaited = signing.filter(|_| *run.status == RunStatus::AwaitingApproval);
        api::Run {
            url: format!("{}/orgs/{}/runs/{}", self.public_url(), actor.org(), run.id),
            trace_id: crate::telemetry::trace_of(&run).id().map(|id| id.to_string()),
            id: run.id.to_string(),
            number: run.number,
            workspace: workspace.name.clone(),
            kind: *run.kind,
            options: run.options.0,
            commit: run.commit_id,
            subject: run.subject,
            author: run.author,
            trigger: run.trigger,
            status: *run.status,
            digest: run.digest,
            error: run.error,
            pending: awaited.map_or(run.pending.0, Signing::pending),
            verdict: run.verdict.map(|verdict| *verdict),
            summary: run.summary.map(|summary| summary.0),
            approved_by: run.approved_by,
            superseded_by: run.superseded_by.map(|id| id.to_string()),
            created_at: run.created_at,
            updated_at: run.updated_at,
        }
    }
}

fn signed_items(signing: &Signing, run: &api::Run) -> Vec<SignedItem> {
    let pending: HashSet<&String> = run.pending.iter().collect();
    // Once a run applies or ends, its signatures are history, and today's roles and policy do not judge them.
    let is_open = run.status.is_before_apply();
    let signed_item = |item: &interlock_review::Item| {
        let signatures = signing.signatures(&item.id).iter().map(|signature| api::Signature {
            by: signature.person.clone(),
            basis: *signature.basis,
            counts: !is_open || signing.panel.counts(signing.mark(signature)),
            reason: signature.reason.clone(),
            at: signature.created_at,
        });
        let signatures: Vec<api::Signature> = signatures.collect();
        let (signed, tally) = (!pending.contains(&item.id), signing.tally(item));
        let counted = if is_open { tally.counted } else { u32::try_from(signatures.len()).unwrap_or(u32::MAX) };
        let needs = if signed && !is_open { tally.needs.min(counted).max(1) } else { tally.needs };
        SignedItem { signed, needs, counted, signatures, item: item.clone() }
    };
    signing.plan.items.iter().map(signed_item).collect()
}
