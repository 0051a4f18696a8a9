//! Freezes, in which nothing applies, and reservations, in which only one run does.

use interlock_integration_tests::*;
use serde_json::json;

use crate::policy::ask;

/// A time that has passed, as the database holds it.
pub const LONG_AGO: &str = "2001-01-01T00:00:00+00:00";

#[test]
fn a_freeze_lets_plans_go_on_and_no_apply_start_until_it_ends() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    let orders = outside.resource("orders", "v1");
    world.deploy(&orders, "--label live --auto-apply");
    let ann = world.person("ann", "approver");
    assert_says(&ann.refused("freeze set --label lvie --for 1h --reason Typo"), &["No workspace carries"]);
    assert_says(&ann.refused("freeze set prod --until 2001-01-01T00:00 --reason Late"), &["future"]);
    let later = ann.json("freeze set prod --from 2999-01-01T00:00 --for 1h --reason Later");
    assert_eq!((&later["status"], &admin.workspace("prod")["freezes"]), (&json!("scheduled"), &json!([])));

    let of_label = ann.json("freeze set --label live --for 2d --reason Holidays");
    let own = admin.json("freeze set prod --for 1h --reason Incident");
    let run = world.merge(&(orders.clone() + &outside.resource("cache", "v1"))).expect("approved");
    assert_says(run["waiting"].text(), &["label live is frozen until", "goes stale before that", "Holidays"]);
    assert_says(&admin.cli("workspace show prod").text(), &["frozen", "Incident", "Holidays"]);

    // Neither dropping the label nor overruling a colleague is for one person.
    ask(admin, "workspace update prod --clear-labels");
    admin.refused(format!("freeze lift {}", of_label["id"].text()));
    let lifting = ask(admin, format!("freeze lift {} --reason Urgent", of_label["id"].text()));
    ann.json(format!("request approve {lifting}"));
    assert_says(admin.settle(&run).expect("approved")["waiting"].text(), &["workspace is frozen", "Incident"]);
    assert_eq!(outside.ledger(), ["create orders v1"]);

    assert_eq!(admin.json(format!("freeze lift {}", own["id"].text()))["status"], "done");
    admin.settle(&run).expect("applied");

    let brief = ann.json("freeze set prod --for 1h --reason Brief");
    let run = world.merge(&orders);
    admin.release(&run);
    admin.settle(&run).expect("approved");
    world
        .server
        .tamper(&format!("UPDATE freezes SET until = '{LONG_AGO}' WHERE id = '{}'", brief["id"].text()))
        .unwrap();
    admin.settle(&run).expect("applied");
    assert_eq!(admin.json("freeze list").each("reason"), ["Later"]);
    assert_eq!(admin.json("freeze list --all").each("status"), ["ended", "lifted", "lifted", "scheduled"]);
    assert_eq!(admin.events("kind=freeze.lifted")[1]["details"]["request"], lifting);
}

#[test]
fn p2_a_reserved_run_outlasts_merges_but_not_a_rewritten_branch() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    world.deploy(&outside.resource("orders", "v1"), "");
    let reserve = |run: &Run| admin.json(format!("reservation set {} --for 1h --reason Migration", run.id()));
    let push = |version: &str| {
        let commit = world.repo.write("main.tf", outside.resource("orders", version)).commit(version);
        admin.json("repo sync infra");
        commit
    };

    let reserved = world.merge(&outside.resource("orders", "v2"));
    reserve(&reserved);
    let (skipped, newest) = (push("v3"), push("v4"));
    assert_eq!(admin.show(&reserved).expect("awaiting_approval")["reservation"]["waiting_commit"], newest);
    assert_says(&admin.refused("run start prod --destroy"), &["reserved for", reserved.id(), "Migration"]);
    admin.apply(&reserved);
    assert_eq!(outside.ledger().last().unwrap(), "create orders v2");
    let next = admin.settle(&admin.run_of("prod", &newest)).expect("awaiting_approval");
    assert!(admin.runs("prod").iter().all(|run| run["commit"] != skipped));
    assert_eq!(admin.workspace("prod")["reservation"], json!(null));

    reserve(&next);
    world.repo.git(format!("reset --hard {skipped}"));
    let rewritten = push("v5");
    admin.release(&next);
    assert_says(admin.settle(&next).expect("stale").error(), &["rewritten"]);

    let given_up = admin.run_of("prod", &rewritten);
    reserve(&given_up);
    let commit = push("v6");
    assert_eq!(admin.json(format!("reservation end {}", given_up.id()))["status"], "superseded");

    let overdue = admin.run_of("prod", &commit);
    reserve(&overdue);
    world.repo.remove("main.tf").commit("Remove everything");
    admin.json("repo sync infra");
    world.server.tamper(&format!("UPDATE reservations SET until = '{LONG_AGO}'")).unwrap();
    admin.wait_for_status(&overdue, "superseded");
    assert_says(admin.newest_run("prod").expect("failed").error(), &["Nothing was destroyed"]);
    assert_eq!(admin.events("kind=run.unreserved").list().len(), 4);
}
