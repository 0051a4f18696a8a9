//! From a sealed artifact to a stored review, and what becomes of the run then.

mod authorship;
mod custody;
mod past;

use std::collections::BTreeSet;
use std::sync::Arc;

use interlock_config::Configuration;

use interlock_protocol::artifact;
use interlock_review::{Check, History, Inputs, OverrideKind, Review, Reviewed, Verdict};

use interlock_rules::run::{AutoApply, RunEvent, RunKind, RunStatus};
use interlock_store::{BlobKind, Json, Plan, Run, StateStanding, Vault, Word, Workspace, Written};
use serde_json::json;

use self::authorship::Authors;
use self::past::{base_configuration, earlier_runs};
use super::Assignment;
use crate::drift::records::{Survey, holds_for_review};
use crate::runs::AUTO_APPLY;
use crate::work::{Event, Work};
use crate::{Control, Error, Result, blocking, unless_faulty};

pub(crate) struct ReviewedPlan {
    pub digest: String,
    pub plan: Plan,
    /// The blobs that the plan names.
    pub blobs: [Written; 3],
    pub review: Review,
    pub survey: Survey,
    pub vanished_types: Vec<String>,
    guarded: BTreeSet<String>,
    restored: Vec<(String, OverrideKind)>,
    sensitive_variables: Vec<String>,
}

impl Control {
    /// The review is made from the artifact alone, so the digest covers everything that people read.
    pub(crate) async fn review_plan(
        &self,
        assignment: &Assignment,
        vault: &Arc<Vault>,
        digest: &str,
        engine_error: Option<String>,
    ) -> Result<ReviewedPlan> {
        let Assignment { job, run, workspace } = assignment;
        let refuse = |why: &dyn std::fmt::Display| {
            Error::Invalid(format!(
                "The plan cannot be reviewed: {why}. Plan again; if this stays, check the engine's version."
            ))
        };
        if job.artifact.as_deref() != Some(digest) {
            return Err(refuse(&"the uploaded artifact is not the one that the runner reported"));
        }
        let db = self.store.read();
        let sealed = vault.get(run.artifact_kind(), digest).await?;
        let contents = blocking(move || artifact::inspect(&sealed).map_err(|error| refuse(&error))).await?;
        if contents.manifest.subject != assignment.subject()? || contents.manifest.engine != *run.engine {
            return Err(refuse(&"the artifact's manifest is not this run's"));
        }

        let [accepted, last_apply] = earlier_runs(&db, workspace).await?;
        let (changes, history_rewritten) = self.trace_history(run, accepted.as_ref(), last_apply.as_ref()).await?;
        if *run.kind != RunKind::Preview {
            // Later reviews, drift checks and destroys may need it when its branch no longer has it.
            unless_faulty(self.keep_commit(&run.org_id, &run.repo_id, &run.commit_id).await)?;
        }
        let interrupted_run = unfinished_apply(accepted.as_ref(), last_apply.as_ref())
            .filter(|run| *run.status == RunStatus::Interrupted)
            .map(|run| run.id.to_string());
        let candidates = db.states(&workspace.id, StateStanding::Candidate).await?;
        let memory = self.memory(&db, accepted.as_ref(), last_apply.as_ref()).await?;
        let of_state = self.state_history(&db, assignment, accepted.as_ref()).await?;
        let base_run = accepted.or(last_apply);
        let first_run = base_run.is_none();
        let base = base_configuration(&db, vault, base_run).await?;
        let variables_changed = assignment.subject()?.inputs.variables_version != changes.base_variables_version;
        let history = History {
            workspace: Some(workspace.name.clone()),
            candidates: candidates.iter().map(|candidate| candidate.id.to_string()).collect(),
            interrupted_run,
            first_run,
            base_lost: !first_run && (base.is_none() || memory.is_none()),
            memory: Some(memory.unwrap_or_default()),
            targeted: !run.options.target.is_empty(),
            refresh_only: *run.kind == RunKind::Refresh,
            engine_error,
            history_rewritten,
            guarded: workspace.guarded.0.clone(),
            run: Some(run.id.to_string()),
            holds: holds_for_review(&db, workspace, run).await?,
            check: (*run.kind == RunKind::Drift).then_some(Check { variables_changed }),
            ..of_state
        };
        let known_secrets = self.secret_values(&db, workspace).await?;

        let (directory, patterns) = (run.directory.clone(), crate::policy::review_patterns(&db, workspace).await?);
        let engine_version = contents.manifest.engine_version.clone();
        let engine_reason = contents.manifest.engine_reason.clone();
        let (mut reviewed, files, sensitive_variables) = blocking(move || {
            let plan = interlock_review::Plan::parse(&contents.plan_json).map_err(|error| refuse(&error))?;
            let config = Configuration::read(&contents.files, &directory, contents.manifest.engine);
            let inputs = Inputs {
                config: Some(&config),
                base: base.as_ref(),
                other_reading: None,
                stateful_patterns: &patterns.stateful,
                exemptions: &patterns.exemptions,
                known_secrets: &known_secrets,
                history,
            };
            let sensitive =
                config.variables().iter().filter(|variable| variable.sensitive).map(|variable| variable.name.clone());
            Ok((interlock_review::review(&plan, &inputs), config.files_used(&contents.files), sensitive.collect()))
        })
        .await?;

        let commits = changes.commits.clone();
        let Reviewed { review, guarded, memory, restored, drifted, held_back, vanished_types, .. } = self
            .with_mirror(&run.repo_id, move |mirror| {
                let mut authors = Authors::among(mirror, &commits);
                reviewed.credit(|probes| authors.of(probes))?;
                Ok(reviewed)
            })
            .await?;
        let mut memory = memory.unwrap_or_default();
        memory.note_weakenings(&run.id.to_string(), &review.overrides);

        let blobs = tokio::try_join!(
            vault.put(BlobKind::Review, serde_json::to_vec(&review)?),
            vault.put(BlobKind::Configuration, serde_json::to_vec(&files)?),
            vault.put(BlobKind::Memory, serde_json::to_vec(&memory)?),
        )?;
        let plan = Plan {
            run_id: run.id.clone(),
            engine_version,
            engine_reason,
            review: blobs.0.digest.clone(),
            configuration: blobs.1.digest.clone(),
            memory: blobs.2.digest.clone(),
            items: Json(review.items()),
            changes: Json(changes),
            follows: workspace.last_apply_run.clone(),
            outcome: Json::default(),
        };
        let survey = Survey { drifted, held_back };
        Ok(ReviewedPlan {
            digest: digest.to_owned(),
            plan,
            blobs: blobs.into(),
            review,
            survey,
            vanished_types,
            guarded,
            restored,
            sensitive_variables,
        })
    }
}

