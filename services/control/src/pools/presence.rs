//! Runners coming and going.

use chrono::TimeDelta;
use interlock_protocol::runner::{Claim, Confinement, Farewell};
use interlock_rules::pools::{RunnerStatus, token_is_sealed};
use interlock_store::clock;
use interlock_store::pools::{PoolId, Runner, RunnerId, RunnerToken};
use interlock_store::{Db, Job, OrgId, Signal, Tx, Word};

use super::dispatch::lock_token;
use crate::{Control, Error, Result, RunnerPass};

/// Claims that follow each other faster cost no write.
const NOTED_EVERY: TimeDelta = TimeDelta::seconds(20);
const FORGOTTEN_AFTER: TimeDelta = TimeDelta::hours(1);
const MAX_NAME_CHARS: usize = 100;
const MAX_PATH_BYTES: usize = 4096;

/// The runners of a pool that have not left.
pub(crate) struct Crew(pub(super) Vec<Hand>);

pub(super) struct Hand {
    pub runner: Runner,
    pub token: RunnerToken,
    pub status: RunnerStatus,
    pub jobs: Vec<Job>,
}

/// Refuses a runner's token that is unknown, revoked or not confirmed.
pub(crate) fn in_force(token: Option<RunnerToken>) -> Result<RunnerToken> {
    let refusal = match token {
        None => "This is not the token of one of this server's runners. Check its file, or make one with `interlock pool token create`.".to_owned(),
        Some(token) if token.revoked_at.is_some() => {
            format!(
                "The runner's token {} is revoked. Make another with `interlock pool token create`, or give the servers a new one as --pool-token-file.",
                token.name
            )
        }
        Some(RunnerToken { confirmed: false, request_id: Some(request), .. }) => {
            format!("The runner's token works once a second person has confirmed the request {request}.")
        }
        Some(token) => return Ok(token),
    };
    Err(Error::Unauthenticated(refusal))
}

impl Control {
    pub(crate) async fn note_runner(&self, pass: &RunnerPass, claim: &Claim) -> Result<(Runner, RunnerToken)> {
        let name = runner_name(&claim.runner)?;
        if claim.work_root.as_ref().is_some_and(|path| path.len() > MAX_PATH_BYTES) {
            return Err(Error::Invalid(format!(
                "A runner's directory has a path of at most {MAX_PATH_BYTES} bytes. Give another."
            )));
        }
        let describe = |token: &RunnerToken, known: Option<&Runner>| Runner {
            id: known.map_or_else(RunnerId::generate, |known| known.id.clone()),
            pool_id: token.pool_id.clone(),
            org_id: token.org_id.clone(),
            token_id: token.id.clone(),
            name: name.to_owned(),
            confinement: Word(claim.confinement),
            slots: claim.slots.into(),
            work_root: claim.work_root.clone(),
            draining: false,
            last_seen_at: clock::now(),
        };
        let (db, id) = (self.store.read(), &pass.token.id);
        if let Some(known) = db.runner_named(id, name).await? {
            let token = in_force(db.find(id).await?)?;
            let now = describe(&token, Some(&known));
            let is_recent = (TimeDelta::zero()..NOTED_EVERY).contains(&(now.last_seen_at - known.last_seen_at));
            let (at, is_same) = (now.last_seen_at, known == (Runner { last_seen_at: known.last_seen_at, ..now }));
            if is_same && (is_recent || self.store.note_runner_seen(&known.id, at).await?) {
                return Ok((known, token));
            }
        }

        let mut tx = self.begin_for_runners(&pass.token).await?;
        let (mut token, known) = (in_force(tx.find(id).await?)?, tx.runner_named(id, name).await?);
        let runner = describe(&token, known.as_ref());
        match known {
            Some(_) => tx.update(&runner).await?,
            None => tx.insert(&runner).await?,
        }
        if token.org_id.is_none() && !token.is_built_in() {
            let sealed = token_is_sealed(token.sealed, claim.confinement != Confinement::None);
            let sealed = Some(sealed.map_err(|refusal| Error::Conflict(refusal.to_string()))?);
            if std::mem::replace(&mut token.sealed, sealed) != sealed {
                tx.update(&token).await?;
            }
        }
        tx.commit().await?;
        Ok((runner, token))
    }

    /// For a token's record and those of its runners. In a shared pool it holds up no organization.
    async fn begin_for_runners(&self, token: &RunnerToken) -> Result<Tx<'_>> {
        let tx = self.store.begin_in(&token.org_id.clone().unwrap_or_else(OrgId::installation)).await?;
        lock_token(&tx, &token.id).await?;
        Ok(tx)
    }

    /// The runner drains: it gets no more jobs.
    pub async fn runner_leave(&self, pass: &RunnerPass, farewell: Farewell) -> Result<()> {
        let mut tx = self.begin_for_runners(&pass.token).await?;
        if let Some(runner) = tx.runner_named(&pass.token.id, runner_name(&farewell.runner)?).await? {
            tx.signal(Signal::Runner(runner.id.clone()));
            // The applies that were left to it are for the others now.
            tx.signal(Signal::Pool(runner.pool_id.clone()));
            tx.update(&Runner { draining: true, ..runner }).await?;
        }
        Ok(tx.commit().await?)
    }

    pub(super) async fn forget_runners(&self) -> Result<()> {
        let long_ago = clock::now() - FORGOTTEN_AFTER;
        let gone = async |db: &Db<'_>| -> Result<Vec<Runner>> {
            let mut runners = db.runners_unseen_since(long_ago).await?;
            if !runners.is_empty() {
                let jobs = db.active_jobs().await?;
                runners.retain(|runner| !jobs.iter().any(|job| job.runner_id.as_ref() == Some(&runner.id)));
            }
            Ok(runners)
        };
        if gone(&self.store.read()).await?.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.begin().await?;
        for runner in gone(&tx).await? {
            tx.delete(&runner).await?;
        }
        Ok(tx.commit().await?)
    }
}

impl Crew {
    pub async fn load(db: &Db<'_>, pool: &PoolId) -> Result<Crew> {
        let (tokens, active) = (db.runner_tokens(pool).await?, db.active_jobs().await?);
        Ok(Crew::of(db.runners(pool).await?, &tokens, &active))
    }

    pub(super) fn of(runners: Vec<Runner>, tokens: &[RunnerToken], active: &[Job]) -> Crew {
        let now = clock::now();
        let hand = |runner: Runner| {
            let token = tokens.iter().find(|token| token.id == runner.token_id)?.clone();
            let jobs: Vec<Job> =
                active.iter().filter(|job| job.runner_id.as_ref() == Some(&runner.id)).cloned().collect();
            let is_leaving = runner.draining || token.revoked_at.is_some();
            let status = RunnerStatus::of(is_leaving, !jobs.is_empty(), runner.last_seen_at, now)?;
            Some(Hand { runner, token, status, jobs })
        };
        Crew(runners.into_iter().filter_map(hand).collect())
    }

    pub(super) fn online(&self) -> impl Iterator<Item = &Hand> {
        self.0.iter().filter(|hand| hand.status == RunnerStatus::Online)
    }

    pub fn online_for<'a>(&'a self, org: &'a OrgId) -> impl Iterator<Item = &'a Runner> {
        self.online().filter(move |hand| hand.token.tenancy(&hand.runner).serves(org)).map(|hand| &hand.runner)
    }
}

fn runner_name(given: &str) -> Result<&str> {
    let name = given.trim();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(Error::Invalid(format!(
            "A runner's name is one line of up to {MAX_NAME_CHARS} characters. Give another with --name."
        )));
    }
    Ok(name)
}
