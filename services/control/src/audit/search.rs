//! Finding events.

use std::collections::BTreeSet;

use interlock_config::address::block_of;
use interlock_protocol::api::{AuditEvent, AuditQuery, DestroyedQuery, Destruction};
use interlock_protocol::audit_report::{self, Fates, Period};
use interlock_review::pattern_matches;
use interlock_store::{Db, Lane, Narrowing, OrgId, Sieve};

use crate::{Actor, Control, Error, Result, page_size};

pub(super) const DESTROYED: &str = "resource.destroyed";
const MAX_PATTERN_BYTES: usize = 1000;
/// How many events are read at a time.
const BATCH: std::ops::RangeInclusive<u64> = 50..=1000;

/// A stretch of one organization's log, as far as someone may see it.
pub(super) struct Log<'a> {
    pub db: Db<'a>,
    pub org: &'a OrgId,
    pub narrowing: Narrowing,
}

impl Control {
    pub async fn audit_events(&self, actor: &Actor, query: &AuditQuery) -> Result<Vec<AuditEvent>> {
        let log = self.log_asked_for(actor, given(&query.workspace)).await?;
        let mut log = log.during(period(&query.since, &query.until)?, query.before).await?;
        log.narrowing.run = given(&query.run).map(str::to_owned);
        log.narrowing.actor = given(&query.actor).map(str::to_owned);
        log.narrowing.kinds.extend(given(&query.kind).map(str::to_owned));

        let [any, address, of_type, real_id] =
            [&query.pattern, &query.address, &query.resource_type, &query.real_id].map(pattern);
        let (any, address, of_type, real_id) = (any?, address?, of_type?, real_id?);
        let aliases = log.names_of(given(&query.person)).await?;
        let is_the_person = |name: &str| aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name));
        let admits = |event: &AuditEvent| {
            (matches(any, event.object_names()) || matches_block(any, event.addresses()))
                && (matches(address, event.addresses()) || matches_block(address, event.addresses()))
                && matches(of_type, event.resource_type.as_deref())
                && matches(real_id, event.real_ids())
                && (aliases.is_empty() || event.people().any(is_the_person))
        };

        let leading = real_id.or(address).or(any).or(of_type);
        let fits_leading = |name: &str| matches(leading, [name]) || matches_block(leading, [name]);
        let lane = if given(&query.kind) == Some(DESTROYED) { Lane::DestroyedObjects } else { Lane::Objects };
        let sieve = match leading {
            _ if log.narrowing.run.is_some() => None,
            Some(pattern) => Some(Sieve { lane, pieces: pieces(pattern), is_wanted: &fits_leading }),
            None if aliases.is_empty() => None,
            None => Some(Sieve { lane: Lane::People, pieces: Vec::new(), is_wanted: &is_the_person }),
        };
        log.find(sieve.as_ref(), admits, page_size(query.limit)).await
    }

    pub async fn who_destroyed(&self, actor: &Actor, query: &DestroyedQuery) -> Result<Vec<Destruction>> {
        let DestroyedQuery { pattern, workspace, since, until, before, limit } = query.clone();
        let (pattern, kind) = (Some(pattern), Some(DESTROYED.to_owned()));
        let search = AuditQuery { pattern, kind, workspace, since, until, before, limit, ..AuditQuery::default() };
        let events = self.audit_events(actor, &search).await?;
        Ok(events.into_iter().map(audit_report::flattened).collect::<Result<_, _>>()?)
    }

    /// Refuses a misspelt workspace, whose answer would look like a clean record. Someone who sees only some
    /// workspaces is not told which others exist.
    pub(super) async fn log_asked_for<'a>(&'a self, actor: &'a Actor, workspace: Option<&str>) -> Result<Log<'a>> {
        let log = self.log(actor, workspace);
        if let Some(name) = workspace.filter(|_| log.narrowing.within.is_none())
            && !log.db.audit_knows_workspace(log.org, name).await?
        {
            return Err(Error::NotFound(audit_report::unknown_workspace(name)));
        }
        Ok(log)
    }

    pub(super) fn log<'a>(&'a self, actor: &'a Actor, workspace: Option<&str>) -> Log<'a> {
        let (within, workspace) = (actor.confined_to(), workspace.map(str::to_owned));
        Log {
            db: self.store.read(),
            org: &actor.org.id,
            narrowing: Narrowing { within, workspace, ..Narrowing::default() },
        }
    }
}

