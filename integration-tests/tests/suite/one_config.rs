//! P2: only the head of the tracked branch is applied.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn p2_a_webhook_cannot_name_what_is_planned() {
    let world = World::start();
    let run = world.plan_first(&world.outside.resource("orders", "reviewed"), "");
    world.repo.git("switch --create feature");
    let unreviewed = world.repo.write("main.tf", world.outside.resource("orders", "unreviewed")).commit("Not merged");
    world.repo.git("tag main-2");

    for reference in ["refs/heads/feature", "refs/heads/main", "refs/tags/main-2"] {
        world.webhook.deliver(Forge::GitHub, &json!({"ref": reference, "after": unreviewed})).expect(202);
    }
    world.admin.json("repo sync infra");
    for body in [json!({"commit": unreviewed}), json!({"branch": "feature"})] {
        world.admin.call("POST", "workspaces/prod/runs", Some(&body)).expect(400);
    }

    assert_eq!(world.admin.runs("prod").len(), 1);
    world.admin.apply(&run);
    assert_eq!(world.outside.ledger(), ["create orders reviewed"]);
}

#[test]
fn p2_the_branch_is_read_again_before_an_apply() {
    let world = World::start();
    let run = world.plan_first(&world.outside.resource("orders", "withdrawn"), "");
    let unheard =
        world.repo.write("main.tf", world.outside.resource("orders", "v2")).commit("No webhook tells of this");

    world.admin.release(&run);

    world.admin.settle(&run).expect("superseded");
    world.admin.settle(&world.admin.run_of("prod", &unheard)).expect("awaiting_approval");
    assert_eq!(world.engines.count("apply"), 0);
}

#[test]
fn p2_rewritten_history_needs_a_signature() {
    let world = World::start();
    let orders = world.outside.resource("orders", "v1");
    world.deploy(&orders, "--auto-apply");

    world.repo.git("reset --hard HEAD~1");
    let run = world.merge(&(orders + &world.outside.resource("web", "v1"))).expect("awaiting_approval");

    assert_eq!(run["items"].each("kind"), ["history_rewritten"]);
    world.admin.approval(&run).refused();
    world.admin.apply(&run);
    world.repo.touch().commit("Go on from there");
    world.admin.settle(&world.announce()).expect("no_changes");
}

#[test]
fn f4_a_withdrawn_change_takes_its_plan_and_signatures_with_it() {
    let world = World::start();
    let admin = &world.admin;
    let (before, after) = (world.outside.resource("orders", "v1"), world.outside.resource("orders", "v2"));
    world.deploy(&before, "");

    let reverted = world.merge(&after);
    admin.sign_off(&reverted).json();
    world.merge(&before).expect("no_changes");
    admin.show(&reverted).expect("superseded");
    admin.approval(&reverted).refused();

    let force_pushed = world.merge(&after);
    assert_eq!(force_pushed.pending().len(), 1, "the earlier signature carried over");
    admin.sign_off(&force_pushed).json();
    world.repo.git("reset --hard HEAD~1");
    world.webhook.push();
    admin.wait_for_status(&force_pushed, "superseded");
    admin.approval(&force_pushed).refused();

    admin.settle(&admin.newest_run("prod")).expect("no_changes");
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}
