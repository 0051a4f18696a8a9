//! What a load cost, by PostgreSQL's own counters and by `/proc`.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use chrono::DateTime;

use super::fleet::Tally;
use super::installation::Installation;
use crate::figures::{Row, percentile};
use crate::{Process, binary};

const STATEMENTS: &str = "meter.pg_stat_statements";
const WAL: &str = "SELECT pg_current_wal_lsn() - '0/0'::pg_lsn";
const SIZE: &str = "SELECT pg_database_size(current_database())";
/// `/proc` counts in hundredths of a second on every architecture.
const MILLIS_A_TICK: f64 = 10.0;
const BLOBS_WEIGHED: usize = 100;

/// Of one run.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub runs_a_second: f64,
    pub statements: f64,
    pub searches: f64,
    /// That the statements read, in or out of the cache.
    pub pages: f64,
}

pub(super) struct Reading {
    blobs: HashSet<String>,
    wal: f64,
    size: f64,
    processor: BTreeMap<&'static str, f64>,
    at: Instant,
}

impl Reading {
    pub fn start(installation: &Installation) -> Reading {
        let blobs = installation.world.server.blobs().list().into_iter().collect();
        let (wal, size) = (installation.number(WAL), installation.number(SIZE));
        installation.sql(&format!("SELECT {STATEMENTS}_reset()"));
        Reading { blobs, wal, size, processor: processor_millis(), at: Instant::now() }
    }

    pub fn report(self, installation: &Installation, tally: &Tally, listed: usize) -> Cost {
        let (seconds, runs) = (self.at.elapsed().as_secs_f64(), tally.applied as f64);
        let processor = self.processor_since(runs);
        let sum = |what: &str, rows: &str| {
            installation.number(&format!("SELECT SUM({what}) FROM {STATEMENTS} WHERE {rows}")) / runs
        };
        let cost = Cost {
            runs_a_second: runs / seconds,
            statements: sum("calls", "TRUE"),
            searches: sum("calls", "query LIKE 'WITH RECURSIVE lanes%'"),
            pages: sum("shared_blks_hit + shared_blks_read", "TRUE"),
        };
        println!(
            "  {:.1} runs a second: {runs} in {seconds:.1} s, {} calls answered with 503",
            cost.runs_a_second, tally.unavailable
        );
        println!("  processor time a run, in ms: {processor}");
        println!(
            "  a run: {:.1} calls, {:.1} searches, {:.1} transactions, {:.0} statements, {:.0} pages, {:.0} ms waiting for locks",
            tally.calls as f64 / runs,
            cost.searches,
            sum("calls", "query = 'COMMIT'"),
            cost.statements,
            cost.pages,
            sum("total_exec_time", "query LIKE 'SELECT pg_advisory%'"),
        );
        list_statements(installation, runs, listed);

        let blobs = installation.world.server.blobs();
        let mut new: Vec<String> = blobs.list().into_iter().filter(|name| !self.blobs.contains(name)).collect();
        fastrand::shuffle(&mut new);
        let weights: Vec<usize> = new.iter().take(BLOBS_WEIGHED).map(|name| blobs.read(name).len()).collect();
        let kilobytes = |bytes: f64| bytes / 1000.0 / runs;
        println!(
            "  a run stores {:.0} kB of rows and indexes, {:.0} kB of write-ahead log, and {:.1} blobs of about {:.0} kB in all",
            kilobytes(installation.number(SIZE) - self.size),
            kilobytes(installation.number(WAL) - self.wal),
            new.len() as f64 / runs,
            kilobytes((weights.iter().sum::<usize>() * new.len()) as f64 / weights.len() as f64),
        );
        cost
    }

    pub fn report_idle(self, installation: &Installation, listed: usize) {
        let seconds = self.at.elapsed().as_secs_f64();
        println!("  processor time a second, in ms: {}", self.processor_since(seconds));
        let statements = installation.number(&format!("SELECT SUM(calls) FROM {STATEMENTS}"));
        println!("  {:.0} statements a second", statements / seconds);
        list_statements(installation, seconds, listed);
    }

