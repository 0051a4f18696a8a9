//! While many drift checks are due, does a merge's plan take the next free slot?
//!
//! The engine is a stand-in whose plans are empty and take a fixed time. The order of starts comes from the server's log.

use std::time::Instant;

use chrono::{DateTime, Utc};
use interlock_integration_tests::*;
use serde_json::{Value, json};

const SLOTS: usize = 2;
const PLAN_SECONDS: &str = "1.5";
const MERGES: usize = 5;

fn main() {
    let checks = std::env::var("CHECKS").map_or(1000, |text| text.parse().expect("CHECKS is a number"));
    println!("{}, {checks} checks due, {SLOTS} slots, plans of {PLAN_SECONDS} s", binary().display());
    let mut world = World::with(ServerOptions::default().flag("--jobs", &SLOTS.to_string()));
    stand_in(&world.engines, "0");
    populate(&world, checks);
    stand_in(&world.engines, PLAN_SECONDS);

    // With the second cap, every check is in the queue, and only the dispatcher's order helps.
    for cap in [SLOTS, checks] {
        println!("\n--max-checks {cap}");
        make_all_due(&mut world, cap);
        let starts_before = starts(&world).len();
        wait_until("the checks to fill the slots", || starts(&world).len() >= starts_before + SLOTS);
        for round in 0..MERGES {
            merge(&world, &format!("{cap}-{round}"));
        }
        let asked = Instant::now();
        let statuses = world.admin.get("drift/status");
        let took = asked.elapsed();
        let unchecked = statuses.list().iter().filter(|status| status["outcome"].is_null()).count();
        println!("  {unchecked} workspaces still unchecked; the status of all took {} ms", took.as_millis());
    }
}

fn stand_in(engines: &Engines, plan_seconds: &str) {
    let record = json!({"backend": {"type": "http", "config": {}}});
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.11.5", "errored": false,
        "planned_values": {"root_module": {}}, "configuration": {"root_module": {}},
    });
    engines.before("init", &format!("mkdir -p .terraform; echo '{record}' > .terraform/terraform.tfstate; exit 0"));
    let save = r#"for word; do case "$word" in -out=*) echo plan > "${word#-out=}" ;; esac; done"#;
    engines.before("plan", &format!("sleep {plan_seconds}; {save}; exit 0"));
    engines.before("show", &format!("echo '{plan}'; exit 0"));
}

/// `prod` on the main branch, and the workspaces to check on another, each with an accepted run.
fn populate(world: &World, checks: usize) {
    world.repo.write("main.tf", "# Nothing yet.\n").commit("Add the configuration");
    world.repo.git("branch fleet");
    world.workspace("prod", "").expect("no_changes");
    for number in 0..checks {
        let name = format!("fleet-{number}");
        let new = json!({"name": name, "repo": "infra", "branch": "fleet", "labels": ["fleet"]});
        world.admin.call("POST", "workspaces", Some(&new)).expect(200);
        world.admin.wait_for_status(&world.admin.newest_run(&name), "no_changes");
    }
    world.admin.cli("drift schedule set --label fleet --cron").arg("0 3 29 2 *").json();
}

fn make_all_due(world: &mut World, cap: usize) {
    world.server.stop();
    world.server.tamper("UPDATE check_schedules SET since = '2020-01-01T00:00:00+00:00'").expect("move the schedule");
    world.server.set_flag("--max-checks", &cap.to_string());
    world.server.start_again();
}

fn merge(world: &World, release: &str) {
    world.repo.write("main.tf", format!("# Release {release}\n")).commit("Release");
    let run = world.admin.wait_for_status(&world.announce(), "no_changes");
    let queued_at = time(&run["created_at"]);
    let since: Vec<_> = starts(world).into_iter().filter(|(at, _)| *at > queued_at).collect();
    let ahead = since.iter().position(|(_, id)| id == run.id()).expect("the merge's plan started");
    let waited = (since[ahead].0 - queued_at).num_milliseconds();
    println!("  a merge waited {waited} ms for a slot, and {ahead} checks started before it");
    assert_eq!(ahead, 0, "a merge's plan must take the next free slot");
}

/// When each plan started, with its run, in order.
fn starts(world: &World) -> Vec<(DateTime<Utc>, String)> {
    let log = world.server.log();
    let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let starts = entries.filter(|entry| entry["message"] == "run changed status" && entry["to"] == "planning");
    starts.map(|entry| (time(&entry["timestamp"]), entry["run"].text().to_owned())).collect()
}

fn time(value: &Value) -> DateTime<Utc> {
    value.text().parse().expect("a time")
}
