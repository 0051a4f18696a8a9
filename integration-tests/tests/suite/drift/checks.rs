//! Drift checks, their outcomes and their schedules.

mod mock;
mod outcomes;
mod schedules;

use interlock_integration_tests::*;
use serde_json::Value;

/// `local_file.NAME`, which is a file outside.
fn file(world: &World, name: &str, content: &str) -> String {
    let path = world.outside.path(name);
    format!("resource \"local_file\" \"{name}\" {{\n  filename = {path:?}\n  content  = \"{content}\"\n}}\n")
}

fn start_check(client: &Client, workspace: &str) -> Run {
    Run(client.json(format!("drift check {workspace}")))
}

fn check(world: &World) -> Run {
    world.admin.settle(&start_check(&world.admin, "prod"))
}

fn status(world: &World) -> Value {
    world.admin.json("drift status prod")
}

/// Asserts that the run is the workspace's last check, and could not check.
#[track_caller]
fn assert_could_not_check(world: &World, run: &Run, cause: &str) {
    let last = &status(world)["last_check"];
    let said = [&last["run"], &last["outcome"], &last["cause"]];
    assert_eq!(said, [run.id(), "could_not_check", cause], "{}", run.error());
    assert!(run.error().starts_with("Could not check."), "{}", run.error());
}

#[test]
fn p2_a_check_plans_the_accepted_commit_beside_the_open_run_and_changes_nothing() {
    let world = World::start();
    let admin = &world.admin;
    let first = world.plan_first(&file(&world, "motd", "one"), "");
    assert_says(&admin.refused("drift check prod"), &["Apply its branch first"]);
    admin.apply(&first);
    admin.set_variable("prod READER --env --phase plan", "reads");
    admin.set_variable("prod WRITER --env --phase apply", "writes");
    let waiting = world.merge(&file(&world, "motd", "two")).expect("awaiting_approval");
    let seen = || ["workspaces/prod", "inbox"].map(|path| admin.get(path));
    let (before, versions) = (seen(), admin.json("state versions prod"));

    world.engines.before("plan", r#"[ "$READER/$WRITER" = reads/ ] || exit 1"#);
    let clean = check(&world).expect("planned");
    assert_eq!((&clean["kind"], &clean["commit"]), (&"drift".into(), &first["commit"]));
    assert_eq!((clean.lines().len(), &status(&world)["outcome"]), (0, &"in_sync".into()));

    std::fs::remove_file(world.outside.path("motd")).unwrap();
    let again = Run(admin.json(format!("run plan-again {}", clean.id())));
    let found = admin.settle(&again).expect("planned");
    assert_eq!(found["review"]["drift"].find("address", "local_file.motd")["kind"], "deleted");
    assert_eq!((found.pending().len(), &status(&world)["outcome"]), (0, &"drifted".into()));
    assert_says(&admin.approval(&found).refused(), &["planned"]);

    assert_eq!((seen(), admin.json("state versions prod")), (before, versions));
    assert_eq!(admin.json(format!("commit show {}", first["commit"].text()))["runs"].list().len(), 1);
    assert_eq!(admin.events(format!("run={}&kind=drift.checked", found.id()))[0]["details"]["outcome"], "drifted");
    assert_eq!(world.outside.read("motd"), "");
    admin.apply(&waiting);
    assert_eq!(status(&world)["applied_since"], true);
}

#[test]
fn p5_a_check_of_an_external_state_keeps_no_version_and_notices_its_loss() {
    let world = World::start();
    let state = world.outside.path("own.tfstate");
    let backend = format!("terraform {{\n  backend \"local\" {{ path = {state:?} }}\n}}\n");
    world.deploy(&(backend + &file(&world, "motd", "one")), "--engine terraform");
    let seen = || [world.admin.workspace("prod"), world.admin.json("state versions prod")];
    let before = seen();

    let mut newer: Value = serde_json::from_str(&world.outside.read("own.tfstate")).unwrap();
    newer["serial"] = 40.into();
    std::fs::write(&state, newer.to_string()).unwrap();
    check(&world).expect("planned");
    assert_eq!(status(&world)["outcome"], "in_sync");
    assert_eq!(world.outside.read("own.tfstate"), newer.to_string());

    std::fs::remove_file(&state).unwrap();
    assert_could_not_check(&world, &check(&world).expect("failed"), "state_lost");
    assert_eq!(seen(), before);
}
