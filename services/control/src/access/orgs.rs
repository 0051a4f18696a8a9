//! Organizations, and the installation's first start.

use chrono::Utc;
use interlock_protocol::api::{self, NewOrg};
use interlock_rules::access::Role;
use interlock_rules::names;
use interlock_store::{Json, Member, MemberId, Person, TokenKind, Word, write_private_file};
use serde_json::json;

use super::sign_in::lasting_token;
use crate::work::{Event, Work};
use crate::{Caller, Control, Error, Result};

const FIRST_ORG: &str = "default";
const FIRST_PERSON: &str = "admin";

/// What the server's operator is told at a start.
pub struct FirstStart {
    /// This start made the first organization and its admin.
    pub created: bool,
    /// Sets the admin's password. Each start makes a new one until it is used.
    pub password_link: Option<String>,
}

impl Control {
    pub async fn prepare_installation(&self) -> Result<FirstStart> {
        let created = self.store.read().person(FIRST_PERSON).await?.is_none();
        if created {
            self.create_first_admin().await?;
        }
        let has_password =
            self.store.read().person(FIRST_PERSON).await?.is_some_and(|admin| admin.password_hash.is_some());
        let password_link =
            if has_password { None } else { Some(self.issue_password_code(FIRST_PERSON).await?.url(self)) };
        Ok(FirstStart { created, password_link })
    }

    pub async fn org_create(&self, caller: &Caller, new: NewOrg) -> Result<api::Org> {
        if !self.administers_installation(caller).await? {
            let message = "Only the installation's administrators create organizations. Ask one of them.";
            return Err(Error::Forbidden(message.to_owned()));
        }
        names::check_name(&new.name)?;
        let mut work = self.work_as(self.store.new_org(&new.name)?, caller.name()).await?;
        if work.org_named(&new.name).await?.is_some() {
            return Err(Error::name_taken("organization", &new.name));
        }
        work.found_org(caller.name()).await?;
        work.commit().await?;
        Ok(api::Org { name: new.name, role: Some(Role::Admin) })
    }

    pub async fn orgs(&self, caller: &Caller) -> Result<Vec<api::Org>> {
        let db = self.store.read();
        let mut orgs = Vec::new();
        for member in db.memberships(&caller.token.person).await? {
            let actor = caller.inside(db.get(&member.org_id).await?, member);
            orgs.extend(actor.map(|actor| api::Org { role: actor.standing(None).role, name: actor.org.name }));
        }
        Ok(orgs)
    }

    async fn create_first_admin(&self) -> Result<()> {
        let mut work = self.work_as(self.store.new_org(FIRST_ORG)?, "system:setup").await?;
        work.insert(&Person {
            name: FIRST_PERSON.to_owned(),
            password_hash: None,
            administers_installation: true,
            setup_digest: None,
            setup_expires_at: None,
            created_at: Utc::now(),
        })
        .await?;
        work.found_org(FIRST_PERSON).await?;
        let token = self.issue(&mut work, &lasting_token(TokenKind::Personal, "admin-token", FIRST_PERSON)).await?;
        // Before the commit, so that no crash leaves an admin whose token nobody has.
        write_private_file(&self.settings.data.join("admin-token"), token.as_bytes())?;
        work.commit().await
    }
}

impl Work<'_> {
    async fn found_org(&mut self, admin: &str) -> Result<()> {
        let org = self.org.clone();
        self.control.store.insert_org(self, &org).await?;
        let member = Member { role: Some(Word(Role::Admin)), joined: true, ..self.new_member(admin) };
        self.insert(&member).await?;
        self.record(Event::new("org.created", json!({"name": org.name, "admin": admin}))).await
    }

    pub(super) fn new_member(&self, name: &str) -> Member {
        Member {
            id: MemberId::generate(),
            org_id: self.org.id.clone(),
            name: name.to_owned(),
            emails: Json::default(),
            role: None,
            workspace_roles: Json::default(),
            reads_raw_state: false,
            joined: false,
            invite_digest: None,
            created_at: self.now,
        }
    }
}
