//! For each kind of change: when a request for it is outdated, and what makes it.

use interlock_protocol::api::{Level, StateSource, WorkspaceChange};
use interlock_store::{Change, Db, Member, MemberId, Request, Workspace, WorkspaceId, clock};

use super::deciders::{is_repair, may_still_ask};
use super::grounds::Grounds;
use crate::access::own_role;
use crate::policy::{Policies, reached};
use crate::work::Work;
use crate::{Error, Result};

/// Whether other organizations can go on while it is made. Those that read states take the longest.
pub(super) fn stays_in_org(change: &Change) -> bool {
    is_repair(change)
        || matches!(
            change,
            Change::UpdateWorkspace { .. }
                | Change::CreateWorkspace { .. }
                | Change::DeleteWorkspace { .. }
                | Change::SetPolicy { .. }
                | Change::LiftFreeze { .. }
                | Change::External { .. }
        )
}

/// Why the request no longer means what its requester saw.
pub(crate) async fn outdated(db: &Db<'_>, members: &[Member], request: &Request) -> Result<Option<&'static str>> {
    outdated_on(db, &Grounds::load(db, &[request]).await?, members, request).await
}

/// The same for one of the requests for which `grounds` were loaded.
pub(crate) async fn outdated_on(
    db: &Db<'_>,
    grounds: &Grounds,
    members: &[Member],
    request: &Request,
) -> Result<Option<&'static str>> {
    if !may_still_ask(members, request) {
        return Ok(Some("whoever asked for it is no longer an approver"));
    }
    match (&*request.change, &request.workspace_id) {
        (Change::LiftFreeze { freeze }, _) => {
            Ok(db.get(freeze).await?.status(clock::now()).is_over().then_some("the freeze is over"))
        }
        (Change::SetPolicy { level, from, to, reaches }, _) => {
            let policies = Policies::load(db, &request.org_id).await?;
            let workspaces = db.workspaces(&request.org_id).await?;
            let reached: Vec<&Workspace> = reached(level, &workspaces).collect();
            Ok(if policies.at(level) != *from {
                Some("that policy changed after it was made")
            } else if *level != Level::Organization && reached.iter().any(|one| !reaches.contains(&one.id)) {
                Some("another workspace took the label after it was made")
            } else if policies.unbanned_by(level, to, &reached).is_some_and(|told| !request.details.contains(&told)) {
                Some("other exemptions would come into force than it says")
            } else {
                None
            })
        }
        (Change::GrantBreakGlass { member, workspace }, _) => {
            if db.get_optional(workspace.as_ref()).await?.is_some_and(|workspace| workspace.live_name.is_none()) {
                return Ok(Some("the workspace was deleted"));
            }
            if db
                .grants(&request.org_id)
                .await?
                .iter()
                .any(|grant| grant.member_id == *member && grant.holds_in(workspace.as_ref()))
            {
                return Ok(Some("the person holds that grant already"));
            }
            Ok(outdated_about_person(members, &request.change))
        }
        (Change::SetForgeAccount { tie }, _) => crate::merges::outdated(db, members, request, tie).await,
        (Change::DisconnectForge { connection }, _) => crate::forges::outdated(db, connection).await,
        (Change::CreateWorkspace { blueprint, .. }, _) => crate::declared::outdated(db, request, blueprint).await,
        (Change::External { change }, _) => crate::external::outdated(db, request, change).await,
        (Change::Escrow { change }, _) => crate::escrow::outdated(db, request, change).await,
        (Change::Pools { change }, _) => crate::pools::outdated(db, request, change).await,
        (Change::SignOn { change }, _) => crate::sign_on::outdated(db, request, change).await,
        (Change::Installation { change }, _) => crate::installation::outdated(db, request, change).await,
        (change, Some(workspace)) => grounds.outdated(workspace, change),
        (change, None) => Ok(outdated_about_person(members, change)),
    }
}

