//! Reports, from the server and from an export.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
#[ignore = "slow"]
fn reports_name_everyone_and_an_auditor_gets_the_same_from_an_export() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let alone = admin.apply(&world.merge(&world.outside.resource("orders", "v2")));
    let ann = world.person("ann", "approver");
    let since = admin.events("")[0]["at"].text().to_owned();
    world
        .repo
        .write("main.tf", world.outside.resource("orders", "v3"))
        .commit_as("dev@example.com", "=HYPERLINK(\"x\"), größer");
    let run = ann.apply(&admin.settle(&world.announce()));
    ann.json(format!("request approve {}", admin.push_state("prod", admin.state("prod")).json()["id"].text()));
    ann.json(format!("request approve {}", admin.json("user role ann viewer")["request"].text()));

    let changes = admin.json(format!("audit report changes --since {since}"));
    assert_eq!((changes.each("effect"), changes.each("run")), (vec!["created", "destroyed"], vec![run.id(); 2]));
    let people = ["author", "signed_by", "approved_by"].map(|field| changes[1][field].clone());
    assert_eq!(people, [json!("dev@example.com"), json!(["ann"]), json!("ann")]);
    let csv = admin.cli(format!("audit report changes --since {since} --csv")).text();
    assert_eq!(csv.lines().count(), 3);
    assert_says(&csv, &[r#""signed_by""#, r#","'=HYPERLINK(""x""), größer","dev@example.com","#]);

    let exceptions = admin.json("audit report exceptions");
    assert_eq!(exceptions.each("kind"), ["state_replaced", "acted_alone", "acted_alone"]);
    assert_eq!((&exceptions[0]["person"], &exceptions[0]["second_person"]), (&json!("admin"), &json!("ann")));
    assert_eq!((exceptions[2]["run"].text(), exceptions[2]["person"].text()), (alone.id(), "admin"));

    let roles = admin.json("audit report roles");
    assert_eq!(
        (roles.each("holder"), roles.each("role")),
        (vec!["admin", "ann", "ann"], vec!["admin", "viewer", "approver"])
    );
    assert_eq!(
        [&roles[1]["requested_by"], &roles[1]["granted_by"], &roles[2]["end_requested_by"], &roles[0]["requested_by"]],
        [&json!("admin"), &json!("ann"), &json!("admin"), &json!(null)]
    );
    assert_eq!(roles[2]["until"], roles[1]["from"]);
    assert_eq!(
        admin.json(format!("audit report roles --until {}", changes[0]["at"].text())).each("role"),
        ["admin", "approver"]
    );

    let (export, key) = (admin.verified_audit(), admin.cli("audit key").text());
    let offline = |report: &str| admin.bare_cli(format!("audit report {report} --export audit.jsonl --key {key}"));
    for report in ["changes", "exceptions", "roles"].map(|report| format!("{report} --since {since} --workspace prod"))
    {
        assert_eq!(offline(&report).json(), admin.json(format!("audit report {report}")));
        assert_eq!(offline(&report).arg("--csv").text(), admin.cli(format!("audit report {report} --csv")).text());
    }
    assert_says(&offline("changes --workspace prdo").refused(), &["prdo", "spelling"]);
    assert_eq!(offline("roles --checkpoint audit.jsonl").json(), roles);
    admin.service("later", "viewer");
    std::fs::write(admin.home.join("later.json"), admin.cli("audit checkpoint").text()).unwrap();
    assert_says(&offline("roles --checkpoint later.json").refused(), &["Events were removed"]);
    std::fs::write(admin.home.join("audit.jsonl"), export.replace("dev@", "ann@")).unwrap();
    assert_eq!(offline("changes --csv").expect_code(1).stdout, "");

    world.workspace("other", "");
    let neighbour = admin.invite("neighbour", "--role viewer --workspace other").0;
    for command in ["report changes", "report exceptions", "resource prod terraform_data.orders", "who-destroyed *"] {
        assert_lacks(command, neighbour.json(format!("audit {command}")).to_string(), &[run.id(), alone.id()]);
    }
    assert_says(&neighbour.refused("audit report roles --csv"), &["viewer"]);
}

#[test]
fn exemptions_break_glass_and_force_unlocks_are_exceptions() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    world.deploy(&outside.resource("task", "v1"), "");
    admin.json("policy set --organization --exempt *.task");
    admin.json("break-glass grant admin");
    let ann = world.person("ann", "approver");
    let since = admin.service("marker", "viewer").events("")[0]["at"].text().to_owned();
    let exceptions = || admin.json(format!("audit report exceptions --since {since}"));

    world.merge(&outside.resource("task", "never applied")).expect("awaiting_approval");
    assert_eq!(exceptions(), json!([]));
    let exempted = ann.apply(&world.merge(&outside.resource("task", "v2")));
    assert_eq!((exceptions().each("kind"), exceptions().each("run")), (vec!["exemption"], vec![exempted.id()]));
    assert_eq!(admin.json("audit who-destroyed *").each("exempted_by"), ["*.task"]);

    let gate = outside.gate("slow");
    let stuck = world.merge(&(outside.resource("task", "v2") + &outside.gated("slow", "v1", &gate)));
    ann.release(&stuck);
    gate.wait_for_arrival();
    admin.json("break-glass open prod --reason Outage");
    let unlock = admin.json("state force-unlock prod --reason Stuck");
    admin.json(format!("request approve {}", unlock["id"].text()));

    let all = exceptions();
    assert_eq!(all.each("kind"), ["outcome_unknown", "force_unlock", "break_glass", "exemption"]);
    assert_says(all[1]["what"].text(), &["under break-glass"]);
    assert_eq!(
        [&all[1]["person"], &all[1]["second_person"], &all[2]["reason"]],
        [&json!("admin"), &json!(null), &json!("Outage")]
    );
    assert_eq!(admin.json("audit report roles").find("role", "break_glass")["holder"], "admin");
}
