//! Invitations.
//!
//! Whoever invites sees the code. So a code creates an account only for a name that has none; to join with an
//! existing account takes that account's password.

use chrono::{DateTime, TimeDelta, Utc};
use interlock_protocol::api::{AcceptInvitation, Invitation, Invited, NewInvitation, RequestStatus, SignedIn};
use interlock_rules::access::{Permission, Role};
use interlock_rules::names;
use interlock_store::{Db, Json, Member, Person, random_hex};
use serde_json::json;

use super::members::{role_proposal, set_role};
use crate::work::Event;
use crate::{Actor, Channel, Control, Error, Result};

pub(super) const LIFETIME: TimeDelta = TimeDelta::days(7);

/// Only its digest is stored.
pub(super) struct Code(pub String);

impl Code {
    pub fn generate() -> Code {
        Code(random_hex::<20>())
    }

    /// People paste the whole link as readily as the code at its end.
    fn given(text: &str) -> Code {
        Code(text.trim().rsplit('/').next().unwrap_or_default().to_owned())
    }

    pub fn digest(&self) -> String {
        interlock_protocol::digest(self.0.as_bytes())
    }

    pub fn url(&self, control: &Control) -> String {
        format!("{}/invite/{}", control.public_url(), self.0)
    }
}

impl Control {
    /// Inviting a name again, before it has joined, replaces its invitation.
    pub async fn invite(&self, actor: &Actor, new: NewInvitation) -> Result<Invited> {
        actor.require(Permission::Administer)?;
        names::check_name(&new.name)?;
        let email = names::email(&new.email)?;
        let mut work = self.work(actor).await?;
        let workspace = match &new.workspace {
            Some(name) => Some(actor.workspace(&work, name, Permission::Administer).await?),
            None => None,
        };
        match work.member(&actor.org.id, &new.name).await? {
            Some(member) if member.joined => {
                let message =
                    format!("{} is a member already. Change their role with `interlock user role`.", new.name);
                return Err(Error::Conflict(message));
            }
            Some(earlier) => work.delete(&earlier).await?,
            None => {}
        }

        let code = Code::generate();
        let mut member = Member {
            emails: Json(vec![email.clone()]),
            invite_digest: Some(code.digest()),
            ..work.new_member(&new.name)
        };
        let first_role = new.role.min(Role::Operator);
        set_role(&mut member, workspace.as_ref().map(|workspace| &workspace.id), Some(first_role));
        work.insert(&member).await?;
        let details = json!({"name": new.name, "email": email, "role": first_role, "in_workspace": new.workspace});
        work.record(Event::new("member.invited", details)).await?;

        let mut request = None;
        if new.role != first_role {
            let proposed = work.propose(actor, role_proposal(&member, workspace.as_ref(), Some(new.role))).await?;
            request = (*proposed.status == RequestStatus::Pending).then(|| proposed.id.to_string());
        }
        work.commit().await?;
        Ok(Invited { name: new.name, url: code.url(self), invite: code.0, expires_at: expiry(&member), request })
    }

    pub async fn invitation(&self, code: &str) -> Result<Invitation> {
        let (db, code) = (self.store.read(), Code::given(code));
        if let Some(person) = db.person_setting_up(&code.digest()).await? {
            return Ok(Invitation { name: person.name, org: None, has_account: false });
        }
        let member = invited_member(&db, &code).await?;
        Ok(Invitation {
            org: Some(db.get(&member.org_id).await?.name),
            has_account: db.person(&member.name).await?.is_some(),
            name: member.name,
        })
    }

    pub async fn invitation_accept(&self, accept: AcceptInvitation, channel: Channel) -> Result<SignedIn> {
        let (db, code) = (self.store.read(), Code::given(&accept.code));
        if db.person_setting_up(&code.digest()).await?.is_some() {
            return self.set_password_by_code(&code, accept.password, channel).await;
        }
        let member = invited_member(&db, &code).await?;
        let new_hash = match db.person(&member.name).await? {
            None => Some(self.passwords.hash(accept.password).await?),
            Some(person) if self.passwords.matches(accept.password, person.password_hash.clone()).await? => None,
            Some(_) => {
                self.note_wrong_password(&member.name);
                return Err(name_has_account(&member.name));
            }
        };

        let mut work = self.work_as(db.get(&member.org_id).await?, &member.name).await?;
        let member = Member { joined: true, invite_digest: None, ..invited_member(&work, &code).await? };
        if new_hash.is_some() {
            if work.person(&member.name).await?.is_some() {
                return Err(name_has_account(&member.name));
            }
            let person = Person {
                name: member.name.clone(),
                password_hash: new_hash,
                administers_installation: false,
                setup_digest: None,
                setup_expires_at: None,
                created_at: work.now,
            };
            work.insert(&person).await?;
        }
        work.update(&member).await?;
        work.record(Event::new("member.joined", json!({"name": member.name}))).await?;
        let token = self.start_session(&mut work, &member.name, channel).await?;
        let org = Some(work.org.name.clone());
        work.commit().await?;
        Ok(SignedIn { token, name: member.name, org })
    }
}

async fn invited_member(db: &Db<'_>, code: &Code) -> Result<Member> {
    db.member_invited(&code.digest()).await?.filter(|member| Utc::now() < expiry(member)).ok_or_else(unknown_code)
}

fn expiry(member: &Member) -> DateTime<Utc> {
    member.created_at + LIFETIME
}

pub(super) fn unknown_code() -> Error {
    Error::NotFound("This invitation is unknown, used or expired. Ask an admin to invite you again.".to_owned())
}

fn name_has_account(name: &str) -> Error {
    Error::Unauthenticated(format!(
        "The name {name} has an account, and this is not its password. If it is yours, give that password; if not, ask to be invited under another name."
    ))
}
