//! The kinds of run, and the ways in which one ends.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn a_run_ends_rejected_cancelled_applied_or_without_changes_and_stays_so() {
    let world = World::start();
    let admin = &world.admin;
    let rejected = world.plan_first(&world.outside.resource("orders", "v1"), "");
    assert_says(&admin.cli("workspace show prod").text(), &["Workspace prod: run under way"]);
    admin.cli(format!("run reject {}", rejected.id())).reason("Not on a Friday").json();
    assert_says(&admin.cli("workspace show prod").text(), &["Workspace prod: behind"]);
    assert_says(admin.show(&rejected).expect("rejected").error(), &["Not on a Friday"]);
    assert_eq!(admin.workspace("prod")["behind"], true);

    let cancelled = admin.plan("prod");
    Run(admin.json(format!("run cancel {}", cancelled.id()))).expect("cancelled");
    let applied = admin.apply(&admin.plan("prod"));
    let empty = admin.plan("prod").expect("no_changes");
    assert_eq!(admin.workspace("prod")["behind"], false);

    let runs = admin.json("run list prod");
    assert_eq!(runs.each("status"), ["no_changes", "applied", "cancelled", "rejected"]);
    for run in [&rejected, &cancelled, &applied, &empty] {
        admin.approval(run).refused();
        admin.refused(format!("run reject {}", run.id()));
        admin.refused(format!("run cancel {}", run.id()));
        assert_eq!(admin.count_events(run, &format!("run.{}", admin.show(run).status())), 1);
    }
    assert_eq!(admin.json("run list prod"), runs);
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}

#[test]
fn a_plan_under_way_shows_its_log_and_stops_when_superseded_or_cancelled() {
    let mut world = World::start();
    let (admin, gate) = (&world.admin, world.outside.gate("plan"));
    world.engines.before("plan", &format!("echo 'Refreshing slowly' >&2; {}", gate.command()));
    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    admin.json("workspace create prod --repo infra");
    let first = admin.newest_run("prod");
    wait_until("the live log", || admin.log(&first).contains("Refreshing slowly"));
    gate.wait_for_arrival();

    let second = Run(admin.json("run start prod"));
    admin.show(&first).expect("superseded");
    gate.wait_for_arrivals(2);
    admin.json(format!("run cancel {}", second.id()));

    admin.settle(&second).expect("cancelled");
    let wrapper = world.engines.directory.to_string_lossy();
    wait_until("the engines to end", || !world.server.processes().iter().any(|p| p.arguments.contains(&*wrapper)));
}

#[test]
fn an_apply_that_fails_halfway_lists_what_is_done_what_failed_and_what_never_began() {
    let world = World::start();
    let outside = &world.outside;
    let fails = format!("depends_on = [terraform_data.a]\n  {}", Outside::provisioner("echo out of quota; exit 3"));
    let config = outside.resource("a", "v1")
        + &outside.resource_with("b", "v1", &fails)
        + &outside.resource_with("c", "v1", "depends_on = [terraform_data.b]");
    let run = world.plan_first(&config, "");

    world.admin.release(&run);

    assert_says(&world.admin.cli(format!("run log {} --follow", run.id())).text(), &["out of quota"]);
    assert_says(&world.admin.cli(format!("run watch {}", run.id())).text(), &["out of quota", "failed", run.id()]);
    assert_eq!(world.admin.json(format!("run watch {}", run.id()))["status"], "failed");
    let run = world.admin.settle(&run).expect("failed");
    assert_says(run.error(), &["provisioner"]);
    let outcome = |name| run["outcome"].find("address", &format!("terraform_data.{name}"))["progress"].clone();
    assert_eq!(["a", "b", "c"].map(outcome), ["done", "failed", "not_started"]);
    assert_eq!(world.admin.resources("prod"), ["terraform_data.a", "terraform_data.b"]);
    assert!(world.admin.workspace("prod")["held"].is_null());
}

#[test]
fn a_plan_goes_stale_after_plan_ttl_and_one_command_plans_again() {
    let world = World::start();
    let admin = &world.admin;
    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    admin.json("workspace create prod --repo infra --plan-ttl 1s");

    let run = admin.wait_for_status(&admin.newest_run("prod"), "stale");
    assert_says(run.error(), &["plan_ttl"]);
    admin.approval(&run).refused();

    admin.json("workspace update prod --plan-ttl 24h");
    let again = Run(admin.json(format!("run plan-again {}", run.id())));
    admin.apply(&admin.settle(&again));
}

