//! Reading the audit log. Events are written by `Work::record`, in the transaction of their decision.

use chrono::Utc;
use futures_util::{Stream, stream};
use interlock_protocol::api::{AuditEvent, AuditKey, AuditQuery, DestroyedQuery, Destruction};
use interlock_protocol::audit_chain;
use interlock_review::pattern_matches;
use interlock_rules::access::Permission;
use serde_json::Value;

use crate::{Actor, Control, Error, Result, page_size};

const EXPORT_BATCH: i64 = 1000;
const MAX_PATTERN_BYTES: usize = 1000;

impl Control {
    pub async fn audit_events(&self, actor: &Actor, query: &AuditQuery) -> Result<Vec<AuditEvent>> {
        let (db, limit) = (self.store.read(), page_size(query.limit));
        let mut search = without_blanks(query);
        if search.pattern.as_ref().is_some_and(|pattern| pattern.len() > MAX_PATTERN_BYTES) {
            return Err(Error::Invalid(format!(
                "A pattern has at most {MAX_PATTERN_BYTES} bytes. Shorten it with `*`."
            )));
        }
        let mut events = Vec::new();
        loop {
            let rows = db.audit_search(&actor.org.id, actor.confined_to(), &search, limit).await?;
            for row in &rows {
                let names = [&row.address, &row.resource_type, &row.real_id, &row.arn];
                let matches = |pattern: &String| names.into_iter().flatten().any(|name| pattern_matches(pattern, name));
                if search.pattern.as_ref().is_none_or(matches) && (events.len() as u64) < limit {
                    events.push(serde_json::from_str(&row.body)?);
                }
            }
            if (rows.len() as u64) < limit || events.len() as u64 == limit {
                return Ok(events);
            }
            search.before = rows.last().map(|row| row.seq);
        }
    }

    pub async fn who_destroyed(&self, actor: &Actor, query: &DestroyedQuery) -> Result<Vec<Destruction>> {
        let search = AuditQuery {
            pattern: Some(query.pattern.clone()),
            kind: Some("resource.destroyed".to_owned()),
            before: query.before,
            limit: query.limit,
            ..AuditQuery::default()
        };
        self.audit_events(actor, &search).await?.into_iter().map(destruction).collect()
    }

    pub async fn audit_key(&self, actor: &Actor) -> Result<AuditKey> {
        actor.require(Permission::Read)?;
        Ok(AuditKey { key: audit_chain::public_key(&self.store.vault(&actor.org.id).await?.audit_key()) })
    }

    /// Every event so far as JSON Lines, then a signed checkpoint.
    pub async fn audit_export(&self, actor: &Actor) -> Result<impl Stream<Item = Result<String>> + use<>> {
        actor.require(Permission::Read)?;
        let (store, org) = (self.store.clone(), actor.org.id.clone());
        let (last, head) = store.read().audit_head(&org).await?;
        let key = store.vault(&org).await?.audit_key();
        let checkpoint = serde_json::to_string(&audit_chain::checkpoint(&key, actor.org(), last, &head, Utc::now())?)?;
        Ok(stream::try_unfold(1, move |first| {
            let (store, org, checkpoint) = (store.clone(), org.clone(), checkpoint.clone());
            async move {
                if first > last {
                    return Ok(None);
                }
                let end = last.min(first + EXPORT_BATCH - 1);
                let bodies = store.read().audit_range(&org, first, end).await?.into_iter().map(|row| row.body);
                let lines = bodies.chain((end == last).then_some(checkpoint)).map(|line| line + "\n");
                Ok(Some((lines.collect(), end + 1)))
            }
        }))
    }
}

/// A form sends its empty fields too.
fn without_blanks(query: &AuditQuery) -> AuditQuery {
    let given =
        |text: &Option<String>| text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
    AuditQuery {
        pattern: given(&query.pattern),
        workspace: given(&query.workspace),
        run: given(&query.run),
        kind: given(&query.kind),
        actor: given(&query.actor),
        ..*query
    }
}

/// A destruction is its event with the details lifted to the top, so the answer is exactly what the chain holds.
fn destruction(event: AuditEvent) -> Result<Destruction> {
    let mut fields = event.details.clone();
    if let Value::Object(top) = serde_json::to_value(event)? {
        fields.extend(top);
    }
    Ok(serde_json::from_value(fields.into())?)
}
