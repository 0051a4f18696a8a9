//! The private addresses that organizations and their jobs may reach.

use interlock_protocol::api::Done;
use interlock_protocol::api::installation::{self as api, AddressChange};
use interlock_rules::installation::addresses::{Allowed, Entry};
use interlock_rules::names;
use interlock_store::Db;
use interlock_store::installation::AllowedAddress;
use serde_json::json;

use super::Admin;
use crate::work::{Event, Work};
use crate::{Control, Error, Result};

impl Control {
    pub async fn addresses(&self, _: &Admin) -> Result<Vec<api::AllowedAddress>> {
        Ok(self.store.read().allowed_addresses().await?.into_iter().map(view).collect())
    }

    /// Whether the list is without effect, since the server runs with `--allow-local`.
    pub fn allows_every_address(&self, _: &Admin) -> bool {
        self.settings.allow_local
    }

    pub async fn address_allow(&self, admin: &Admin, change: AddressChange) -> Result<api::AllowedAddress> {
        let (address, reason) = read(change)?;
        let mut work = self.admin_work(admin).await?;
        if let Some(allowed) = work.allowed_addresses().await?.into_iter().find(|other| other.address == address) {
            return Ok(view(allowed));
        }
        let allowed = AllowedAddress { address, reason, added_by: admin.name().to_owned(), created_at: work.now };
        work.insert(&allowed).await?;
        work.record(Event::new("address.allowed", json!({"address": allowed.address, "reason": allowed.reason})))
            .await?;
        work.commit().await?;
        Ok(view(allowed))
    }

    pub async fn address_remove(&self, admin: &Admin, change: AddressChange) -> Result<Done> {
        let (address, reason) = read(change)?;
        let mut work = self.admin_work(admin).await?;
        let allowed = work.allowed_addresses().await?.into_iter().find(|allowed| allowed.address == address);
        work.delete(&allowed.ok_or_else(|| Error::no_such("allowed address", &address, "admin address list"))?).await?;
        work.record(Event::new("address.removed", json!({"address": address, "reason": reason}))).await?;
        work.commit().await?;
        Ok(Done { message: format!("{address} is off the list. Jobs that have already begun can still reach it.") })
    }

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

fn read(change: AddressChange) -> Result<(String, Option<String>)> {
    let entry = change.address.parse::<Entry>().map_err(|error| Error::Invalid(error.to_string()))?;
    Ok((entry.to_string(), names::optional_text(change.reason.as_deref())?))
}

fn view(AllowedAddress { address, reason, added_by, created_at }: AllowedAddress) -> api::AllowedAddress {
    api::AllowedAddress { address, reason, added_by, created_at }
}
