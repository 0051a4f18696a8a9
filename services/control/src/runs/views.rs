//! Showing runs.

use std::collections::HashSet;
use std::time::Duration;

use interlock_protocol::api::{self, Abilities, RunDetail, RunQuery, SignedItem, WaitQuery};
use interlock_protocol::runner::Instruction;
use interlock_rules::access::Permission;
use interlock_rules::run::RunStatus;
use interlock_store::{BlobKind, Db, Job, Run, RunId, Signal, Workspace};

use super::Signing;
use crate::workspaces::Obstacles;
use crate::{Actor, Control, Result, page_size};

const COMMITS_SHOWN: usize = 100;
const DEFAULT_WAIT_SECONDS: u64 = 30;

/// What a run waits for.
pub(super) struct Wait {
    reason: Option<String>,
    /// Nothing more happens without a person.
    pub settled: bool,
}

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
        let signing = Signing::load(&db, &workspace, &run).await?;
        let job = db.newest_job(&run.id).await?;
        let wait = Wait::load(&db, &workspace, &run).await?;
        let mut detail = RunDetail {
            review: None,
            items: Vec::new(),
            commits: Vec::new(),
            unattributed: Vec::new(),
            unknown_pushers: Vec::new(),
            signers: Vec::new(),
            you: abilities(actor, &workspace, &run, signing.as_ref(), job.as_ref()),
            waiting: wait.reason,
            settled: wait.settled,
            outcome: Vec::new(),
            engine: signing.as_ref().map(|signing| format!("{} {}", *run.engine, signing.plan.engine_version)),
            last_heartbeat: job.map(|job| job.last_heartbeat),
            expires_at: run.expires_at.filter(|_| run.status.is_before_apply()),
            revision: run.revision,
            run: self.summarize(actor, &workspace, run, signing.as_ref()),
        };
        if let Some(signing) = signing {
            let vault = self.store.vault(&actor.org.id).await?;
            detail.review = Some(vault.get_json(BlobKind::Review, &signing.plan.review).await?);
            detail.items = signed_items(&signing, &detail.run.pending);
            detail.signers = signing.panel.eligible();
            detail.commits = signing.plan.changes.0.commits.into_iter().take(COMMITS_SHOWN).collect();
            (detail.unattributed, detail.unknown_pushers) = (signing.unattributed, signing.unknown_pushers);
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
        let time = Duration::from_secs(query.seconds.unwrap_or(DEFAULT_WAIT_SECONDS));
        self.watch(&[Signal::Run(RunId::given(id)), Signal::Queue], time, look, |wait| wait.settled).await?;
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

    fn summarize(&self, actor: &Actor, workspace: &Workspace, run: Run, signing: Option<&Signing>) -> api::Run {
        let awaited = signing.filter(|_| *run.status == RunStatus::AwaitingApproval);
        api::Run {
            url: format!("{}/orgs/{}/runs/{}", self.public_url(), actor.org(), run.id),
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

impl Wait {
    pub async fn load(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Wait> {
        match *run.status {
            RunStatus::Queued | RunStatus::Approved => Wait::before_start(db, workspace, run).await,
            RunStatus::Planning => Ok(Wait { reason: None, settled: false }),
            RunStatus::Applying => {
                let reason = match db.newest_job(&run.id).await?.map(|job| *job.instruction) {
                    Some(Instruction::Interrupt) => {
                        Some("The engine was asked to stop. It finishes what it began, and saves its state.")
                    }
                    Some(Instruction::Kill) => Some("The engine is being killed."),
                    Some(Instruction::Continue) | None => None,
                };
                Ok(Wait { reason: reason.map(str::to_owned), settled: false })
            }
            _ => Ok(Wait { reason: None, settled: true }),
        }
    }

    async fn before_start(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Wait> {
        let obstacles = Obstacles::load(db, workspace).await?;
        if let Some(hold) = obstacles.hold(workspace) {
            return Ok(Wait { reason: Some(format!("The workspace is held. {hold}")), settled: true });
        }
        // The run may have taken the lease itself since it was read.
        if let Some((holder, _)) = obstacles.holder.filter(|(holder, _)| holder.id != run.id) {
            return Ok(Wait {
                reason: Some(format!("It waits for the apply of {} to end.", holder.id)),
                settled: false,
            });
        }
        let repo = db.get(&workspace.repo_id).await?;
        Ok(match repo.error.filter(|_| run.approved_at.is_some() && repo.failed_at >= run.approved_at) {
            Some(error) => Wait {
                reason: Some(format!("It applies once Interlock can check the branch again. {error}")),
                settled: true,
            },
            None => Wait { reason: Some("It waits for a runner.".to_owned()), settled: false },
        })
    }
}

fn abilities(
    actor: &Actor,
    workspace: &Workspace,
    run: &Run,
    signing: Option<&Signing>,
    job: Option<&Job>,
) -> Abilities {
    let (standing, status) = (actor.standing(Some(&workspace.id)), *run.status);
    let (decides, operates) = (standing.allows(Permission::Decide), standing.allows(Permission::Operate));
    let awaited = signing.filter(|_| status == RunStatus::AwaitingApproval);
    let cannot_sign = awaited.and_then(|signing| match standing.check(Permission::Decide) {
        Ok(()) => signing.panel.basis(actor.name()).err().map(|refusal| refusal.to_string()),
        Err(denial) => Some(denial.to_string()),
    });
    let instruction = job.filter(|job| job.is_live_apply()).map(|job| *job.instruction);
    Abilities {
        sign: awaited.is_some() && cannot_sign.is_none(),
        cannot_sign,
        approve: decides && awaited.is_some(),
        reject: decides && matches!(status, RunStatus::AwaitingApproval | RunStatus::Approved),
        cancel: operates && (status.is_before_apply() || instruction == Some(Instruction::Continue)),
        kill: operates && instruction == Some(Instruction::Interrupt),
        plan_again: operates && status.has_ended() && workspace.live_name.is_some(),
    }
}

fn signed_items(signing: &Signing, pending: &[String]) -> Vec<SignedItem> {
    let pending: HashSet<&String> = pending.iter().collect();
    let signed_item = |item: &interlock_review::Item| {
        let signatures = signing.signatures(&item.id).iter().map(|signature| api::Signature {
            by: signature.person.clone(),
            basis: *signature.basis,
            reason: signature.reason.clone(),
            at: signature.created_at,
        });
        SignedItem { signed: !pending.contains(&item.id), signatures: signatures.collect(), item: item.clone() }
    };
    signing.plan.items.iter().map(signed_item).collect()
}
