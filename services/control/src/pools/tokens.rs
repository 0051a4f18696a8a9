//! The tokens with which runners join a pool.
//!
//! A runner gets the state and the secrets of its jobs, and makes the plans that people sign. So a token for a pool
//! that is in use takes a second person, as moving a workspace there does.

use interlock_protocol::api::Done;
use interlock_protocol::api::pools::{self as api, IssuedRunnerToken, PoolName};
use interlock_review::outline::some_of;
use interlock_rules::names;
use interlock_store::pools::{Pool, PoolId, PoolsChange, RunnerToken, RunnerTokenId};
use interlock_store::{Change, Db, RequestId, Signal};
use serde_json::json;

use super::{Keeper, placement};
use crate::access::Audience;
use crate::requests::Proposal;
use crate::work::{Event, Work};
use crate::{Control, Error, Result};

const MOST_NAMED: usize = 20;

impl Control {
    pub async fn runner_token_create(
        &self,
        keeper: Keeper<'_>,
        pool: &str,
        new: PoolName,
    ) -> Result<IssuedRunnerToken> {
        let mut work = self.keeper_work(keeper).await?;
        let pool = keeper.own_pool(&work, pool).await?;
        names::check_name(&new.name)?;
        if work.runner_tokens(&pool.id).await?.iter().any(|token| token.name == new.name && token.revoked_at.is_none())
        {
            return Err(Error::name_taken("token", &new.name));
        }
        let mut record = work.add_runner_token(&pool, RunnerTokenId::generate(), new.name).await?;
        if let Keeper::Org(actor) = keeper {
            let users = placement::users(&work, &pool.id).await?;
            let proposal = Proposal {
                summary: format!("Let runners join the pool {} with the token {}", pool.name, record.name),
                details: vec![format!(
                    "Whoever holds it can take the jobs of these workspaces, with their state and secrets: {}.",
                    some_names(users.iter().map(|workspace| workspace.name.as_str()).collect())
                )],
                ..Proposal::of(Change::Pools { change: PoolsChange::ConfirmRunnerToken { token: record.id.clone() } })
            };
            let request = work.change(actor, proposal, !users.is_empty()).await?.request;
            record =
                RunnerToken { request_id: request.as_deref().map(RequestId::given), ..work.get(&record.id).await? };
            work.update(&record).await?;
        }
        let token = self.signer.sign(Audience::Runner, record.id.as_str(), None)?;
        work.commit().await?;
        Ok(IssuedRunnerToken { token, pool: pool.name, details: view(record) })
    }

    /// Its runners get no more jobs, and lose those that have changed nothing yet. An apply that has begun goes on, and
    /// its states and its report are taken.
    pub async fn runner_token_revoke(&self, keeper: Keeper<'_>, pool: &str, name_or_id: &str) -> Result<Done> {
        let mut work = self.keeper_work(keeper).await?;
        let pool = keeper.own_pool(&work, pool).await?;
        let token = unrevoked(&work, &pool.id)
            .await?
            .into_iter()
            .find(|token| token.name == name_or_id || token.id.as_str() == name_or_id);
        let token = token
            .ok_or_else(|| Error::no_such("token", name_or_id, &format!("{} show {}", keeper.command(), pool.name)))?;
        let token = RunnerToken { revoked_at: Some(work.now), ..token };
        work.update(&token).await?;
        for runner in work.runners(&pool.id).await?.into_iter().filter(|runner| runner.token_id == token.id) {
            work.signal(Signal::Runner(runner.id));
        }
        let details = json!({"pool": pool.name, "name": token.name, "id": token.id});
        work.record(Event::new("runner_token.revoked", details)).await?;
        work.commit().await?;

        let applying = self.recall_jobs(&token.id).await?;
        let going_on = match keeper {
            _ if applying.is_empty() => String::new(),
            Keeper::Org(_) => format!(
                " These applies had begun, and go on so that their state is kept: {}. `interlock run cancel` stops one.",
                some_names(applying.iter().map(|run| run.as_str()).collect())
            ),
            Keeper::Installation(_) => {
                format!(" Applies that had begun ({}) go on, so that their state is kept.", applying.len())
            }
        };
        Ok(Done { message: format!("The token {} is revoked.{going_on}", token.name) })
    }
}

impl Work<'_> {
    /// That of a shared pool counts at once. An organization's counts once it is confirmed.
    pub(super) async fn add_runner_token(
        &mut self,
        pool: &Pool,
        id: RunnerTokenId,
        name: String,
    ) -> Result<RunnerToken> {
        let record = RunnerToken {
            id,
            pool_id: pool.id.clone(),
            org_id: pool.org_id.clone(),
            name,
            created_by: self.actor.clone(),
            confirmed: pool.org_id.is_none(),
            request_id: None,
            sealed: None,
            bound_to: None,
            revoked_at: None,
            created_at: self.now,
        };
        self.insert(&record).await?;
        let details = json!({"pool": pool.name, "name": record.name, "id": record.id});
        self.record(Event::new("runner_token.created", details)).await?;
        Ok(record)
    }

    pub(super) async fn confirm_runner_token(&mut self, token: &RunnerTokenId) -> Result<()> {
        let token = RunnerToken { confirmed: true, request_id: None, ..self.get(token).await? };
        Ok(self.update(&token).await?)
    }
}

/// Those that people made and have not revoked.
pub(super) async fn unrevoked(db: &Db<'_>, pool: &PoolId) -> Result<Vec<RunnerToken>> {
    Ok(db.runner_tokens(pool).await?.into_iter().filter(is_unrevoked).collect())
}

pub(super) fn is_unrevoked(token: &RunnerToken) -> bool {
    token.revoked_at.is_none() && !token.is_built_in()
}

pub(super) fn view(token: RunnerToken) -> api::RunnerToken {
    api::RunnerToken {
        id: token.id.to_string(),
        name: token.name,
        created_by: token.created_by,
        created_at: token.created_at,
        request: token.request_id.map(|request| request.to_string()),
    }
}

fn some_names(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    some_of(&names, MOST_NAMED)
}
