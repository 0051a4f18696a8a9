//! Searches, reports, export and verification of a long audit log. `EVENTS` sets its length.

mod history;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use interlock_integration_tests::figures::{Row, setting};
use interlock_integration_tests::*;

const DEFAULT_EVENTS: usize = 1_000_000;
const ROUNDS: usize = 15;
const PAUSE: Duration = Duration::from_millis(50);
const SEARCHES: [&str; 14] = [
    "who-destroyed?pattern=*orders*",
    "who-destroyed?pattern=module.shop.aws_db_instance.orders",
    "who-destroyed?pattern=*nothing-like-it*",
    "who-destroyed?pattern=i-*0abc*",
    "who-destroyed?pattern=*",
    "events?pattern=*orders*",
    "events?kind=guard",
    "events?workspace=service-7&kind=run.signed",
    "events?person=author-7@example.com",
    "events?since=2043-01-01&until=2043-03-31",
    "resource?workspace=service-0&address=module.shop.aws_db_instance.orders",
    "overrides",
    "reports/changes?since=2043-01-01&until=2043-03-31",
    "reports/exceptions?since=2043-01-01&until=2043-12-31",
];

fn main() {
    let events = setting("EVENTS", DEFAULT_EVENTS);
    let mut world = World::with(ServerOptions::default().without_runner().flag("--checkpoint-interval", "1s"));
    let admin = world.admin.clone();
    let newest = admin.events("")[0].clone();
    world.server.stop();
    let started = Instant::now();
    let last = history::fill(&world.server, &newest, events);
    let filled = started.elapsed();
    world.server.start_again();
    // A checkpoint is stored once the index has caught up.
    while admin.get("audit/checkpoints")[0]["seq"] != last {
        std::thread::sleep(10 * PAUSE);
    }
    let indexed = started.elapsed() - filled;
    println!("{}, {last} events, written in {filled:.0?} and indexed in {indexed:.0?}", binary().display());

    println!("\nthrough the command line; resident memory is sampled every {PAUSE:?}");
    let (export, sink) = (world.root().join("audit.jsonl"), world.root().join("output"));
    let verify = format!("audit verify {} --key {}", export.display(), admin.cli("audit key").text());
    let server = world.server.process().pid;
    watch_command(&admin, "audit export", &export, server);
    for words in [&verify, "audit export --json", "audit report changes --csv"] {
        watch_command(&admin, words, &sink, server);
    }

    println!("\nthrough the API, {ROUNDS} rounds after one to warm up");
    for search in SEARCHES {
        time_search(&admin, search);
    }
}

fn time_search(admin: &Client, search: &str) {
    let path = format!("audit/{search}");
    let reply = admin.get(&path);
    let rows = reply.get("events").unwrap_or(&reply).list().len();
    let times = [(); ROUNDS].map(|()| {
        let started = Instant::now();
        assert_eq!(admin.call("GET", &path, None).status, 200);
        started.elapsed()
    });
    let row = Row::time(format!("`{search}`"), times).note(format!("{rows} rows"));
    if search.starts_with("who-destroyed") { row.under(50.0).report() } else { row.report() }
}

fn watch_command(admin: &Client, words: &str, output: &Path, server: u32) {
    let mut command = clean_command(binary(), &admin.home);
    command.args(words.split_whitespace()).env("INTERLOCK_URL", &admin.url).env("INTERLOCK_TOKEN", &admin.token);
    let started = Instant::now();
    let mut child = command.stdout(File::create(output).expect("create a file")).spawn().expect("start a command");
    let mut peaks = [0.0_f64; 2];
    while child.try_wait().expect("ask after a command").is_none() {
        for (peak, pid) in peaks.iter_mut().zip([child.id(), server]) {
            *peak = peak.max(resident_megabytes(pid));
        }
        std::thread::sleep(PAUSE);
    }
    assert!(child.wait().expect("wait for a command").success(), "`{words}` failed");
    let name = words.split(" /").next().unwrap_or(words);
    let took = started.elapsed();
    let lines = BufReader::new(File::open(output).expect("open a file")).lines().count();
    Row::new(format!("`{name}`"), took.as_secs_f64(), "s").note(format!("{lines} lines")).report();
    let row = Row::new(format!("`{name}`, peak memory"), peaks[0].max(peaks[1]), "MB");
    row.note(format!("command {:.0}, server {:.0}", peaks[0], peaks[1])).under(100.0).report();
}

/// 0 for a process that has just ended.
fn resident_megabytes(pid: u32) -> f64 {
    let output = Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output().expect("run ps");
    String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap_or(0.0) * 1024.0 / 1e6
}
