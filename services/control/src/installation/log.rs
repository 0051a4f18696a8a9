//! The installation's own audit log.

use futures_util::Stream;
use interlock_protocol::api::{AuditEvent, AuditKey, CheckpointQuery};
use interlock_store::{Narrowing, OrgId};

use super::Admin;
use crate::{Control, Result, page_size};

impl Control {
    pub async fn installation_events(&self, _: &Admin, page: &CheckpointQuery) -> Result<Vec<AuditEvent>> {
        let narrowing = Narrowing { before: page.before, ..Narrowing::default() };
        let bodies = self.store.read().audit_search(&OrgId::installation(), &narrowing, page_size(page.limit)).await?;
        Ok(bodies.iter().map(|body| serde_json::from_str(body)).collect::<Result<_, _>>()?)
    }

    pub async fn installation_export(&self, _: &Admin) -> Result<impl Stream<Item = Result<String>> + use<>> {
        self.audit_export_of(&self.store.read().get(&OrgId::installation()).await?).await
    }

    pub async fn installation_audit_key(&self, _: &Admin) -> Result<AuditKey> {
        self.audit_key_of(&OrgId::installation()).await
    }
}