impl Work<'_> {
    pub(super) async fn accept_plan(
        &mut self,
        workspace: &mut Workspace,
        run: &mut Run,
        reviewed: ReviewedPlan,
    ) -> Result<()> {
        if let Some(why) = self.overtaken_by_hold(workspace, run).await? {
            return self.end(workspace, run, RunEvent::GoStale, Some(why)).await;
        }
        let ReviewedPlan { digest, plan, review, survey, guarded, restored, sensitive_variables, .. } = reviewed;
        self.hide_sensitive_variables(workspace, &sensitive_variables).await?;
        self.insert(&plan).await?;
        self.note_risk(run, &review).await?;
        self.keep_survey(run, &survey).await?;
        self.discount_merged_changes(run, &review).await?;
        workspace.guarded = Json(guarded);
        self.update(workspace).await?;
        note_review(run, digest, &plan, &review);
        run.expires_at = Some(self.now + self.control.plan_ttl(workspace));
        self.record_review(workspace, run, &plan, &review).await?;
        self.link_plan(workspace, run, &plan).await?;
        for (address, kind) in restored {
            let details = json!({"override": kind, "commit": run.commit_id});
            self.record(Event::new("guard.restored", details).of_run(workspace, run).about(Some(&address))).await?;
        }

        match review.verdict {
            Verdict::Blocked => self.end_blocked(workspace, run, &review).await,
            Verdict::NoChanges => {
                self.finish_move(workspace, run).await?;
                self.end(workspace, run, RunEvent::PlanIsEmpty, None).await
            }
            verdict => {
                self.advance(workspace, run, RunEvent::PlanHasChanges).await?;
                if self.auto_apply(workspace, verdict).await?.approves() {
                    self.approve(workspace, run, AUTO_APPLY).await?;
                }
                Ok(())
            }
        }
    }

    /// Keeps the review, and nothing of what a tracked run teaches its workspace: nobody has merged this code.
    pub(super) async fn conclude_preview(
        &mut self,
        workspace: &Workspace,
        run: &mut Run,
        reviewed: ReviewedPlan,
    ) -> Result<()> {
        let ReviewedPlan { digest, plan, review, .. } = reviewed;
        self.insert(&plan).await?;
        note_review(run, digest, &plan, &review);
        self.note_changed_objects(run, &review).await?;
        match review.verdict {
            Verdict::Blocked => self.end_blocked(workspace, run, &review).await,
            Verdict::NoChanges => self.end(workspace, run, RunEvent::PlanIsEmpty, None).await,
            _ => self.end(workspace, run, RunEvent::PlanHasChanges, None).await,
        }
    }

    async fn end_blocked(&mut self, workspace: &Workspace, run: &mut Run, review: &Review) -> Result<()> {
        let blocking = review.findings.iter().filter(|finding| finding.blocks);
        let why: Vec<&str> = blocking.map(|finding| finding.message.as_str()).collect();
        self.end(workspace, run, RunEvent::PlanIsBlocked, Some(why.join("\n\n"))).await
    }

    async fn record_review(&mut self, workspace: &Workspace, run: &Run, plan: &Plan, review: &Review) -> Result<()> {
        let details = json!({
            "digest": run.digest, "commit": run.commit_id, "verdict": review.verdict, "summary": review.summary,
            "items": plan.items.len(), "findings": review.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        });
        let mut events = vec![Event::new("run.planned", details).of_run(workspace, run)];
        for line in &review.lines {
            if let Some(pattern) = &line.exempted_by {
                let event = Event::new("run.exempted", json!({"pattern": pattern, "commit": run.commit_id}));
                events.push(event.of_run(workspace, run).about_object(&line.address, &line.resource_type, None));
            }
        }
        for change in &review.overrides {
            // No commit is behind a guard that a variable, or a new release of a module, has changed.
            let (commit, author) =
                change.commit.as_ref().map_or((&run.commit_id, &run.author), |made| (&made.id, &made.author));
            let details = json!({
                "override": change.kind, "weakens": change.needs_sign_off, "file": change.file, "line": change.line,
                "commit": commit, "author": author, "traced": change.commit.is_some(), "message": change.message,
            });
            events.push(Event::new("guard.changed", details).of_run(workspace, run).about(Some(&change.address)));
        }
        self.record_all(events).await
    }

    async fn auto_apply(&self, workspace: &Workspace, verdict: Verdict) -> Result<AutoApply> {
        let [accepted, last_apply] = earlier_runs(self, workspace).await?;
        Ok(AutoApply {
            enabled: workspace.auto_apply && self.unconfirmed(&workspace.id).await?.is_none(),
            plan_is_safe: verdict == Verdict::Safe,
            first_plan: accepted.is_none() || workspace.restored_unaccepted,
            last_apply_unfinished: unfinished_apply(accepted.as_ref(), last_apply.as_ref()).is_some(),
        })
    }
}

fn note_review(run: &mut Run, digest: String, plan: &Plan, review: &Review) {
    run.digest = Some(digest);
    (run.verdict, run.summary) = (Some(Word(review.verdict)), review.totals().map(Json));
    run.pending = Json(plan.items.iter().map(|item| item.id.clone()).collect());
}

/// The last apply, if it did not finish and no run was accepted since.
fn unfinished_apply<'a>(accepted: Option<&Run>, last_apply: Option<&'a Run>) -> Option<&'a Run> {
    last_apply
        .filter(|run| *run.status != RunStatus::Applied && accepted.is_none_or(|accepted| accepted.number < run.number))
}
