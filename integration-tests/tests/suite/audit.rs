//! P6: the record is whole.

use interlock_integration_tests::*;
use serde_json::{Value, json};

#[test]
fn p6_every_decision_is_in_an_export_that_shows_any_tampering() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.guarded("orders", "v1"), "");
    let ann = world.person("ann", "approver");
    let run = ann.apply(&world.merge(&world.outside.resource("orders", "v2")));

    let export = admin.verified_audit();
    let events: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of_run: Vec<&Value> = events.iter().filter(|event| event["run"] == run.id()).collect();
    let position = |kind| of_run.iter().position(|event| event["kind"] == kind).unwrap_or_else(|| panic!("no {kind}"));
    let steps = ["run.queued", "run.planned", "run.signed", "run.approved", "run.apply_started", "run.applied"];
    assert!(steps.map(position).is_sorted());
    assert!(position("resource.destroyed") > position("run.apply_started"));
    assert_eq!(of_run[position("run.signed")]["actor"], "ann");
    assert_says(&of_run[position("run.signed")].to_string(), &[run.digest(), "Snapshot 42"]);
    assert_says(&of_run[position("guard.changed")].to_string(), &["prevent_destroy_removed"]);

    let lines: Vec<String> = export.lines().map(str::to_owned).collect();
    let signed = events.iter().position(|event| event["kind"] == "run.signed").unwrap();
    let tampered = |change: &dyn Fn(&mut Vec<String>)| {
        let mut lines = lines.clone();
        change(&mut lines);
        admin.verify_audit(&lines.join("\n")).refused()
    };
    assert_says(&tampered(&|lines| lines[signed] = lines[signed].replace("\"ann\"", "\"admin\"")), &["edited"]);
    assert_says(&tampered(&|lines| drop(lines.remove(signed))), &["removed"]);
    assert_says(&tampered(&|lines| lines.swap(signed, signed + 1)), &["reordered"]);
    assert_says(&tampered(&|lines| lines.truncate(signed)), &["cut off"]);
    assert_says(&tampered(&Vec::clear), &["empty"]);
    admin.verify_audit(&format!("\u{feff}{}", export.replace('\n', "\r\n"))).text();

    admin.json("org create acme");
    assert_says(&admin.in_org("acme").verify_audit(&export).refused(), &["key"]);
}

#[test]
fn p6_the_chain_has_no_gaps_under_simultaneous_decisions_and_refusals_add_nothing() {
    let world = World::start();
    let create = |name: String| world.admin.call("POST", "tokens", Some(&json!({"name": name, "role": "viewer"})));

    let created = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..30).map(|n| scope.spawn(move || create(format!("ci-{}", n / 2)).status)).collect();
        calls.into_iter().map(|call| call.join().unwrap()).filter(|status| *status == 200).count()
    });

    assert_eq!(created, 15);
    assert_eq!(world.admin.events("kind=token.created").list().len(), 15);
    world.admin.verified_audit();
}

#[test]
fn p6_an_edit_to_the_database_file_does_not_verify() {
    let mut world = World::start();
    world.admin.service("before-edit", "viewer");
    world.server.stop();

    let mut edits = 0;
    for file in ["interlock.db", "interlock.db-wal"].map(|name| world.server.data().join(name)) {
        let Ok(mut bytes) = std::fs::read(&file) else { continue };
        while let Some(at) = bytes.windows(11).position(|window| window == b"before-edit") {
            bytes[at..at + 11].copy_from_slice(b"behind-edit");
            edits += 1;
        }
        std::fs::write(file, bytes).unwrap();
    }
    assert!(edits > 0);
    world.server.start_again();

    let export = world.admin.cli("audit export").text();
    assert_says(&world.admin.verify_audit(&export).refused(), &["edited"]);
}

#[test]
fn p6_who_destroyed_names_only_what_really_went_and_outlives_the_workspace() {
    let world = World::start();
    let admin = &world.admin;
    let refuses = "provisioner \"local-exec\" {\n    when = destroy\n    command = \"exit 1\"\n  }";
    let stuck = world.outside.resource_with("stuck", "v1", refuses);
    let goes = world.outside.resource_with("goes", "v1", "depends_on = [terraform_data.stuck]");
    world.deploy(&(stuck + &goes), "");

    let run = admin.plan("prod --destroy");
    admin.release(&run);
    admin.settle(&run).expect("failed");
    admin.json("workspace delete prod --reason retired");

    let destroyed = admin.json("audit who-destroyed *");
    assert_eq!(destroyed.each("address"), ["terraform_data.goes"]);
    assert_eq!((&destroyed[0]["asked_by"], &destroyed[0]["workspace"]), (&json!("admin"), &json!("prod")));
    for pattern in ["terraform_data", "*.go?s", destroyed[0]["real_id"].text()] {
        assert_eq!(admin.json(format!("audit who-destroyed {pattern}")), destroyed, "{pattern}");
    }
    for pattern in ["*stuck*", "%", "terraform_data.go_s", "'--"] {
        assert_eq!(admin.cli("audit who-destroyed").arg(pattern).json(), json!([]), "{pattern}");
    }
    assert_eq!(
        admin.json("audit search *goes --kind resource").each("kind"),
        ["resource.destroyed", "resource.created"]
    );
}
