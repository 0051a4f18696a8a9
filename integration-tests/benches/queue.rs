//! Whose plan takes a free slot while one organization has hundreds queued, and how long a claim takes.
//!
//! A simulated runner claims jobs and fails them, so no engine runs and the figures are the server's own.

use std::time::{Duration, Instant};

use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;

const SLOTS: usize = 4;

fn main() {
    let (plans, rounds) = (setting("PLANS", 500), setting("ROUNDS", 40));
    println!("{}, {plans} plans of one organization queued, {SLOTS} slots, {rounds} rounds", binary().display());
    let world = World::with(ServerOptions::default().flag("--jobs", "0"));
    world.repo.write("main.tf", "").commit("Add the configuration");
    let (busy, other) = (&world.admin, tenant(&world, "other"));
    let runner = SimulatedRunner::shared(&world, "simulated", "namespaces");
    let timed_take = || {
        let asked = Instant::now();
        (runner.take(), asked.elapsed())
    };

    let alone: Vec<Duration> = (0..rounds)
        .map(|round| {
            queue_plan(busy, &format!("alone-{round}"));
            let (job, time) = timed_take();
            job.fail();
            time
        })
        .collect();

    (0..plans + SLOTS + rounds).for_each(|number| queue_plan(busy, &format!("busy-{number}")));
    let mut running: Vec<SimulatedJob> = (0..SLOTS).map(|_| runner.take()).collect();
    let (mut crowded, mut served_next) = (Vec::new(), 0);
    for round in 0..rounds {
        let workspace = format!("other-{round}");
        queue_plan(&other, &workspace);
        running.remove(0).fail();
        let (job, time) = timed_take();
        served_next += usize::from(job.workspace() == workspace);
        crowded.push(time);
        job.fail();
        running.push(runner.take());
    }

    println!("  the other organization's plan took the next free slot in {served_next} of {rounds} rounds");
    println!("  still queued: {}", busy.get("queue")["total_waiting"]);
    report("a claim, with 1 plan queued", alone);
    report(&format!("a claim, with {plans} plans queued"), crowded);
    assert_eq!(served_next, rounds, "a plan waited behind another organization's queue");
}

fn setting(name: &str, default: usize) -> usize {
    let given = std::env::var(name).ok().map(|text| text.parse::<std::num::NonZeroUsize>());
    given.map_or(default, |number| number.unwrap_or_else(|_| panic!("{name} is a number above 0")).get())
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let percentile = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0;
    println!("  {name:<36} median {:.1} ms, p95 {:.1} ms", percentile(50), percentile(95));
}
