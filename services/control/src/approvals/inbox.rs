//! What waits for one person. It opens no review, and decides nothing: the run's own page has the last word.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use interlock_protocol::api::approvals::{Inbox, Risk, WaitingRun, WorkspaceStatus};
use interlock_protocol::api::{AllQuery, RequestQuery};
use interlock_rules::access::Permission;
use interlock_rules::merges::{Progress, Ties};
use interlock_rules::signing::{Panel, Part};
use interlock_store::clock;
use interlock_store::merges::LinkedPull;
use interlock_store::{Awaited, Changes, Db, Member, Push, RunId, VariableChange, WorkspaceId};

use crate::actor::{approvers, approvers_anywhere};
use crate::runs::{Trail, makers};
use crate::{Actor, Control, MAX_PAGE, Result};

impl Control {
    pub async fn inbox(&self, actor: &Actor) -> Result<Inbox> {
        let db = self.store.read();
        let (mut waiting, statuses) = tokio::try_join!(waiting_runs(&db, actor), self.workspace_statuses(actor))?;
        waiting.sort_by_key(|run| (Reverse(run.risk.as_ref().map_or(0, Risk::rank)), run.created_at));
        let (runs, runs_for_others) = waiting.into_iter().partition(|run| run.not_yours.is_none());
        let pending = RequestQuery { limit: Some(MAX_PAGE), ..RequestQuery::default() };
        let mut requests = self.requests(actor, &pending).await?;
        requests.retain(|request| request.cannot_confirm.is_none());

        let those = |pick: fn(&WorkspaceStatus) -> bool| statuses.iter().filter(|one| pick(one)).cloned().collect();
        Ok(Inbox {
            runs,
            runs_for_others,
            requests,
            break_glass: self.break_glass_list(actor, &AllQuery::newest(false)).await?,
            held: those(|one| one.held.is_some()),
            frozen: those(|one| one.frozen.is_some()),
            behind: those(WorkspaceStatus::is_left_behind),
            drifted: those(|one| one.drifted > 0),
            workspaces: statuses.len(),
        })
    }
}

async fn waiting_runs(db: &Db<'_>, actor: &Actor) -> Result<Vec<WaitingRun>> {
    let mut awaited = db.awaited_runs(&actor.org.id).await?;
    awaited.retain(|run| actor.sees(&run.workspace_id));
    let people = People::load(db, actor, &awaited).await?;
    let view = |run: Awaited| WaitingRun {
        not_yours: people.why_not(actor, &run),
        id: run.id.to_string(),
        workspace: run.workspace,
        number: run.number,
        kind: *run.kind,
        options: run.options.0,
        commit: run.commit_id,
        subject: run.subject,
        author: run.author,
        summary: run.summary.map(|summary| summary.0),
        risk: run.risk.map(|risk| risk.0),
        unsigned: run.pending.len(),
        created_at: run.created_at,
    };
    Ok(awaited.into_iter().map(view).collect())
}

/// Who had a part in all the runs at once, and what the actor has signed in them.
struct People {
    members: Vec<Member>,
    pushes: HashMap<String, Vec<Push>>,
    variable_changes: HashMap<WorkspaceId, Vec<VariableChange>>,
    signed: HashMap<RunId, HashSet<String>>,
    pulls: HashMap<RunId, Vec<LinkedPull>>,
    lookups: HashMap<RunId, Progress>,
    ties: Ties,
}

impl People {
    async fn load(db: &Db<'_>, actor: &Actor, awaited: &[Awaited]) -> Result<People> {
        let org = &actor.org.id;
        let commits = awaited.iter().flat_map(|run| &run.changes).flat_map(|changes| &changes.commits);
        let commits: BTreeSet<&str> = commits.map(|commit| commit.id.as_str()).collect();
        let repos = awaited.iter().map(|run| &run.repo_id).collect();
        let lookups = db.merge_lookups_of_awaited(org).await?;
        let mut people = People {
            members: db.members(org).await?,
            pushes: HashMap::new(),
            variable_changes: HashMap::new(),
            signed: HashMap::new(),
            pulls: HashMap::new(),
            lookups: lookups.into_iter().map(|lookup| (lookup.run_id.clone(), lookup.progress())).collect(),
            ties: db.ties(org).await?,
        };
        for pull in db.linked_pulls_of_awaited(org).await? {
            people.pulls.entry(pull.run_id.clone()).or_default().push(pull);
        }
        for push in db.pushes_among(&repos, &Vec::from_iter(commits)).await? {
            people.pushes.entry(push.commit_id.clone()).or_default().push(push);
        }
        for change in db.variable_changes_of_awaited(org).await? {
            people.variable_changes.entry(change.workspace_id.clone()).or_default().push(change);
        }
        for signature in db.open_signatures(org, actor.name()).await? {
            people.signed.entry(signature.run_id).or_default().insert(signature.item_id);
        }
        Ok(people)
    }

    fn why_not(&self, actor: &Actor, run: &Awaited) -> Option<String> {
        if !actor.standing(Some(&run.workspace_id)).allows(Permission::Decide) {
            return Some("It is for an approver of its workspace.".to_owned());
        }
        let changes = run.changes.as_ref()?;
        if self.signed.get(&run.id).is_some_and(|signed| run.pending.iter().all(|item| signed.contains(item))) {
            return Some("You have signed, and another person must too.".to_owned());
        }
        // Most runs are not the actor's own, which can be told without looking at everyone else.
        let own = self.members.iter().find(|member| member.name == actor.name())?;
        self.makers(std::slice::from_ref(own), run, changes).get(actor.name())?;
        let approvers = approvers(&self.members, Some(&run.workspace_id));
        let pulls = self.pulls.get(&run.id).into_iter().flatten().map(|pull| &*pull.facts);
        let panel = Panel {
            has_approvers_elsewhere: approvers_anywhere(&self.members).len() > approvers.len(),
            approvers,
            makers: self.makers(&self.members, run, changes),
            self_sign_off: run.self_sign_off,
            authors: self.lookups.get(&run.id).map(|lookup| lookup.authors(pulls, clock::now())).unwrap_or_default(),
        };
        panel.basis(actor.name()).err().map(|refusal| refusal.to_string())
    }

    fn makers(&self, among: &[Member], run: &Awaited, changes: &Changes) -> BTreeMap<String, Part> {
        let pushes = changes.commits.iter().filter_map(|commit| self.pushes.get(&commit.id)).flatten();
        let pushes: Vec<Push> = pushes.filter(|push| push.repo_id == run.repo_id).cloned().collect();
        let variable_changes = self.variable_changes.get(&run.workspace_id).into_iter().flatten();
        let variable_changes = variable_changes.filter(|change| change.version > changes.base_variables_version);
        let pulls = self.pulls.get(&run.id).map_or(&[][..], Vec::as_slice);
        let trail = Trail { changes, pushes: &pushes, pulls, ties: &self.ties };
        makers(among, &trail, variable_changes.cloned().collect(), &run.asked_by)
    }
}
