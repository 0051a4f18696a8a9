//! P6: the record is whole.

mod events;
mod proof;
mod reports;
mod search;
mod streams;

use interlock_integration_tests::*;
use serde_json::{Value, json};

#[test]
fn p6_every_decision_is_in_an_export_that_shows_any_tampering() {
    let world = World::with(ServerOptions::default().flag("--checkpoint-interval", "1h"));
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
fn p6_the_chain_has_no_gaps_under_simultaneous_decisions() {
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
fn p6_a_decision_whose_event_cannot_be_written_does_not_happen() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let (run, state) = (admin.plan("prod --destroy"), admin.state("prod"));
    let assert_atomic = |decision: &dyn Fn() -> Cli| {
        let snapshot = || (admin.show(&run).0, admin.json("state versions prod"), admin.json("var list prod"));
        let before = snapshot();
        world.server.refusing_inserts("audit_events", || drop(decision().refused()));
        assert_eq!(snapshot(), before);
    };

    assert_atomic(&|| admin.sign_off(&run));
    admin.sign_off(&run).json();
    assert_atomic(&|| admin.approval(&run));
    assert_atomic(&|| admin.push_state("prod", &state));
    assert_atomic(&|| admin.cli("state pull prod"));
    assert_atomic(&|| admin.cli("var set prod region --value-stdin").stdin("north"));

    admin.apply(&run);
    admin.verified_audit();
}

#[test]
fn p6_the_table_refuses_changes_and_one_that_is_forced_does_not_verify() {
    let world = World::start();
    world.admin.service("backdoor", "admin");
    world.admin.service("ci", "viewer");
    let edit = "UPDATE audit_events SET body = replace(body, 'backdoor', 'harmless')";
    let removal = "DELETE FROM audit_events WHERE body LIKE '%harmless%'";
    let verdict = || world.admin.verify_audit(&world.admin.cli("audit export").text()).refused();

    world
        .server
        .tamper("INSERT INTO audit_names SELECT org_id, 'a lane', 0, 'a name' FROM audit_events LIMIT 1")
        .unwrap();
    for sql in [edit, "DELETE FROM audit_events", "UPDATE audit_names SET names = ''", "DELETE FROM audit_names"] {
        assert_says(&world.server.tamper(sql).unwrap_err(), &["cannot be changed or removed"]);
    }
    world.admin.verified_audit();

    world.server.unguard("audit_events", "update");
    world.server.unguard("audit_events", "delete");
    world.server.tamper(edit).unwrap();
    assert_says(&verdict(), &["edited"]);
    world.server.tamper(removal).unwrap();
    assert_says(&verdict(), &["removed"]);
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

#[test]
fn an_export_verifies_as_an_array_in_either_order() {
    let world = World::start();
    let mut records = world.admin.json("audit export").list().to_vec();
    for _ in 0..2 {
        assert_eq!(world.admin.verify_audit(&serde_json::to_string_pretty(&records).unwrap()).json()["verified"], true);
        records.reverse();
    }
}

#[test]
fn who_destroyed_finds_an_object_by_its_arn() {
    let world = World::start();
    world.deploy("resource \"terraform_data\" \"orders\" {}\n", "");
    // The engine drops an attribute that its schema lacks, so one that is pushed stands in for an AWS object's.
    let mut state = world.admin.state("prod");
    state["resources"][0]["instances"][0]["attributes"]["arn"] = "arn:aws:rds:eu-west-1:0:db:orders".into();
    world.admin.push_state("prod", state).json();

    world.admin.apply(&world.admin.plan("prod --destroy"));

    assert_eq!(world.admin.json("audit who-destroyed arn:aws:rds:*").each("address"), ["terraform_data.orders"]);
    assert!(world.admin.json("audit who-destroyed arn:aws:s3:*").list().is_empty());
}