impl Log<'_> {
    pub async fn during(mut self, period: Period, before: Option<i64>) -> Result<Self> {
        if let Some(start) = period.start {
            self.narrowing.first = self.db.audit_seq_at(self.org, start).await?;
        }
        if let Some(end) = period.end {
            self.narrowing.before = Some(self.db.audit_seq_at(self.org, end).await?);
        }
        self.narrowing.before = self.narrowing.before.into_iter().chain(before).min();
        Ok(self)
    }

    pub fn of_kinds(mut self, kinds: &[&str]) -> Self {
        self.narrowing.kinds = kinds.iter().map(|kind| (*kind).to_owned()).collect();
        self
    }

    /// Newest first.
    pub async fn newest(&self, limit: u64) -> Result<Vec<AuditEvent>> {
        self.find(None, |_| true, limit).await
    }

    /// The newest events that `admits`. A sieve only spares reading the others.
    pub async fn find(
        &self,
        sieve: Option<&Sieve<'_>>,
        admits: impl Fn(&AuditEvent) -> bool,
        limit: u64,
    ) -> Result<Vec<AuditEvent>> {
        let (db, batch) = (&self.db, limit.clamp(*BATCH.start(), *BATCH.end()));
        let end = db.audit_head(self.org).await?.0 + 1;
        let (mut before, mut sifted) = (self.narrowing.before.map_or(end, |before| before.min(end)), Vec::new());
        let mut found = Vec::new();
        while before > self.narrowing.first.max(1) || !sifted.is_empty() {
            let bodies = match sieve {
                Some(sieve) => {
                    if sifted.is_empty() {
                        (sifted, before) =
                            db.audit_sift(self.org, sieve, self.narrowing.first, before, batch as usize).await?;
                    }
                    let seqs: Vec<i64> = sifted.drain(..sifted.len().min(batch as usize)).collect();
                    db.audit_among(self.org, &self.narrowing, &seqs).await?
                }
                None => {
                    db.audit_search(self.org, &Narrowing { before: Some(before), ..self.narrowing.clone() }, batch)
                        .await?
                }
            };
            let events: Vec<AuditEvent> =
                bodies.iter().map(|body| serde_json::from_str(body)).collect::<Result<_, _>>()?;
            if sieve.is_none() {
                // An edited body must not send the search in a circle.
                before = events.get(batch as usize - 1).map_or(0, |last| last.seq.min(before - 1));
            }
            found.extend(events.into_iter().filter(&admits));
            if found.len() as u64 >= limit {
                found.truncate(limit as usize);
                break;
            }
        }
        Ok(found)
    }

    /// What became of the runs of these events.
    pub async fn fates(&self, events: impl IntoIterator<Item = &AuditEvent>) -> Result<Fates> {
        let runs: BTreeSet<&str> = events.into_iter().filter_map(|event| event.run.as_deref()).collect();
        let (mut fates, kinds) = (Fates::default(), Fates::TOLD_BY.map(|(kind, _)| kind.to_owned()));
        for (kind, run) in self.db.audit_kinds_of_runs(self.org, &Vec::from_iter(runs), &kinds).await? {
            fates.see(&kind, &run);
        }
        Ok(fates)
    }

    /// A member's name also stands for their commit addresses.
    async fn names_of(&self, person: Option<&str>) -> Result<Vec<String>> {
        let Some(person) = person else { return Ok(Vec::new()) };
        let emails = self.db.member(self.org, person).await?.map(|member| member.emails.0).unwrap_or_default();
        Ok([vec![person.to_owned()], emails].concat())
    }
}

/// A form sends its empty fields too.
pub(super) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

pub(super) fn period(since: &Option<String>, until: &Option<String>) -> Result<Period> {
    Ok(Period::parse(since.as_deref(), until.as_deref())?)
}

pub(super) fn pattern(text: &Option<String>) -> Result<Option<&str>> {
    match given(text) {
        Some(pattern) if pattern.len() > MAX_PATTERN_BYTES => {
            Err(Error::Invalid(format!("A pattern has at most {MAX_PATTERN_BYTES} bytes. Shorten it with `*`.")))
        }
        pattern => Ok(pattern),
    }
}

/// Anything matches where there is no pattern.
pub(super) fn matches<'a>(pattern: Option<&str>, names: impl IntoIterator<Item = &'a str>) -> bool {
    pattern.is_none_or(|pattern| names.into_iter().any(|name| pattern_matches(pattern, name)))
}

/// A block's address stands for all of its instances.
fn matches_block<'a>(pattern: Option<&str>, addresses: impl IntoIterator<Item = &'a str>) -> bool {
    addresses.into_iter().any(|address| address.contains('[') && matches(pattern, [&*block_of(address)]))
}

/// The longest first, as it rules out the most. An instance's address may have a key before any dot.
fn pieces(pattern: &str) -> Vec<&str> {
    let mut pieces: Vec<&str> = pattern.split(['*', '?', '.']).filter(|piece| !piece.is_empty()).collect();
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    pieces
}
