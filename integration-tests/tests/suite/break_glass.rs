//! Break-glass: what its holder can do alone, what they cannot, and when that ends.

use interlock_integration_tests::*;
use serde_json::json;

use crate::freezes::LONG_AGO;
use crate::policy::{agree, ask};

fn open(holder: &Client) -> String {
    holder.json("break-glass open prod --reason Outage")["id"].text().to_owned()
}

#[test]
fn p4_its_holder_acts_alone_in_one_workspace_and_someone_else_reviews_that() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    world.deploy(&outside.resource("orders", "v1"), "--stateful *orders");
    admin.json("workspace create other --repo infra");
    admin.json("policy set --organization --signatures 3");
    let ann = world.person("ann", "approver");
    assert_says(&admin.refused("break-glass open prod --reason Outage"), &["no break-glass grant"]);
    agree(admin, &ann, "break-glass grant admin");
    let freeze = ann.json("freeze set prod --for 1d --reason Holidays");
    let run = admin.plan("prod --replace terraform_data.orders");
    admin.sign_off(&run).refused();

    let glass = open(admin);
    assert_says(&admin.refused("break-glass open other --reason More"), &["one workspace at a time"]);
    let applied = admin.apply(&run);
    assert_eq!(applied["items"][0]["signatures"].each("basis"), ["break_glass"]);
    assert_eq!(admin.events("kind=freeze.passed")[0]["details"]["break_glass"], glass);

    // What someone else approved waits for the freeze, until the holder lets it pass.
    let addition = world.merge(&(outside.resource("orders", "v1") + &outside.resource("cache", "v1")));
    ann.release(&addition);
    assert_eq!(admin.settle(&addition).expect("approved")["you"]["pass_freeze"], true);
    let pass = format!("break-glass pass-freeze {} --digest {}", addition.id(), addition.digest());
    assert_says(&ann.refused(&pass), &["yours is not open"]);
    admin.json(&pass);
    admin.settle(&addition).expect("applied");

    let confirm = |request: &serde_json::Value| admin.cli(format!("request approve {}", request["id"].text()));
    let pushed = confirm(&admin.push_state("prod", admin.state("prod")).json()).json();
    assert_eq!((&pushed["acted_alone"], &pushed["break_glass"]), (&json!(true), &json!(glass)));
    confirm(&admin.push_state("other", admin.state("other")).json()).refused();
    for lasting in [
        "workspace update prod --self-sign-off",
        "policy set prod --exempt *",
        "policy set --organization --signatures 1",
        "workspace delete prod",
        "break-glass grant ann --workspace prod",
        &format!("freeze lift {} --reason Outage", freeze["id"].text()),
    ] {
        assert_says(&admin.refused(format!("request approve {}", ask(admin, lasting))), &["second person"]);
    }

    let review = format!("break-glass review {glass} --note Justified");
    assert_says(&ann.refused(&review), &["close it first"]);
    admin.json(format!("break-glass close {glass}"));
    assert_says(&admin.refused(&review), &["another approver"]);
    assert_eq!(ann.json("break-glass list").each("status"), ["unreviewed"]);
    assert_says(
        &ann.cli(format!("break-glass show {glass}")).text(),
        &[
            "Signed alone in run #2: terraform_data.orders",
            "Run #3 applied during a freeze",
            "Replace the state of prod",
        ],
    );
    ann.json(&review);
    assert_eq!(ann.json("break-glass list"), json!([]));
    assert_eq!(ann.json("break-glass list --all").each("reviewed_by"), ["ann"]);
    admin.verified_audit();
}

#[test]
fn p4_what_was_signed_with_it_lapses_with_it_unless_it_was_approved_in_time() {
    let mut world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let (admin, ann) = (world.admin.clone(), world.person("ann", "approver"));
    agree(&admin, &ann, "break-glass grant ann --workspace prod");
    let run = world.merge_as(&ann.email(), &world.outside.resource("orders", "v2"));
    let counts = || ann.show(&run)["items"][0]["signatures"][0]["counts"].as_bool().unwrap();

    open(&ann);
    ann.sign_off(&run).json();
    assert!(counts());
    world.server.tamper(&format!("UPDATE break_glass SET until = '{LONG_AGO}'")).unwrap();
    assert!(!counts());
    assert_says(&ann.approval(&run).refused(), &["unsigned"]);

    let glass = open(&ann);
    assert!(!counts(), "opening it again must not revive a signature");
    world.server.restart_without_runner();
    ann.release(&run);
    ann.json(format!("break-glass close {glass}"));
    world.server.restart_with_runner();
    ann.settle(&run).expect("applied");

    let run = world.merge_as(&ann.email(), &world.outside.resource("orders", "v3"));
    world.server.restart_without_runner();
    open(&ann);
    ann.release(&run);
    admin.json(format!("break-glass revoke {}", admin.json("break-glass grants")[0]["id"].text()));
    world.server.restart_with_runner();
    assert_says(ann.settle(&run).expect("stale").error(), &["break-glass that has ended"]);
    assert_eq!(admin.json("break-glass list").each("status"), ["unreviewed"; 3]);
    ann.refused("break-glass open prod --reason Again");
}
