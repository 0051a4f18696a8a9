//! The view of weakened guards.

use std::collections::HashSet;

use interlock_config::address::block_of;
use interlock_protocol::api::{AuditEvent, Weakening, WeakeningQuery};
use interlock_protocol::audit_report::weakenings;
use interlock_store::{Lane, Sieve};

use super::search::{DESTROYED, given, matches, pattern, period};
use crate::{Actor, Control, Result, page_size};

impl Control {
    /// A row depends on events before and after it, so each page replays all that concern guards.
    pub async fn weakened_guards(&self, actor: &Actor, query: &WeakeningQuery) -> Result<Vec<Weakening>> {
        let (period, pattern) = (period(&query.since, &query.until)?, pattern(&query.pattern)?);
        let log = self.log(actor, given(&query.workspace));
        let log = log.of_kinds(&["guard", "resource.moved", "resource.forgotten", "workspace.deleted"]);
        let mut events = log.newest(u64::MAX).await?;
        let guards = || events.iter().filter(|event| event.kind.starts_with("guard."));
        let fates = log.fates(guards()).await?;

        let places: HashSet<_> = guards().map(|event| (event.workspace.as_deref(), event.address.as_deref())).collect();
        let blocks: HashSet<&str> = places.iter().filter_map(|(_, block)| *block).collect();
        let is_wanted = |name: &str| blocks.contains(&*block_of(name));
        let sieve = Sieve { lane: Lane::DestroyedObjects, pieces: Vec::new(), is_wanted: &is_wanted };
        let mut log = log.of_kinds(&[DESTROYED]);
        log.narrowing.first = guards().next_back().map_or(i64::MAX, |oldest| oldest.seq);
        let was_guarded = |event: &AuditEvent| {
            event.addresses().any(|name| places.contains(&(event.workspace.as_deref(), Some(&*block_of(name)))))
        };
        let destructions = log.find(Some(&sieve), was_guarded, u64::MAX).await?;
        events.extend(destructions);
        events.sort_by_key(|event| event.seq);

        let fits = |row: &Weakening| {
            query.before.is_none_or(|before| row.seq < before)
                && query.status.is_none_or(|status| row.status == status)
                && period.contains(row.at)
                && matches(pattern, [row.address.as_str()])
        };
        let rows = weakenings(&events, &fates).into_iter().filter(fits);
        let mut rows: Vec<Weakening> = rows.take(page_size(query.limit) as usize).collect();
        for row in &mut rows {
            row.signed_by = self.signers(actor, row).await?;
        }
        Ok(rows)
    }

    async fn signers(&self, actor: &Actor, row: &Weakening) -> Result<Vec<String>> {
        let mut log = self.log(actor, Some(&row.workspace)).of_kinds(&["run.signed", "run.signature_withdrawn"]);
        (log.narrowing.address, log.narrowing.run) = (Some(row.address.clone()), Some(row.run.clone()));
        let mut signers = Vec::new();
        for event in
            log.find(None, |event| event.text("item_kind") == Some(&row.kind), u64::MAX).await?.into_iter().rev()
        {
            signers.retain(|signer| *signer != event.actor);
            signers.extend((event.kind == "run.signed").then_some(event.actor));
        }
        Ok(signers)
    }
}