#[test]
fn a_plan_goes_stale_when_a_variable_or_a_setting_changes() {
    let world = World::start();
    let admin = &world.admin;
    let run = world.plan_first(&world.outside.resource("orders", "v1"), "");
    admin.set_variable("prod REGION --env", "north");
    assert_says(admin.show(&run).expect("stale").error(), &["variables"]);

    let run = admin.plan("prod");
    admin.json("workspace update prod --stateful *orders");
    assert_says(admin.show(&run).expect("stale").error(), &["settings"]);
    admin.approval(&run).refused();
    assert_eq!(admin.runs("prod").len(), 2);
}

#[test]
fn auto_apply_spares_a_first_plan_and_the_first_after_an_unfinished_apply() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    let merge_file = |name: &str, config: String| {
        world.repo.write(&format!("{name}.tf"), config).commit(name);
        admin.settle(&world.announce())
    };
    let first = world.plan_first(&outside.resource("a", "v1"), "--auto-apply");
    assert_eq!(first["verdict"], "safe");
    admin.apply(&first);

    assert_eq!(merge_file("b", outside.resource("b", "v1")).expect("applied")["approved_by"], "system:auto_apply");

    world.engines.before("apply", "exit 1");
    merge_file("c", outside.resource("c", "v1")).expect("failed");
    world.engines.before("apply", ":");
    let after_failure = admin.plan("prod").expect("awaiting_approval");
    assert_eq!(after_failure["verdict"], "safe");
    admin.apply(&after_failure);

    merge_file("d", outside.resource("d", "v1")).expect("applied");
    assert_eq!(outside.ledger(), ["create a v1", "create b v1", "create c v1", "create d v1"]);
}

#[test]
fn replace_and_destroy_runs_do_what_they_are_asked() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&(world.outside.resource("a", "v1") + &world.outside.resource("b", "v1")), "");
    admin.call("POST", "workspaces/prod/runs", Some(&json!({"destroy": true, "refresh_only": true}))).expect(400);
    admin.cli("run start prod").arg("--target=-state=/tmp/x").refused();

    let run = admin.plan("prod --replace terraform_data.b");
    assert_eq!(run.lines(), ["replace terraform_data.b"]);
    assert_eq!(run["review"]["lines"][0]["causes"], json!(["requested"]));
    admin.apply(&run);
    assert_eq!(world.outside.ledger()[2..], ["destroy b v1", "create b v1"]);

    let run = admin.plan("prod --destroy");
    assert_eq!((run["kind"].text(), run["summary"]["destroy"].as_u64()), ("destroy", Some(2)));
    admin.apply(&run);
    assert!(admin.resources("prod").is_empty());
    assert_eq!(admin.runs("prod").len(), 3, "a run was queued that would rebuild what was destroyed");
}

#[test]
fn a_tracked_run_that_gave_way_to_a_targeted_run_is_queued_again() {
    let world = World::start();
    let admin = &world.admin;
    let tracked = world.plan_first(&(world.outside.resource("a", "v1") + &world.outside.resource("b", "v1")), "");

    let targeted = admin.plan("prod --target terraform_data.a");
    assert_eq!(targeted.lines(), ["create terraform_data.a"]);
    targeted["review"]["findings"].find("kind", "partial_plan");
    admin.show(&tracked).expect("superseded");
    admin.apply(&targeted);

    assert_eq!(admin.workspace("prod")["behind"], true);
    let again = admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    assert_eq!((again.lines(), &again["target"]), (vec!["create terraform_data.b".to_owned()], &json!([])));
}

#[test]
#[ignore = "slow"]
fn a_refresh_records_what_vanished_and_the_tracked_run_is_queued_again() {
    let world = World::start();
    let (admin, path) = (&world.admin, world.outside.path("motd"));
    let file = format!("resource \"local_file\" \"motd\" {{\n  filename = {path:?}\n  content = \"hello\"\n}}\n");
    world.deploy(&file, "");
    let tracked = world.merge(&(file + &world.outside.resource("web", "v1")));
    std::fs::remove_file(&path).unwrap();

    let refresh = admin.plan("prod --refresh-only").expect("awaiting_approval");
    assert_eq!(refresh["kind"], "refresh");
    assert_eq!(refresh["review"]["drift"], json!([{"address": "local_file.motd", "kind": "deleted"}]));
    admin.show(&tracked).expect("superseded");
    admin.apply(&refresh);

    assert!(admin.resources("prod").is_empty() && !path.exists());
    assert_eq!(admin.json("audit who-destroyed *"), json!([]));
    let again = admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    assert_eq!(again.lines(), ["create local_file.motd", "create terraform_data.web"]);
}