    fn processor_since(&self, per: f64) -> String {
        let spent = |(part, millis): (&str, f64)| {
            format!("{part} {:.1}", (millis - self.processor.get(part).unwrap_or(&0.0)) / per)
        };
        processor_millis().into_iter().map(spent).collect::<Vec<_>>().join(", ")
    }
}

/// From the start of the transaction that queued or approved a run, until a runner has its job.
pub(super) fn report_dispatch(installation: &Installation, tally: &Tally, history: &str) {
    for (phase, since, what) in [("plan", "created_at", "a plan"), ("apply", "approved_at", "an apply and its fetch")] {
        let runs = tally.received.keys().filter(|(_, own)| own == phase).map(|(run, _)| format!("'{run}'"));
        let runs = runs.collect::<Vec<_>>().join(", ");
        let sql = format!(
            "SELECT id || ' ' || (EXTRACT(EPOCH FROM {since}) * 1000000)::BIGINT FROM runs WHERE id IN ({runs})"
        );
        let wait = |row: &String| {
            let (run, micros) = row.split_once(' ')?;
            let received = tally.received.get(&(run.to_owned(), phase.to_owned()))?;
            Some((*received - DateTime::from_timestamp_micros(micros.parse().ok()?)?).num_milliseconds())
        };
        let rows = installation.world.server.query(&sql);
        let waits: Vec<f64> = rows.iter().map(|row| wait(row).expect("a time") as f64).collect();
        let [median, p99] = [50, 99].map(|percent| percentile(waits.iter().copied(), percent));
        let row = Row::new(format!("Dispatch of {what}{history}"), p99, "ms");
        row.note(format!("p99 of {}; median {median} ms", waits.len())).under(100.0).report();
    }
}

fn list_statements(installation: &Installation, per: f64, listed: usize) {
    // The columns of a whole record tell nothing.
    let sql = format!(
        r#"SELECT format('%7s calls %7s ms %7s ms planning %8s pages  %s', round((calls / {per:.3})::NUMERIC, 2),
            round((total_exec_time / {per:.3})::NUMERIC, 2), round((total_plan_time / {per:.3})::NUMERIC, 2),
            round(((shared_blks_hit + shared_blks_read) / {per:.3})::NUMERIC, 1),
            left(regexp_replace(regexp_replace(query, '^SELECT "[^()]* FROM "', '"'), '\s+', ' ', 'g'), 150))
        FROM {STATEMENTS} WHERE query NOT LIKE '%meter.%' ORDER BY total_exec_time + total_plan_time + calls * 0.05 DESC LIMIT {listed}"#
    );
    installation.world.server.query(&sql).iter().for_each(|line| println!("    {line}"));
}

/// Of this process and of those below it, with their children that have ended.
fn processor_millis() -> BTreeMap<&'static str, f64> {
    let (mut others, server) = (Process::all(), binary().display().to_string());
    let (mut parents, mut millis) = (vec![std::process::id()], BTreeMap::new());
    millis.insert("simulation", ticks(std::process::id(), 2) * MILLIS_A_TICK);
    let parts =
        [(server.as_str(), "servers"), ("postgres", "PostgreSQL"), ("weed", "SeaweedFS"), ("redis-server", "Redis")];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            if let Some((_, part)) = parts.iter().find(|(program, _)| child.arguments.starts_with(program)) {
                *millis.entry(*part).or_default() += ticks(child.pid, 4) * MILLIS_A_TICK;
            }
            parents.push(child.pid);
        }
    }
    millis
}

/// The sum of the first `fields` of a process's times.
fn ticks(pid: u32, fields: usize) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let times = status.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(fields);
    times.filter_map(|ticks| ticks.parse::<f64>().ok()).sum()
}
