//! One transaction on behalf of one actor in one organization, with its audit events.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use interlock_protocol::api::AuditEvent;
use interlock_protocol::audit_chain;
use interlock_store::{Org, OrgId, RepoId, Run, Tx, Vault, Workspace, WorkspaceId};
use serde_json::{Map, Value};

use crate::state::PreparedState;
use crate::telemetry::AfterCommit;
use crate::{Actor, Control, Result};

pub(crate) struct Work<'a> {
    tx: Tx<'a>,
    pub control: &'a Control,
    pub org: Org,
    pub actor: String,
    pub now: DateTime<Utc>,
    to_sync: Vec<RepoId>,
    pub prepared_state: Option<PreparedState>,
    pub after_commit: AfterCommit,
}

/// An audit event that is not yet in the chain.
#[derive(Clone)]
pub(crate) struct Event {
    kind: String,
    details: Map<String, Value>,
    workspace: Option<(WorkspaceId, String)>,
    run: Option<String>,
    address: Option<String>,
    resource_type: Option<String>,
    real_id: Option<String>,
}

impl Control {
    pub(crate) async fn work(&self, actor: &Actor) -> Result<Work<'_>> {
        let work = self.work_as(actor.org.clone(), actor.name()).await?;
        actor.require_unchanged(&work).await?;
        Ok(work)
    }

    /// For what may touch people, their tokens or other organizations: no other transaction runs meanwhile.
    pub(crate) async fn work_alone(&self, actor: &Actor) -> Result<Work<'_>> {
        let work = self.work_alone_as(actor.org.clone(), actor.name()).await?;
        actor.require_unchanged(&work).await?;
        Ok(work)
    }

    /// For what Interlock does by itself. `part` names the part of it, such as `git`.
    pub(crate) async fn system_work(&self, org: &OrgId, part: &str) -> Result<Work<'_>> {
        self.system_work_in(self.store.read().get(org).await?, part).await
    }

    pub(crate) async fn system_work_in(&self, org: Org, part: &str) -> Result<Work<'_>> {
        self.work_as(org, &format!("system:{part}")).await
    }

    pub(crate) async fn work_as(&self, org: Org, actor: &str) -> Result<Work<'_>> {
        if org.id == OrgId::installation() {
            return self.work_alone_as(org, actor).await;
        }
        Ok(self.work_in(self.store.begin_in(&org.id).await?, org, actor))
    }

    pub(crate) async fn work_alone_as(&self, org: Org, actor: &str) -> Result<Work<'_>> {
        Ok(self.work_in(self.store.begin().await?, org, actor))
    }

    fn work_in<'a>(&'a self, tx: Tx<'a>, org: Org, actor: &str) -> Work<'a> {
        Work {
            now: tx.began_at(),
            tx,
            control: self,
            org,
            actor: actor.to_owned(),
            to_sync: Vec::new(),
            prepared_state: None,
            after_commit: AfterCommit::default(),
        }
    }
}

impl Work<'_> {
    pub async fn record(&mut self, event: Event) -> Result<()> {
        self.record_all(vec![event]).await
    }

    /// In their order, with few statements.
    pub async fn record_all(&mut self, events: Vec<Event>) -> Result<()> {
        let events = events.into_iter().map(|event| event.unchained(&self.org, &self.actor, self.now)).collect();
        Ok(self.tx.append_events(&self.org.id, events).await?)
    }

    pub async fn vault(&self) -> Result<Arc<Vault>> {
        Ok(self.control.store.vault(&self.org.id).await?)
    }

    /// The vault, for a blob that cannot be read before the transaction. Others wait meanwhile, so a bucket that has
    /// fallen silent is not asked.
    pub async fn blobs(&self) -> Result<Arc<Vault>> {
        self.control.store.blobs().require_prompt()?;
        self.vault().await
    }

    pub fn sync_after_commit(&mut self, repo: &RepoId) {
        if !self.to_sync.contains(repo) {
            self.to_sync.push(repo.clone());
        }
    }

    pub async fn commit(self) -> Result<()> {
        let pools = self.pools_to_wake().await?;
        self.tx.commit().await?;
        pools.iter().for_each(|pool| self.control.store.offer_work(pool));
        self.after_commit.tell();
        for repo in &self.to_sync {
            self.control.sync_soon(repo);
        }
        Ok(())
    }
}

impl Event {
    /// `details` is a JSON object, and never holds a secret.
    pub fn new(kind: impl Into<String>, details: Value) -> Event {
        let details = match details {
            Value::Object(fields) => fields,
            other => Map::from_iter([("value".to_owned(), other)]),
        };
        Event {
            kind: kind.into(),
            details,
            workspace: None,
            run: None,
            address: None,
            resource_type: None,
            real_id: None,
        }
    }

    /// For what concerns an account: it is an event in each of the person's organizations, and in the
    /// installation's log if they administer that.
    pub async fn record_for_person(self, tx: &mut Tx<'_>, person: &str, actor: &str) -> Result<()> {
        let now = tx.began_at();
        let mut logs: Vec<OrgId> = tx.memberships(person).await?.into_iter().map(|member| member.org_id).collect();
        if tx.person(person).await?.is_some_and(|person| person.administers_installation) {
            logs.push(OrgId::installation());
        }
        for log in logs {
            let org = tx.get(&log).await?;
            let (workspace, event) = self.clone().unchained(&org, actor, now);
            tx.append_event(&org.id, workspace, event).await?;
        }
        Ok(())
    }

    fn unchained(self, org: &Org, actor: &str, at: DateTime<Utc>) -> (Option<WorkspaceId>, AuditEvent) {
        let (workspace_id, workspace) = self.workspace.unzip();
        let event = AuditEvent {
            format_version: audit_chain::FORMAT_VERSION,
            org: org.name.clone(),
            seq: 0,
            at,
            kind: self.kind,
            actor: actor.to_owned(),
            workspace,
            run: self.run,
            address: self.address,
            resource_type: self.resource_type,
            real_id: self.real_id,
            details: self.details,
            prev: String::new(),
            hash: String::new(),
        };
        (workspace_id, event)
    }

    pub fn in_workspace(self, workspace: &Workspace) -> Event {
        Event { workspace: Some((workspace.id.clone(), workspace.name.clone())), ..self }
    }

    pub fn of_run(self, workspace: &Workspace, run: &Run) -> Event {
        Event { run: Some(run.id.to_string()), ..self.in_workspace(workspace) }
    }

    pub fn about(self, address: Option<&str>) -> Event {
        Event { address: address.map(str::to_owned), ..self }
    }

    pub fn about_object(self, address: &str, resource_type: &str, real_id: Option<String>) -> Event {
        Event { resource_type: Some(resource_type.to_owned()), real_id, ..self.about(Some(address)) }
    }
}

impl<'a> Deref for Work<'a> {
    type Target = Tx<'a>;

    fn deref(&self) -> &Tx<'a> {
        &self.tx
    }
}

impl DerefMut for Work<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.tx
    }
}
