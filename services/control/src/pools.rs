//! Pools of runners, whose turn it is, and what an organization may use.

mod dispatch;
mod given;
mod kept;
mod placement;
mod presence;
mod prospects;
mod quotas;
mod rate;
mod tokens;
mod views;

use std::sync::OnceLock;
use std::time::Duration;

pub use given::GivenToken;
use interlock_protocol::api::Done;
use interlock_protocol::api::pools::{self as api, PoolName};
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_store::pools::{Pool, PoolId, PoolsChange};
use interlock_store::{Db, OrgId, Request};
pub(crate) use kept::KeptSlot;
pub(crate) use presence::{Crew, in_force};
pub(crate) use prospects::Prospects;
pub use rate::{OverLimit, Settings};
use serde_json::json;

use crate::installation::Admin;
use crate::jobs::{Benches, Turnstiles};
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

const TEND_EVERY: Duration = Duration::from_secs(5);

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {
    pub benches: Benches,
    pub turnstiles: Turnstiles,
    pub kept_slots: kept::KeptSlots,
    admitted: given::Admitted,
    limiter: OnceLock<rate::Limiter>,
}

/// Whose pools are meant: an organization's, or the shared ones.
#[derive(Clone, Copy)]
pub enum Keeper<'a> {
    Org(&'a Actor),
    Installation(&'a Admin),
}

impl<'a> Keeper<'a> {
    fn org(self) -> Option<&'a OrgId> {
        match self {
            Keeper::Org(actor) => Some(&actor.org.id),
            Keeper::Installation(_) => None,
        }
    }

    /// How its commands begin.
    fn command(self) -> &'static str {
        if self.org().is_some() { "pool" } else { "admin pool" }
    }

    /// An organization's own pool hides a shared one of the same name.
    async fn pool(self, db: &Db<'_>, name: &str) -> Result<Pool> {
        pool_named(db, self.org(), name)
            .await?
            .ok_or_else(|| Error::no_such("pool", name, &format!("{} list", self.command())))
    }

    async fn own_pool(self, db: &Db<'_>, name: &str) -> Result<Pool> {
        let pool = self.pool(db, name).await?;
        if pool.org_id.as_ref() != self.org() {
            return Err(Error::Forbidden(format!(
                "The pool {name} is shared, so the installation's administrators manage it. For runners of your own, use `interlock pool create`."
            )));
        }
        Ok(pool)
    }
}

impl Control {
    pub async fn pool_create(&self, keeper: Keeper<'_>, new: PoolName) -> Result<api::Pool> {
        let mut work = self.keeper_work(keeper).await?;
        names::check_name(&new.name)?;
        if pool_named(&work, keeper.org(), &new.name).await?.is_some() {
            return Err(Error::name_taken("pool", &new.name));
        }
        let pool = Pool { id: PoolId::generate(), org_id: keeper.org().cloned(), name: new.name, created_at: work.now };
        work.insert(&pool).await?;
        work.record(Event::new("pool.created", json!({"pool": pool.name}))).await?;
        work.commit().await?;
        self.pool(keeper, &pool.name).await
    }

    /// Its tokens end with it.
    pub async fn pool_delete(&self, keeper: Keeper<'_>, name: &str) -> Result<Done> {
        let mut work = self.keeper_work(keeper).await?;
        let pool = keeper.own_pool(&work, name).await?;
        let is_working = Crew::load(&work, &pool.id).await?.0.iter().any(|hand| !hand.jobs.is_empty());
        let obstacle = match placement::users(&work, &pool.id).await?.len() {
            _ if pool.id == PoolId::of_default() => {
                Some("It takes the jobs of every workspace that names no other.".to_owned())
            }
            0 => is_working.then(|| "Its runners still have jobs. Wait for them to end.".to_owned()),
            users => {
                Some(format!("Workspaces still use it ({users}). Their admins move them with `interlock pool set`."))
            }
        };
        if let Some(obstacle) = obstacle {
            return Err(Error::Conflict(format!("The pool {name} cannot be deleted. {obstacle}")));
        }
        work.delete_pool(&pool).await?;
        work.record(Event::new("pool.deleted", json!({"pool": pool.name}))).await?;
        work.commit().await?;
        Ok(Done { message: format!("The pool {name} is deleted, and its tokens no longer work.") })
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_pools(&self) {
        let of_this_server = async {
            loop {
                tokio::time::sleep(TEND_EVERY).await;
                self.limiter().forget_the_quiet();
            }
        };
        let of_all = self.on_duty("pools", async || {
            loop {
                tokio::time::sleep(TEND_EVERY).await;
                for result in [self.forget_runners().await, self.measure_storage().await] {
                    if let Err(error) = result {
                        error.log("cannot tend the pools");
                    }
                }
            }
        });
        tokio::select! {
            () = of_this_server => {}
            () = of_all => {}
        }
    }

    async fn keeper_work(&self, keeper: Keeper<'_>) -> Result<Work<'_>> {
        match keeper {
            Keeper::Org(actor) => {
                actor.require(Permission::Administer)?;
                self.work(actor).await
            }
            Keeper::Installation(admin) => self.admin_work(admin).await,
        }
    }
}

async fn pool_named(db: &Db<'_>, org: Option<&OrgId>, name: &str) -> Result<Option<Pool>> {
    Ok(db.pools(org).await?.into_iter().find(|pool| pool.name == name))
}

pub(crate) async fn outdated(db: &Db<'_>, _: &Request, change: &PoolsChange) -> Result<Option<&'static str>> {
    match change {
        PoolsChange::SetPools { workspace, from, to, tokens } => {
            placement::outdated(db, workspace, from, to, tokens).await
        }
        PoolsChange::ConfirmRunnerToken { token } => {
            Ok(db.find(token).await?.is_none_or(|token| token.revoked_at.is_some()).then_some("the token was revoked"))
        }
    }
}

impl Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_pools_change(&mut self, change: &PoolsChange, request: Option<&Request>) -> Result<()> {
        match change {
            PoolsChange::SetPools { workspace, to, .. } => self.move_to_pools(workspace, to, request).await,
            PoolsChange::ConfirmRunnerToken { token } => self.confirm_runner_token(token).await,
        }
    }
}
