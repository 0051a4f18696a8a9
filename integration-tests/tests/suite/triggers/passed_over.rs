//! A workspace that pushes do not concern goes on as if its branch stood still.

use interlock_integration_tests::*;
use serde_json::json;

use crate::drift::records::check;

fn deployed() -> World {
    let world = World::start();
    world.repo.write("prod/main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    world.admin.apply(&world.workspace("prod", "--dir prod"));
    world
}

fn change(world: &World, author: &str, version: &str) -> String {
    world.repo.write("prod/main.tf", world.outside.resource("orders", version)).commit_as(author, version)
}

fn elsewhere(world: &World, author: &str) -> String {
    world.repo.write("other/main.tf", format!("# After {}.\n", world.repo.head())).commit_as(author, "Elsewhere")
}

#[test]
fn p2_an_open_plan_outlasts_other_pushes_a_detour_and_a_reservation() {
    let world = deployed();
    let admin = &world.admin;
    let pass = || {
        let commit = elsewhere(&world, OUTSIDER);
        admin.json("repo sync infra");
        commit
    };
    change(&world, OUTSIDER, "v2");
    let displaced = admin.settle(&world.announce());
    pass();
    let refresh = Run(admin.json("run start prod --refresh-only"));
    pass();
    admin.settle(&refresh).expect("no_changes");
    let run = admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    assert_eq!((&run["kind"], &admin.show(&displaced)["status"]), (&json!("tracked"), &json!("superseded")));

    admin.sign_off(&run).json();
    pass();
    // Only the fetch before the apply finds this one.
    elsewhere(&world, OUTSIDER);
    admin.approval(&run).json();
    assert_eq!(admin.settle(&run).expect("applied")["digest"], run["digest"]);
    assert_eq!((admin.newest_run("prod").id(), &admin.workspace("prod")["behind"]), (run.id(), &json!(false)));

    change(&world, OUTSIDER, "v3");
    let reserved = admin.settle(&world.announce());
    admin.json(format!("reservation set {} --for 1h --reason Migration", reserved.id()));
    pass();
    assert_eq!(admin.show(&reserved)["reservation"]["waiting_commit"], json!(null));
    change(&world, OUTSIDER, "v4");
    pass();
    let head = pass();
    admin.apply(&reserved);
    let next = admin.settle(&admin.run_of("prod", &head)).expect("awaiting_approval");
    assert_eq!(next["cause"]["files"].each("path"), ["prod/main.tf"]);
}

#[test]
fn a_cancelled_run_of_a_commit_that_changed_nothing_here_is_no_abandoned_intent() {
    let mut world = deployed();
    elsewhere(&world, OUTSIDER);
    world.server.restart_without_runner();
    let run = Run(world.admin.json("run start prod"));
    world.admin.json(format!("run cancel {}", run.id()));
    elsewhere(&world, OUTSIDER);
    world.admin.json("repo sync infra");
    world.server.restart_with_runner();

    assert_eq!(check(&world, "prod"), json!([]));
}

#[test]
fn p4_those_who_changed_or_pushed_the_workspace_cannot_sign_and_the_others_can() {
    let world = deployed();
    let ann = world.person("ann", "approver");
    let (bo, cy) =
        (world.person_confirmed_by(&ann, "bo", "approver"), world.person_confirmed_by(&ann, "cy", "approver"));
    elsewhere(&world, &cy.email());
    let hidden = change(&world, &ann.email(), "v2");
    let cover = elsewhere(&world, OUTSIDER);
    elsewhere(&world, &cy.email());
    let head = elsewhere(&world, OUTSIDER);
    let push = json!({"ref": "refs/heads/main", "after": cover, "pusher": {"email": bo.email()}});
    world.webhook.deliver(Forge::GitHub, &push).expect(202);

    let run = cy.settle(&cy.run_of("prod", &head)).expect("awaiting_approval");

    assert_eq!(run["commits"].each("id"), [head, cover, hidden]);
    assert_eq!(run["signers"], json!(["admin", "cy"]));
}
