//! The private addresses that organizations and their jobs may reach.

use interlock_rules::installation::addresses::Allowed;
use interlock_store::Db;

use crate::work::Work;
use crate::{Control, Result};

impl Control {
    /// Read before each connection, so that a change holds at once.
    pub(crate) async fn allowed_addresses(&self) -> Result<Allowed> {
        Ok(Allowed::new(self.settings.allow_local, &listed(&self.store.read()).await?))
    }
}

impl Work<'_> {
    pub(crate) async fn addresses_for_jobs(&self) -> Result<Vec<String>> {
        listed(self).await
    }
}

async fn listed(db: &Db<'_>) -> Result<Vec<String>> {
    Ok(db.allowed_addresses().await?.into_iter().map(|allowed| allowed.address).collect())
}
