//! `kill -9` of the server in each status of a run. A restart loses nothing and applies nothing twice.

use interlock_integration_tests::*;
use serde_json::Value;

/// A workspace with `orders` at v1, and a commit that replaces it but is not announced yet.
fn before_a_replacement() -> (World, Gate) {
    let world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *orders");
    let gate = world.outside.gate("apply");
    world.repo.write("main.tf", world.outside.gated("orders", "v2", &gate)).commit("Replace orders");
    (world, gate)
}

/// Kills the server while the run has `status`, does `meanwhile`, and starts it again with a runner.
#[track_caller]
fn crash(world: &mut World, run: &Run, status: &str, meanwhile: impl FnOnce(&mut World)) {
    let admin = world.admin.clone();
    let before = admin.show(run).expect(status);
    let (versions, events) = (admin.json("state versions prod"), admin.events(""));

    world.server.kill();
    meanwhile(world);
    world.server.set_flag("--jobs", "4");
    world.server.start_again();

    let after = admin.show(run);
    if before["digest"].is_string() {
        for field in ["digest", "review", "items", "approved_by"] {
            assert_eq!(after[field], before[field], "{field}");
        }
    }
    assert!(admin.json("state versions prod").each("id").ends_with(&versions.each("id")));
    assert!(admin.events("").list().ends_with(events.list()));
}

#[track_caller]
fn assert_applied_once(world: &World, run: &Run) {
    let admin = &world.admin;
    admin.settle(run).expect("applied");
    assert_eq!(world.outside.ledger(), ["create orders v1", "destroy orders v1", "create orders v2"]);
    assert_eq!((world.engines.count("apply"), admin.runs("prod").len()), (2, 2));
    let once = ["run.queued", "run.planned", "run.signed", "run.approved", "run.apply_started", "run.applied"];
    for kind in once.into_iter().chain(["resource.destroyed", "resource.created"]) {
        assert_eq!(admin.count_events(run, kind), 1, "{kind}");
    }
    let state = admin.state("prod");
    assert_eq!(state["resources"][0]["instances"][0]["attributes"]["triggers_replace"]["value"], "v2");
    assert_eq!(admin.workspace("prod")["held"], Value::Null);
    admin.verified_audit();
}

#[test]
fn killed_while_queued() {
    let (mut world, gate) = before_a_replacement();
    gate.open();
    world.server.restart_without_runner();
    let run = world.announce();

    crash(&mut world, &run, "queued", |_| ());

    world.admin.release(&world.admin.settle(&run));
    assert_applied_once(&world, &run);
}

#[test]
fn killed_while_planning() {
    let (mut world, gate) = before_a_replacement();
    gate.open();
    let planning = world.outside.gate("plan");
    world.engines.before("plan", &planning.command());
    let run = world.announce();
    planning.wait_for_arrival();

    crash(&mut world, &run, "planning", |_| planning.open());

    world.admin.release(&world.admin.settle(&run));
    assert_applied_once(&world, &run);
}

#[test]
fn killed_while_awaiting_approval() {
    let (mut world, gate) = before_a_replacement();
    gate.open();
    let run = world.admin.settle(&world.announce());
    world.admin.sign_off(&run).json();

    crash(&mut world, &run, "awaiting_approval", |_| ());

    world.admin.approval(&run).json();
    assert_applied_once(&world, &run);
}

#[test]
fn killed_while_approved() {
    let (mut world, gate) = before_a_replacement();
    gate.open();
    let run = world.admin.settle(&world.announce());
    world.server.restart_without_runner();
    world.admin.release(&run);

    crash(&mut world, &run, "approved", |_| ());

    assert_applied_once(&world, &run);
}

#[test]
fn killed_while_applying_and_back_before_the_apply_ends() {
    let (mut world, gate) = before_a_replacement();
    let run = world.admin.settle(&world.announce());
    world.admin.release(&run);
    gate.wait_for_arrival();
    let first_runner = world.server.runner();

    crash(&mut world, &run, "applying", |_| ());
    gate.open();

    assert_applied_once(&world, &run);
    first_runner.wait_until_gone();
}

#[test]
fn f11_killed_while_applying_and_the_apply_ends_without_it() {
    let (mut world, gate) = before_a_replacement();
    let run = world.admin.settle(&world.announce());
    world.admin.release(&run);
    gate.wait_for_arrival();

    crash(&mut world, &run, "applying", |world| {
        let engine = world.server.engine();
        gate.open();
        engine.wait_until_gone();
    });

    assert_applied_once(&world, &run);
    assert_says(&world.admin.log(&run), &["Apply complete"]);
}

#[test]
fn killed_after_the_run_has_ended() {
    let (mut world, gate) = before_a_replacement();
    gate.open();
    let run = world.admin.apply(&world.admin.settle(&world.announce()));
    let log = world.admin.log(&run);

    crash(&mut world, &run, "applied", |_| ());

    assert_applied_once(&world, &run);
    assert_eq!(world.admin.log(&run), log);
}

#[test]
fn p7_killed_with_its_runner_and_engine_as_in_a_power_cut() {
    let (mut world, gate) = before_a_replacement();
    let run = world.admin.settle(&world.announce());
    world.admin.release(&run);
    gate.wait_for_arrival();

    world.server.set_flag("--lease-timeout", "3s");
    crash(&mut world, &run, "applying", |world| {
        let survivors = world.server.processes();
        for signal in [Signal::STOP, Signal::KILL] {
            survivors.iter().for_each(|process| process.signal(signal));
        }
    });

    world.admin.wait_for_status(&run, "interrupted");
    assert_says(world.admin.workspace("prod")["held"].text(), &["force-unlock"]);
    assert_eq!(world.outside.ledger(), ["create orders v1", "destroy orders v1", "create orders v2"]);
    assert_eq!(world.engines.count("apply"), 2);
}
