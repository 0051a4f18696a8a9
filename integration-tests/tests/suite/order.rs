//! Workspaces that come after others.

use interlock_integration_tests::*;
use serde_json::json;

fn write(world: &World, roots: &[&str], version: &str) -> String {
    for root in roots {
        let output = format!("output \"version\" {{ value = [\"{version}\", var.size] }}\n");
        world.repo.write(&format!("{root}/main.tf"), output + "variable \"size\" { default = 1 }\n");
    }
    world.repo.commit(&format!("Bring {} to {version}", roots.join(" and ")))
}

fn deploy(world: &World, roots: &[&str]) {
    write(world, roots, "v1");
    for root in roots {
        world.admin.apply(&world.workspace(root, &format!("--dir {root}")));
    }
}

fn push(world: &World, roots: &[&str], version: &str) -> String {
    let commit = write(world, roots, version);
    world.webhook.push();
    commit
}

#[test]
#[ignore = "slow"]
fn a_run_plans_only_once_the_earlier_workspaces_are_accepted_and_says_what_it_waits_for() {
    let world = World::start();
    let admin = &world.admin;
    deploy(&world, &["network", "db", "app"]);
    admin.json("order set db --after network");
    admin.json("order set app --after db");

    // The commit does not concern db, through which app comes after network.
    let commit = push(&world, &["network", "app"], "v2");
    let network = admin.settle(&admin.run_of("network", &commit)).expect("awaiting_approval");
    let app = admin.settle(&admin.run_of("app", &commit)).expect("queued");
    assert_says(app["waiting"].text(), &["comes after network", network.id(), "awaits approval"]);
    assert_eq!(app["order"]["waits_for"][0]["run"], network.id());

    admin.json(format!("run reject {}", network.id()));
    let shown = admin.cli(format!("run show {}", app.id())).text();
    assert_says(&shown, &["was rejected", "interlock run start network", "interlock order skip"]);

    // A later commit to app alone still holds the rejected change. A drift check waits for nothing.
    let commit = push(&world, &["app"], "v3");
    let app = admin.settle(&admin.run_of("app", &commit)).expect("queued");
    admin.settle(&Run(admin.json("drift check app"))).expect("planned");
    admin.show(&app).expect("queued");

    // Why network is held up is for those who see it.
    let freeze = admin.json("freeze set network --for 1h --reason Incident");
    let network = admin.plan("network");
    admin.release(&network);
    let waiting = admin.show(&app)["waiting"].text().to_owned();
    assert_says(&waiting, &["cannot start", network.id()]);
    assert!(!waiting.contains("Incident"), "{waiting}");
    admin.json(format!("freeze lift {}", freeze["id"].text()));
    admin.apply(&admin.wait_for_status(&app, "awaiting_approval"));

    let commit = push(&world, &["app"], "v4");
    admin.wait_for_status(&admin.run_of("app", &commit), "awaiting_approval");
}

#[test]
#[ignore = "slow"]
fn a_workspace_that_commits_passed_over_counts_as_accepted_at_those_commits() {
    let world = World::start();
    let admin = &world.admin;
    deploy(&world, &["network", "db", "app"]);
    admin.json("order set app --after network --after db");
    push(&world, &["unused"], "v1");

    // A run that a person starts and rejects leaves no commit unaccepted, although it is of a newer one.
    admin.set_variable("network size", "2");
    admin.json(format!("run reject {}", admin.plan("network").id()));
    let commit = push(&world, &["db", "app"], "v2");
    let (db, app) = (admin.run_of("db", &commit), admin.run_of("app", &commit));
    // Nor does a change that comes after the waiting run's commit hold it back.
    let later = push(&world, &["network"], "v3");
    admin.wait_for_status(&admin.run_of("network", &later), "awaiting_approval");
    admin.apply(&admin.settle(&db));
    admin.apply(&admin.wait_for_status(&app, "awaiting_approval"));
}

#[test]
fn an_approver_skips_the_order_for_one_run_and_a_deleted_workspace_is_not_waited_for() {
    let world = World::start();
    let admin = &world.admin;
    deploy(&world, &["network", "app"]);
    admin.json("order set app --after network");
    world.repo.write("network/main.tf", "this is not HCL {");
    let commit = push(&world, &["app"], "v2");
    admin.wait_for_status(&admin.run_of("network", &commit), "failed");
    let app = admin.settle(&admin.run_of("app", &commit)).expect("queued");
    assert_says(app["waiting"].text(), &["failed", "Merge a fix"]);

    admin.json(format!("order skip {} --reason Urgent", app.id()));
    assert_eq!(admin.wait_for_status(&app, "awaiting_approval")["order"]["skipped_by"], "admin");
    assert_eq!(admin.events("kind=run.order_skipped")[0]["details"]["waited_for"], json!(["network"]));
    assert_says(&admin.refused(format!("order skip {}", app.id())), &["waits for no other workspace"]);

    let next = admin.plan("app").expect("queued");
    admin.json("workspace delete network");
    admin.wait_for_status(&next, "awaiting_approval");
    assert_eq!(admin.json("order show app")["after"], json!([]));
}

#[test]
fn a_cycle_and_an_unknown_name_are_refused_and_change_nothing() {
    let world = World::without_runner();
    let admin = &world.admin;
    write(&world, &["a", "b", "c"], "v1");
    for name in ["a", "b", "c"] {
        admin.json(format!("workspace create {name} --repo infra --dir {name}"));
    }
    admin.json("order set b --after a");
    admin.json("order set c --after b");
    admin.json("order set c --after b");
    assert_says(&admin.refused("order set a --after c"), &["a -> c -> b -> a"]);
    assert_says(&admin.refused("order set a --after a"), &["a -> a"]);
    assert_says(&admin.refused("order set c --after a --after nowhere"), &["nowhere", "workspace list"]);

    let shown = admin.json("order show c");
    assert_eq!((&shown["after"], &shown["after_indirectly"]), (&json!(["b"]), &json!(["a"])));
    assert_eq!(admin.json("order show a")["before"], json!(["b"]));
    assert_eq!(admin.workspace("c")["after"], json!(["b"]));
    assert_eq!(admin.events("kind=workspace.order_set").list().len(), 2);
    admin.json("order clear b");
    admin.json("order set a --after c");
}
