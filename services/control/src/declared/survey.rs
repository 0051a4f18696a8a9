//! All that a file is compared with. The number of queries does not grow with the workspaces.

use std::collections::{BTreeMap, HashMap};

use interlock_protocol::api::RequestStatus;
use interlock_store::clock;
use interlock_store::declared::Extras;
use interlock_store::drift::checks::CheckSchedule;
use interlock_store::pools::{Pool, PoolId, PoolsChange};
use interlock_store::variable_sets::VariableSet;
use interlock_store::{Change, Db, Freeze, Member, Repo, RepoId, Request, Workspace, WorkspaceId};
use serde_json::{Value, json};

use crate::policy::Policies;
use crate::workspaces::{Loosening, described};
use crate::{Actor, Result, order, requests};

/// A workspace with all of its settings, as it is or as it is wanted.
#[derive(Clone)]
pub(super) struct Setup {
    pub workspace: Workspace,
    pub extras: Extras,
}

pub(super) struct Survey {
    /// By name, also those that the actor does not see.
    pub live: BTreeMap<String, Setup>,
    pub deleted: Vec<Setup>,
    pub repos: Vec<Repo>,
    pub pools: Vec<Pool>,
    pub sets: Vec<VariableSet>,
    pub policies: Policies,
    pub freezes: Vec<Freeze>,
    pub members: Vec<Member>,
    pub schedules: HashMap<WorkspaceId, CheckSchedule>,
    /// By the name of the workspace whose settings they ask for.
    pub pending: HashMap<String, Vec<Pending>>,
}

pub(super) struct Pending {
    pub request: Request,
    pub can_be_confirmed: bool,
}

impl Survey {
    pub async fn load(db: &Db<'_>, actor: &Actor) -> Result<Survey> {
        let org = &actor.org.id;
        let schedules = db.check_schedules(org).await?.into_iter();
        let schedules: HashMap<_, _> = schedules.filter_map(|one| Some((one.workspace_id.clone()?, one))).collect();
        let var_files = db.var_files_of_org(org).await?.into_iter().map(|row| (row.workspace_id, row.paths.0));
        let pools =
            db.placements(org).await?.into_iter().map(|row| (row.workspace_id, [row.plan_pool, row.apply_pool]));
        let (mut var_files, mut pools): (HashMap<_, _>, HashMap<_, _>) = (var_files.collect(), pools.collect());
        let (mut order, mut patterns) = (order::by_name(db, org).await?, db.patterns_of_org(org).await?);
        let previews_off = db.previews_off(org).await?;
        let mut setup = |workspace: Workspace| Setup {
            extras: Extras {
                var_files: var_files.remove(&workspace.id).unwrap_or_default(),
                after: workspace.live_name.as_ref().and_then(|name| order.remove(name)).unwrap_or_default(),
                patterns: patterns.remove(&workspace.id).unwrap_or_default(),
                previews: !previews_off.contains(&workspace.id),
                drift: schedules.get(&workspace.id).map(|own| (own.cron.clone(), own.time_zone.clone())),
                pools: pools.remove(&workspace.id).unwrap_or_else(|| Extras::default().pools),
            },
            workspace,
        };
        let live: BTreeMap<_, _> =
            db.workspaces(org).await?.into_iter().map(|one| (one.name.clone(), setup(one))).collect();
        let deleted = db.deleted_workspaces(org).await?.into_iter().map(setup).collect();

        let members = db.members(org).await?;
        let names: HashMap<&WorkspaceId, &String> = live.iter().map(|(name, one)| (&one.workspace.id, name)).collect();
        let mut pending: HashMap<String, Vec<Pending>> = HashMap::new();
        let asked = db.requests(org, None, Some(RequestStatus::Pending), u32::MAX.into()).await?;
        let grounds = requests::Grounds::load(db, &Vec::from_iter(&asked)).await?;
        for request in asked {
            let name = match &*request.change {
                Change::CreateWorkspace { blueprint, .. } => Some(&blueprint.name),
                Change::UpdateWorkspace { .. }
                | Change::SwitchPreviewsOn
                | Change::Pools { change: PoolsChange::SetPools { .. } } => {
                    request.workspace_id.as_ref().and_then(|id| names.get(id).copied())
                }
                _ => None,
            };
            if let Some(name) = name.cloned() {
                let can_be_confirmed = requests::outdated_on(db, &grounds, &members, &request).await?.is_none();
                pending.entry(name).or_default().push(Pending { request, can_be_confirmed });
            }
        }
        Ok(Survey {
            repos: db.repos(org).await?,
            pools: db.pools(Some(org)).await?,
            sets: db.variable_sets(org).await?,
            policies: Policies::load(db, org).await?,
            freezes: db.standing_freezes(org, clock::now()).await?,
            live,
            deleted,
            members,
            schedules,
            pending,
        })
    }

    pub fn seen(&self, actor: &Actor, name: &str) -> Option<&Setup> {
        self.live.get(name).filter(|setup| actor.sees(&setup.workspace.id))
    }

    /// A deleted workspace's may be gone.
    pub fn repo(&self, id: &RepoId) -> Option<&Repo> {
        self.repos.iter().find(|repo| repo.id == *id)
    }

    pub fn pool_name(&self, id: &PoolId) -> String {
        self.pools.iter().find(|pool| pool.id == *id).map(|pool| pool.name.clone()).unwrap_or_default()
    }

    pub fn loosening(&self, before: &Workspace, after: &Workspace) -> Loosening {
        Loosening::between(&self.policies, &self.freezes, before, after)
    }

    /// The settings that one request can change.
    pub fn settings(&self, Setup { workspace, extras }: &Setup) -> Value {
        let mut settings = self.repo(&workspace.repo_id).map_or_else(|| json!({}), |repo| described(workspace, repo));
        settings["var_files"] = json!(extras.var_files);
        settings
    }

    pub fn placement(&self, Extras { pools: [plans, applies], .. }: &Extras) -> Value {
        json!({"pool": self.pool_name(plans), "apply_pool": self.pool_name(applies)})
    }
}

/// The settings that wait for nobody, unless previews are to come on.
pub(super) fn conveniences(extras: &Extras) -> Value {
    json!({
        "after": extras.after, "watch": extras.patterns.paths, "ignore": extras.patterns.ignore,
        "always_plan": extras.patterns.always, "previews": extras.previews,
        "drift": extras.drift.as_ref().map(|(cron, zone)| format!("{cron} ({zone})")),
    })
}
