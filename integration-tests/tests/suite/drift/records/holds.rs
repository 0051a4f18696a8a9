//! Holds on incident fixes.

use std::fs;

use interlock_integration_tests::*;
use serde_json::json;

use super::{check, file, history, summary};

#[track_caller]
pub fn assert_held(run: Run) -> Run {
    assert_eq!(run["review"]["findings"].find("kind", "drift_held")["blocks"], true);
    run.expect("blocked")
}

#[test]
fn p4_an_incident_fix_survives_an_unrelated_merge_and_every_other_run() {
    let world = World::start();
    let admin = &world.admin;
    let base =
        file(&world, "rules", "strict") + "resource \"terraform_data\" \"user\" { input = local_file.rules.id }\n";
    world.deploy(&base, "--auto-apply");
    let on_call = world.person("op", "operator");
    fs::write(world.outside.path("rules"), "the fix").unwrap();

    assert_says(
        &on_call.refused("drift hold prod local_file.rule --for 1d --reason Incident"),
        &["nothing would be held"],
    );
    let hold = on_call.json("drift hold prod local_file.rules --for 1d --reason Incident-4711");
    let blocked = assert_held(world.merge(&(base + &file(&world, "motd", "hello"))));
    assert_says(blocked.error(), &["op put local_file.rules on hold", "Incident-4711", "drift run-rest", blocked.id()]);
    let ways = admin.get(format!("runs/{}/held", blocked.id()));
    assert_eq!([&ways["rest"], &ways["entangled"]], [&json!(["local_file.motd"]), &json!(["terraform_data.user"])]);

    let rest = admin.settle(&Run(on_call.json(format!("drift run-rest {}", blocked.id()))));
    assert_eq!(admin.wait_for_status(&rest, "applied").lines(), ["create local_file.motd"]);
    let records = check(&world, "prod");
    assert_eq!(summary(&records), ["deleted local_file.rules"]);
    assert_eq!(records[0]["hold"]["id"], hold["id"]);
    assert_says(&admin.refused(format!("drift revert {}", records[0]["id"].text())), &["drift release"]);

    admin.wait_for_status(&admin.plan("prod --refresh-only"), "applied");
    assert_held(admin.plan("prod --target terraform_data.user"));
    assert_eq!([world.outside.read("rules"), world.outside.read("motd")], ["the fix", "hello"]);

    let release = format!("drift release {}", hold["id"].text());
    assert_says(&admin.refused(&release), &["needs a reason"]);
    on_call.json(&release);
    let revert = admin.plan("prod").expect("awaiting_approval");
    assert_eq!(revert["items"].each("address"), ["local_file.rules"]);
    assert_eq!(history(&world, records[0]["id"].text()), ["found", "released"]);
    assert_eq!(admin.events("kind=drift.held")[0]["details"]["reason"], "Incident-4711");
}

#[test]
fn p4_no_plan_from_before_a_hold_is_applied_and_none_destroys_its_object() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let hold = || admin.json("drift hold prod terraform_data.orders --for 1h --reason Incident");
    let release = |hold: &serde_json::Value| admin.json(format!("drift release {}", hold["id"].text()));

    let freeze = admin.json("freeze set prod --for 1h --reason Wait");
    let approved = world.merge(&world.outside.resource("orders", "v2"));
    admin.release(&approved);
    let first = hold();
    assert_eq!(first["stale_run"], approved["id"]);
    assert_says(admin.show(&approved).expect("stale").error(), &["on hold", "plan-again"]);
    assert_held(admin.plan("prod --destroy"));
    release(&first);

    // The gate itself refuses, should a hold ever come without making the plan stale.
    let unwarned = admin.plan("prod");
    admin.release(&unwarned);
    world.server.tamper("UPDATE drift_holds SET ended_at = NULL").unwrap();
    admin.json(format!("freeze lift {}", freeze["id"].text()));
    assert_says(admin.wait_for_status(&unwarned, "stale").error(), &["on hold"]);
    release(&first);

    let gate = world.outside.gate("plan");
    world.engines.before("plan", &gate.command());
    let planning = Run(admin.json("run start prod"));
    gate.wait_for_arrival();
    let second = hold();
    gate.open();
    admin.settle(&planning).expect("stale");
    assert_held(admin.plan("prod --replace terraform_data.orders"));
    assert_eq!(world.outside.ledger(), ["create orders v1"]);

    world.server.tamper("UPDATE drift_holds SET until = created_at").unwrap();
    let expired = wait_for("the hold's end", || admin.events("kind=drift.hold_expired").list().first().cloned());
    assert_eq!((&expired["details"]["hold"], admin.json("drift holds")), (&second["id"], json!([])));
}
