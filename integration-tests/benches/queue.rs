//! Whose plan takes a free slot while one organization has hundreds queued, and how long a claim takes.
//!
//! A simulated runner claims jobs and fails them, so no engine runs and the figures are the server's own.

use std::time::{Duration, Instant};

use interlock_integration_tests::figures::{Row, setting};
use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;

const SLOTS: usize = 4;

fn main() {
    let (plans, rounds) = (setting("PLANS", 500), setting("ROUNDS", 40));
    println!("{}, {plans} plans of one organization queued, {SLOTS} slots, {rounds} rounds", binary().display());
    let world = World::without_runner();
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

    let work = format!("Rounds in which another organization's plan took the next slot, with {plans} queued");
    Row::new(work, served_next as f64, "").at_least(rounds as f64).report();
    Row::time("A claim, with 1 plan queued", alone).report();
    let waiting = busy.get("queue")["total_waiting"].clone();
    Row::time(format!("A claim, with {waiting} plans queued"), crowded).report();
    assert_eq!(served_next, rounds, "a plan waited behind another organization's queue");
}
