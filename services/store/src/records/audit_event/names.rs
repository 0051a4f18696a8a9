//! The index that finds audit events by a pattern.
//!
//! No B-tree helps with `*orders*`, and a scan of a million rows takes a second. So the names in each stretch of
//! [`PAGE_EVENTS`] events are packed into one text, a line for each event, and a search scans those texts in memory.
//! Pages are stored in the background. One that is missing is made from the events when it is needed, so a search never
//! depends on the index being up to date.

use interlock_protocol::api::AuditEvent;
use interlock_protocol::audit_report::exception;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use super::search::Narrowing;
use crate::{Db, OrgId, Result, Store};

const PAGE_EVENTS: i64 = 1024;
const PAGES_PER_READ: u64 = 32;
const BETWEEN_NAMES: char = '\t';

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_names")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub lane: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub page: i64,
    /// For each event that has names, newest first: its number and its names, with tabs between them.
    pub names: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

/// Which names of which events. Each lane has pages of its own, so that a search reads only what can match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Objects,
    DestroyedObjects,
    People,
    Exceptions,
}

/// Lets through at least the events that have a wanted name. The caller judges each event itself.
pub struct Sieve<'a> {
    pub lane: Lane,
    /// Pieces of text that every wanted name holds.
    pub pieces: Vec<&'a str>,
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Lane {
    const ALL: [Lane; 4] = [Lane::Objects, Lane::DestroyedObjects, Lane::People, Lane::Exceptions];

    /// When the names of a lane change, a new version here has its pages made again.
    fn key(self) -> &'static str {
        match self {
            Lane::Objects => "objects/1",
            Lane::DestroyedObjects => "destroyed/1",
            Lane::People => "people/1",
            Lane::Exceptions => "exceptions/2",
        }
    }

    fn only_kind(self) -> Option<&'static str> {
        (self == Lane::DestroyedObjects).then_some("resource.destroyed")
    }

    pub fn names(self, event: &AuditEvent) -> Vec<&str> {
        let mut names: Vec<&str> = match self {
            _ if self.only_kind().is_some_and(|kind| kind != event.kind) => Vec::new(),
            Lane::Objects | Lane::DestroyedObjects => event.object_names().collect(),
            Lane::People => event.people().collect(),
            Lane::Exceptions => exception(event).map(|exception| exception.kind.into()).into_iter().collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
    }

    /// `events` are newest first.
    fn pack(self, events: &[AuditEvent]) -> String {
        let mut page = String::new();
        for event in events {
            let names = self.names(event);
            if !names.is_empty() {
                page += &event.seq.to_string();
                for name in names {
                    page.push(BETWEEN_NAMES);
                    page += &name.replace([BETWEEN_NAMES, '\n', '\0'], " ");
                }
                page.push('\n');
            }
        }
        page
    }
}

impl Sieve<'_> {
    fn sift(&self, page: &str, found: &mut Vec<i64>) {
        let may_match = |text: &str| self.pieces.iter().all(|piece| text.contains(piece));
        if may_match(page) {
            for line in page.split('\n').filter(|line| may_match(line)) {
                let mut fields = line.split(BETWEEN_NAMES);
                let seq = fields.next().and_then(|seq| seq.parse::<i64>().ok());
                found.extend(seq.filter(|_| fields.any(self.is_wanted)));
            }
        }
    }
}

