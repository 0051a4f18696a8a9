//! The role of the installation's administrators. It opens no organization: only a membership does.

use interlock_protocol::api::Done;
use interlock_protocol::api::installation::Administrator;
use interlock_store::{Db, OrgId, Person};
use serde_json::json;

use crate::work::{Event, Work};
use crate::{Caller, Control, Error, Result};

/// A person who administers the installation.
#[derive(Debug, Clone)]
pub struct Admin(Caller);

impl Admin {
    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn caller(&self) -> &Caller {
        &self.0
    }
}

impl Control {
    pub async fn admin(&self, caller: &Caller) -> Result<Admin> {
        require_role(&self.store.read(), caller).await?;
        Ok(Admin(caller.clone()))
    }

    pub async fn administrators(&self, _: &Admin) -> Result<Vec<Administrator>> {
        Ok(self
            .store
            .read()
            .administrators()
            .await?
            .into_iter()
            .map(|person| Administrator { name: person.name })
            .collect())
    }

    pub async fn administrator_add(&self, admin: &Admin, new: Administrator) -> Result<Administrator> {
        let mut work = self.admin_work(admin).await?;
        let person = work
            .person(&new.name)
            .await?
            .filter(|person| person.administers_installation || person.password_hash.is_some());
        let person = person.ok_or_else(|| Error::Invalid(format!(
   "Nobody named {:?} has an account with a password. Check the name, or have them accept an invitation to any organization first.", new.name)))?;
        if !person.administers_installation {
            work.update(&Person { administers_installation: true, ..person }).await?;
            work.record(Event::new("administrator.added", json!({"name": new.name}))).await?;
            work.commit().await?;
        }
        Ok(new)
    }

    pub async fn administrator_remove(&self, admin: &Admin, name: &str) -> Result<Done> {
        let mut work = self.admin_work(admin).await?;
        let (mut named, others): (Vec<Person>, Vec<Person>) =
            work.administrators().await?.into_iter().partition(|person| person.name == name);
        let person = named.pop().ok_or_else(|| Error::no_such("administrator", name, "admin administrator list"))?;
        if others.is_empty() {
            return Err(Error::Conflict(format!(
                "{name} is the installation's only administrator. Add another one first."
            )));
        }
        work.update(&Person { administers_installation: false, ..person }).await?;
        work.record(Event::new("administrator.removed", json!({"name": name}))).await?;
        work.commit().await?;
        Ok(Done { message: format!("{name} no longer administers the installation. Their memberships stay.") })
    }

    /// Its events go into the installation's own audit log.
    pub(crate) async fn admin_work(&self, admin: &Admin) -> Result<Work<'_>> {
        let work = self.work_as(self.store.read().get(&OrgId::installation()).await?, admin.name()).await?;
        require_role(&work, admin.caller()).await?;
        Ok(work)
    }
}

async fn require_role(db: &Db<'_>, caller: &Caller) -> Result<()> {
    let has_role = db.person(&caller.token.person).await?.is_some_and(|person| person.administers_installation);
    // One organization vouches for a token that is bound to it: a service's, or a sign-in through its provider.
    if has_role && caller.token.org_id.is_none() && db.find(&caller.token.id).await?.is_some() {
        return Ok(());
    }
    let message = "Only the installation's administrators may do this, with a token of their own. Ask one of them.";
    Err(Error::Forbidden(message.to_owned()))
}
