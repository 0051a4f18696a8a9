//! The role of the installation's administrators. It opens no organization: only a membership does.

use interlock_store::{Db, OrgId};

use crate::work::Work;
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