impl Db<'_> {
    /// Goes back through the log from `before`, and stops soon after it has found `enough` events, or at `first`.
    /// Returns their numbers, newest first, and where to go on.
    pub async fn audit_sift(
        &self,
        org: &OrgId,
        sieve: &Sieve<'_>,
        first: i64,
        mut before: i64,
        enough: usize,
    ) -> Result<(Vec<i64>, i64)> {
        let (mut found, wanted) = (Vec::new(), first.max(1)..before);
        while before > wanted.start && found.len() < enough {
            for (number, page) in self.pages_down_from(org, sieve.lane, page_of(before - 1)).await? {
                sieve.sift(&page, &mut found);
                before = first_of(number);
                if before <= wanted.start || found.len() >= enough {
                    break;
                }
            }
        }
        found.retain(|seq| wanted.contains(seq));
        Ok((found, before))
    }

    /// At least that page, and perhaps the ones right before it.
    async fn pages_down_from(&self, org: &OrgId, lane: Lane, newest: i64) -> Result<Vec<(i64, String)>> {
        let oldest = newest - PAGES_PER_READ as i64 + 1;
        if self.pages_stored(org, lane).await? > newest {
            let pages =
                pages(org, lane).filter(Column::Page.between(oldest, newest)).columns([Column::Page, Column::Names]);
            let stored: Vec<(i64, String)> = pages.into_tuple().all(&self.connection).await?;
            if !stored.is_empty() {
                return Ok(stored);
            }
        }
        Ok(vec![(newest, lane.pack(&self.events_of_page(org, newest, lane.only_kind()).await?))])
    }

    async fn pages_stored(&self, org: &OrgId, lane: Lane) -> Result<i64> {
        let newest = pages(org, lane).column(Column::Page).into_tuple::<i64>().one(&self.connection).await?;
        Ok(newest.map_or(0, |page| page + 1))
    }

    /// An event that was damaged must not keep the others from being found.
    async fn events_of_page(&self, org: &OrgId, page: i64, kind: Option<&str>) -> Result<Vec<AuditEvent>> {
        let kinds = kind.into_iter().map(str::to_owned).collect();
        let narrowing =
            Narrowing { kinds, first: first_of(page), before: Some(first_of(page + 1)), ..Narrowing::default() };
        let bodies = self.audit_search(org, &narrowing, PAGE_EVENTS as u64).await?;
        Ok(bodies.iter().filter_map(|body| serde_json::from_str(body).ok()).collect())
    }
}

impl Store {
    /// Stores the pages that are full by the time of event `head`.
    pub async fn index_audit_names(&self, org: &OrgId, head: i64) -> Result<()> {
        if head < PAGE_EVENTS {
            return Ok(());
        }
        let db = self.read();
        let mut stored = Vec::new();
        for lane in Lane::ALL {
            stored.push((lane, db.pages_stored(org, lane).await?));
        }
        for page in stored.iter().map(|(_, count)| *count).min().unwrap_or(0)..head / PAGE_EVENTS {
            let events = db.events_of_page(org, page, None).await?;
            let lacking = stored.iter().filter(|(_, count)| *count <= page).map(|(lane, _)| lane);
            let records: Vec<Model> = lacking
                .map(|lane| Model { org_id: org.clone(), lane: lane.key().to_owned(), page, names: lane.pack(&events) })
                .collect();
            let mut tx = self.begin_in(org).await?;
            for record in &records {
                // Another server may have been quicker.
                tx.delete(record).await?;
                tx.insert(record).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

fn pages(org: &OrgId, lane: Lane) -> Select<Entity> {
    let of_lane = Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Lane.eq(lane.key()));
    of_lane.order_by_desc(Column::Page).select_only()
}

fn page_of(seq: i64) -> i64 {
    (seq - 1) / PAGE_EVENTS
}

fn first_of(page: i64) -> i64 {
    page * PAGE_EVENTS + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_search_finds_the_same_with_or_without_stored_pages() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open(&crate::Location::in_directory(directory.path(), None)).await.unwrap();
        let (org, head) = (store.new_org("acme").unwrap(), 2 * PAGE_EVENTS + 2);
        let wanted = [head, head - 1, head - 2, PAGE_EVENTS + 1, PAGE_EVENTS, 1];
        let mut tx = store.begin().await.unwrap();
        tx.insert(&org).await.unwrap();
        for seq in 1..=head {
            let event = serde_json::json!({
                "format_version": 1, "org": "acme", "seq": 0, "at": "2030-01-01T00:00:00Z", "kind": "resource.destroyed",
                "actor": "ann", "address": if wanted.contains(&seq) { "db.orders" } else { "db.orders2" },
                "real_id": "a\tb\n7\tdb.orders", "details": {}, "prev": "", "hash": "",
            });
            tx.append_event(&org.id, None, serde_json::from_value(event).unwrap()).await.unwrap();
        }
        tx.commit().await.unwrap();

        let sieve =
            Sieve { lane: Lane::DestroyedObjects, pieces: vec!["orders"], is_wanted: &|name| name == "db.orders" };
        for indexed in [0, PAGE_EVENTS, head] {
            store.index_audit_names(&org.id, indexed).await.unwrap();
            assert_eq!(store.read().pages_stored(&org.id, sieve.lane).await.unwrap(), indexed / PAGE_EVENTS);
            let sift = async |first, before, enough| {
                store.read().audit_sift(&org.id, &sieve, first, before, enough).await.unwrap()
            };
            assert_eq!(sift(0, head + 1, 99).await, (wanted.to_vec(), 1));
            assert_eq!(sift(2, head, 99).await.0, wanted[1..5]);
            assert_eq!(sift(0, head + 1, 3).await, (wanted[..4].to_vec(), PAGE_EVENTS + 1));
        }
    }
}
