//! People's roles, commit addresses and grants in an organization.

use std::collections::BTreeSet;

use interlock_protocol::api::{self, Changed, SetEmails, SetRole, SetStateAccess, WorkspaceRole};
use interlock_rules::access::{Permission, Role, Standing};
use interlock_rules::{names, requests};
use interlock_store::{Change, Db, Json, Member, MemberId, Word, Workspace, WorkspaceId};
use serde_json::json;

use crate::actor::{approvers, approvers_anywhere};
use crate::requests::{Proposal, done};
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

const MAX_EMAILS: usize = 50;

impl Control {
    pub async fn members(&self, actor: &Actor) -> Result<Vec<api::Member>> {
        actor.require(Permission::Read)?;
        let db = self.store.read();
        let workspaces = db.workspaces(&actor.org.id).await?;
        Ok(db.members(&actor.org.id).await?.into_iter().map(|member| view(member, &workspaces)).collect())
    }

    pub async fn member_set_role(&self, actor: &Actor, name: &str, set: SetRole) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let member = administered_member(&work, actor, name).await?;
        let workspace = match &set.workspace {
            Some(name) => Some(actor.workspace(&work, name, Permission::Administer).await?),
            None => None,
        };
        let scope = workspace.as_ref().map(|workspace| &workspace.id);
        let mut changed = member.clone();
        set_role(&mut changed, scope, set.role);
        let takes_two = work.check_roster(&member.id, Some(&changed)).await?
            || requests::is_promotion(own_role(&member, scope), set.role);
        let reply = work.change(actor, role_proposal(&member, workspace.as_ref(), set.role), takes_two).await?;
        work.commit().await?;
        Ok(reply)
    }

    pub async fn member_set_emails(&self, actor: &Actor, name: &str, set: SetEmails) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let member = administered_member(&work, actor, name).await?;
        let emails: BTreeSet<String> = set.emails.iter().map(|email| names::email(email)).collect::<Result<_, _>>()?;
        if emails.len() > MAX_EMAILS {
            return Err(Error::Invalid(format!("A person has at most {MAX_EMAILS} addresses. Leave out unused ones.")));
        }
        let (from, to) = (member.emails.0, Vec::from_iter(emails));
        let takes_two = requests::drops_an_address(&from, &to);
        let proposal = Proposal {
            summary: format!("Set the commit addresses of {name} to: {}", to.join(", ")),
            details: vec![format!(
                "They are now: {}. Commits under a dropped address no longer count as theirs.",
                from.join(", ")
            )],
            ..Proposal::of(Change::SetEmails { member: member.id, from, to })
        };
        let reply = work.change(actor, proposal, takes_two).await?;
        work.commit().await?;
        Ok(reply)
    }

    pub async fn member_set_state_access(&self, actor: &Actor, name: &str, set: SetStateAccess) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let member = administered_member(&work, actor, name).await?;
        let details =
            json!({"name": name, "allowed": set.allowed, "before": member.reads_raw_state, "after": set.allowed});
        work.update(&Member { reads_raw_state: set.allowed, ..member }).await?;
        work.record(Event::new("member.state_access_set", details)).await?;
        work.commit().await?;
        Ok(done(format!("{} {name} to read raw state", if set.allowed { "Allow" } else { "No longer allow" })))
    }

    pub async fn member_remove(&self, actor: &Actor, name: &str) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let member = administered_member(&work, actor, name).await?;
        let takes_two = work.check_roster(&member.id, None).await?;
        let proposal = Proposal {
            summary: format!("Remove {name} from the organization"),
            details: vec!["This leaves one person able to approve, who then acts alone.".to_owned()],
            ..Proposal::of(Change::RemoveMember { member: member.id })
        };
        let reply = work.change(actor, proposal, takes_two).await?;
        work.commit().await?;
        Ok(reply)
    }
}