fn outdated_about_person(members: &[Member], change: &Change) -> Option<&'static str> {
    let check =
        |id: &MemberId, is_as_seen: &dyn Fn(&Member) -> bool| match members.iter().find(|member| member.id == *id) {
            None => Some("the person was removed or invited again"),
            Some(member) => (!is_as_seen(member)).then_some("the person's record changed after it was made"),
        };
    match change {
        Change::SetRole { member, workspace, from, .. } => {
            check(member, &|member| own_role(member, workspace.as_ref()) == *from)
        }
        Change::SetEmails { member, from, .. } => check(member, &|member| *member.emails == *from),
        Change::RemoveMember { member } | Change::GrantBreakGlass { member, .. } => check(member, &|_| true),
        _ => None,
    }
}

impl Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(super) async fn make_change(
        &mut self,
        workspace: Option<&WorkspaceId>,
        change: &Change,
        request: Option<&Request>,
    ) -> Result<()> {
        let workspace = self.get_optional(workspace).await?;
        match (change, workspace, request) {
            (Change::SetRole { member, workspace, to, .. }, ..) => {
                self.set_member_role(member, workspace.as_ref(), *to).await
            }
            (Change::SetEmails { member, to, .. }, ..) => self.set_member_emails(member, to).await,
            (Change::SetForgeAccount { tie }, _, request) => self.set_forge_account(tie, request).await,
            (Change::RemoveMember { member }, ..) => self.remove_member(member).await,
            (Change::SetPolicy { level, to, .. }, _, request) => self.set_policy(level, to, request).await,
            (Change::LiftFreeze { freeze }, _, Some(request)) => self.lift_freeze(freeze, request).await,
            (Change::GrantBreakGlass { member, workspace }, _, Some(request)) => {
                self.grant_break_glass(member, workspace.as_ref(), request).await
            }
            (Change::UpdateWorkspace { change, var_files, .. }, Some(workspace), _) => {
                let id = workspace.id.clone();
                if **change != WorkspaceChange::default() {
                    self.update_workspace(workspace, change).await?;
                }
                let Some(files) = var_files else { return Ok(()) };
                let workspace = self.get(&id).await?;
                self.set_var_files(&files.by, workspace, files.paths.clone()).await
            }
            (Change::CreateWorkspace { blueprint, .. }, _, Some(request)) => {
                self.create_as_agreed(blueprint, request).await
            }
            (Change::DeleteWorkspace { .. }, Some(workspace), _) => self.delete_workspace(workspace).await,
            (Change::ForceUnlock { job, .. }, Some(workspace), Some(request)) => {
                self.force_unlock(workspace, job, request).await
            }
            (Change::PushState { digest, .. }, Some(workspace), Some(request)) => {
                self.replace_state(workspace, digest, StateSource::Push, request).await
            }
            (Change::RestoreState { version, .. }, Some(workspace), Some(request)) => {
                let digest = self.get(version).await?.digest;
                self.replace_state(workspace, &digest, StateSource::Restore, request).await
            }
            (Change::AdoptCandidate { candidate, .. }, Some(workspace), Some(request)) => {
                let digest = self.decide_candidate(candidate).await?.digest;
                self.replace_state(workspace, &digest, StateSource::Adopted, request).await
            }
            (Change::RejectCandidate { candidate }, Some(workspace), Some(request)) => {
                self.reject_candidate(&workspace, candidate, request).await
            }
            (Change::ConfirmState { .. }, Some(workspace), Some(request)) => {
                self.confirm_state(&workspace, request).await
            }
            (Change::SwitchPreviewsOn, Some(workspace), _) => self.switch_previews(&workspace, true).await,
            (Change::DisconnectForge { connection }, ..) => self.disconnect_forge(connection).await,
            (Change::External { change }, _, Some(request)) => self.make_external_change(change, request).await,
            (Change::Escrow { change }, _, Some(request)) => self.make_escrow_change(change, request).await,
            (Change::Pools { change }, _, request) => self.make_pools_change(change, request).await,
            (Change::SignOn { change }, _, request) => self.make_sign_on_change(change, request).await,
            (Change::Installation { change }, _, request) => self.make_installation_change(change, request).await,
            _ => Err(Error::internal("a change lacks its workspace or its request")),
        }
    }
}
