//! How long Interlock itself takes to get an engine going, and how much memory the idle server holds.
//!
//! The wrapper in front of the engine writes to a pipe as it starts, so one clock times both ends. Every figure
//! includes the start of the wrapper's shell.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use interlock_integration_tests::*;
use serde_json::json;

const WARM_UP_ROUNDS: usize = 2;
const DEFAULT_ROUNDS: usize = 40;

struct Round {
    /// To the first call of the engine, whatever its command.
    webhook_to_engine: Duration,
    webhook_to_plan: Duration,
    approval_to_apply: Duration,
}

/// The engine's command, and when it was called.
type Calls = Receiver<(String, Instant)>;

fn main() {
    let rounds = std::env::var("ROUNDS").map_or(DEFAULT_ROUNDS, |text| text.parse().expect("ROUNDS is a number"));
    assert!(rounds > 0, "ROUNDS is at least 1");
    println!("{}, {rounds} rounds after {WARM_UP_ROUNDS} to warm up", binary().display());
    for engine in ["tofu", "terraform"] {
        println!("\n{engine}");
        measure(engine, rounds);
    }
}

fn measure(engine: &str, rounds: usize) {
    let mut world = World::start();
    let fresh = resident_memory(&mut world.server);
    let calls = watch(&world.engines);
    world.deploy(&config(0), &format!("--engine {engine}"));

    let all: Vec<Round> = (1..=WARM_UP_ROUNDS + rounds).map(|number| round(&world, &calls, number)).collect();
    let timed = &all[WARM_UP_ROUNDS..];
    report("webhook to the engine's start", timed.iter().map(|round| round.webhook_to_engine));
    report("webhook to the start of plan", timed.iter().map(|round| round.webhook_to_plan));
    report("approval to the start of apply", timed.iter().map(|round| round.approval_to_apply));
    println!("  {:<32} {fresh}", "resident memory, fresh");
    println!("  {:<32} {}", "resident memory, after the runs", resident_memory(&mut world.server));
}

/// One merge that changes a resource in place, from its webhook to its apply.
fn round(world: &World, calls: &Calls, number: usize) -> Round {
    world.repo.write("main.tf", config(number)).commit(&format!("Release {number}"));
    calls.try_iter().for_each(drop);

    let sent = Instant::now();
    world.webhook.push();
    let (first_command, first_call) = calls.recv_timeout(DEADLINE).expect("the engine starts");
    let plan_call = if first_command == "plan" { first_call } else { next_call(calls, "plan") };
    let run = world.admin.settle(&world.admin.run_of("prod", &world.repo.head())).expect("awaiting_approval");

    let (path, approval) = (format!("runs/{}/approve", run.id()), json!({"digest": run.digest()}));
    let approved = Instant::now();
    world.admin.call("POST", &path, Some(&approval)).expect(200);
    let apply_call = next_call(calls, "apply");
    world.admin.settle(&run).expect("applied");

    Round {
        webhook_to_engine: first_call - sent,
        webhook_to_plan: plan_call - sent,
        approval_to_apply: apply_call - approved,
    }
}

fn config(release: usize) -> String {
    format!(
        r#"resource "random_pet" "name" {{}}
resource "terraform_data" "release" {{
  input = "${{random_pet.name.id}}-{release}"
}}
"#
    )
}

fn watch(engines: &Engines) -> Calls {
    let path = engines.calls_file();
    let _absent_unless_called = std::fs::remove_file(&path);
    let mut mkfifo = Command::new("mkfifo");
    mkfifo.arg(&path);
    Cli::new(mkfifo).text();
    // Opened for writing too, so that the pipe does not end with each wrapper.
    let pipe = File::options().read(true).write(true).open(path).expect("open the pipe");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| {
            let at = Instant::now();
            sender.send((line.rsplit(' ').next().unwrap_or_default().to_owned(), at))
        })
    });
    receiver
}

fn next_call(calls: &Calls, wanted: &str) -> Instant {
    let mut calls = std::iter::from_fn(|| calls.recv_timeout(DEADLINE).ok());
    calls.find(|(command, _)| command == wanted).unwrap_or_else(|| panic!("the engine never ran {wanted}")).1
}

fn report(name: &str, times: impl Iterator<Item = Duration>) {
    let mut times: Vec<Duration> = times.collect();
    times.sort();
    let percentile = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0;
    println!("  {name:<32} median {:.1} ms, p95 {:.1} ms", percentile(50), percentile(95));
}

fn resident_memory(server: &mut Server) -> String {
    let megabytes = |process: Process| process.resident_kib as f64 * 1024.0 / 1e6;
    let runner = megabytes(server.runner());
    format!("server {:.1} MB, its runner {runner:.1} MB", megabytes(server.process()))
}