impl Work<'_> {
    pub(crate) async fn set_member_role(
        &mut self,
        id: &MemberId,
        scope: Option<&WorkspaceId>,
        role: Option<Role>,
    ) -> Result<()> {
        let mut member = self.get(id).await?;
        let before = own_role(&member, scope);
        set_role(&mut member, scope, role);
        self.check_roster(id, Some(&member)).await?;
        self.update(&member).await?;
        let event = Event::new("member.role_set", json!({"name": member.name, "before": before, "after": role}));
        self.record_in(scope, event).await
    }

    pub(crate) async fn set_member_emails(&mut self, id: &MemberId, emails: &[String]) -> Result<()> {
        let member = self.get(id).await?;
        let details = json!({"name": member.name, "before": *member.emails, "after": emails});
        self.update(&Member { emails: Json(emails.to_vec()), ..member }).await?;
        self.record(Event::new("member.emails_set", details)).await
    }

    pub(crate) async fn remove_member(&mut self, id: &MemberId) -> Result<()> {
        self.check_roster(id, None).await?;
        let member = self.get(id).await?;
        self.delete(&member).await?;
        for token in self.service_tokens(&member.org_id).await?.iter().filter(|token| token.person == member.name) {
            self.revoke_service_token(token).await?;
        }
        let before = view(member, &self.workspaces(&self.org.id).await?);
        self.record(Event::new("member.removed", json!({"name": before.name, "before": before}))).await
    }

    /// Refuses to lose the last admin, and tells whether the change leaves one approver where there were two.
    async fn check_roster(&self, id: &MemberId, changed: Option<&Member>) -> Result<bool> {
        let before = self.members(&self.org.id).await?;
        let after: Vec<Member> = before.iter().filter(|member| member.id != *id).chain(changed).cloned().collect();
        if !after.iter().any(|member| member.joined && member.role_in(None) == Some(Role::Admin)) {
            return Err(Error::Conflict("An organization needs an admin. Make someone else one first.".to_owned()));
        }
        let loses = |before: BTreeSet<String>, after: BTreeSet<String>| {
            requests::loses_second_person(before.len(), after.len())
        };
        let mut scopes = before.iter().flat_map(|member| member.workspace_roles.keys()).map(Some).chain([None]);
        Ok(loses(approvers_anywhere(&before), approvers_anywhere(&after))
            || scopes.any(|scope| loses(approvers(&before, scope), approvers(&after, scope))))
    }
}

/// The role given in exactly this scope, whatever the organization-wide one adds.
pub(crate) fn own_role(member: &Member, scope: Option<&WorkspaceId>) -> Option<Role> {
    match scope {
        Some(workspace) => member.workspace_roles.get(workspace).copied(),
        None => member.role_in(None),
    }
}

pub(super) fn set_role(member: &mut Member, scope: Option<&WorkspaceId>, role: Option<Role>) {
    match (scope, role) {
        (None, role) => member.role = role.map(Word),
        (Some(workspace), Some(role)) => drop(member.workspace_roles.insert(workspace.clone(), role)),
        (Some(workspace), None) => drop(member.workspace_roles.remove(workspace)),
    }
}

pub(super) fn role_proposal(member: &Member, workspace: Option<&Workspace>, to: Option<Role>) -> Proposal {
    let scope = workspace.map(|workspace| workspace.id.clone());
    let place = workspace.map_or("the organization".to_owned(), |workspace| format!("workspace {}", workspace.name));
    let from = own_role(member, scope.as_ref());
    let detail = if to > from {
        format!("Their commit addresses are: {}. They cannot sign commits made under those.", member.emails.join(", "))
    } else {
        "This leaves one person able to approve, who then acts alone.".to_owned()
    };
    Proposal {
        summary: match to {
            Some(role) => format!("Make {} {role} in {place}", member.name),
            None => format!("Take away the role of {} in {place}", member.name),
        },
        details: vec![detail],
        ..Proposal::of(Change::SetRole { member: member.id.clone(), workspace: scope, from, to })
    }
}

async fn administered_member(db: &Db<'_>, actor: &Actor, name: &str) -> Result<Member> {
    actor.require(Permission::Administer)?;
    db.member(&actor.org.id, name).await?.ok_or_else(|| Error::no_such("member", name, "user list"))
}

fn view(member: Member, workspaces: &[Workspace]) -> api::Member {
    let role_in = |workspace: &Workspace| {
        Some(WorkspaceRole { workspace: workspace.name.clone(), role: own_role(&member, Some(&workspace.id))? })
    };
    let standing = Standing { role: member.role_in(None), is_person: true, reads_raw_state: member.reads_raw_state };
    api::Member {
        workspace_roles: workspaces.iter().filter_map(role_in).collect(),
        role: member.role_in(None),
        name: member.name,
        emails: member.emails.0,
        reads_raw_state: member.reads_raw_state || standing.allows(Permission::ReadRawState),
        joined: member.joined,
    }
}
