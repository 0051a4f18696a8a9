//! Changes that take two people, and the one approver who acts alone.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn the_only_approver_acts_alone_and_the_record_says_so() {
    let world = World::start();
    let admin = &world.admin;
    world.person("vi", "operator");
    admin.json("user invite ann --email ann@example.com --role approver");
    world.deploy(&world.outside.resource("orders", "v1"), "");

    let run = admin.apply(&admin.plan("prod --replace terraform_data.orders"));
    assert_eq!(run["items"][0]["signatures"].each("basis"), ["acted_alone"]);
    assert_says(&admin.events("kind=run.signed").to_string(), &["acted_alone"]);

    let request = admin.push_state("prod", admin.state("prod")).json();
    assert_eq!((&request["status"], &request["acted_alone"]), (&json!("done"), &json!(true)));
    assert_eq!(admin.events("kind=request.done")[0]["details"]["acted_alone"], true);
}

#[test]
fn p4_whatever_weakens_a_gate_waits_for_a_second_person() {
    let world = World::start();
    let admin = &world.admin;
    world.repo.write("other/main.tf", "# Nothing yet.\n");
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *orders");
    world.repo.git("branch feature");
    admin.cli("repo add fork").arg(&world.repo.path).json();
    let (ann, _) = (world.person("ann", "approver"), world.person("vi", "viewer"));
    let snapshot = || (admin.workspace("prod"), admin.json("user list"));
    let before = snapshot();

    for change in [
        "workspace update prod --auto-apply true",
        "workspace update prod --self-sign-off true",
        "workspace update prod --clear-stateful",
        "workspace update prod --branch feature",
        "workspace update prod --dir other",
        "workspace update prod --repo fork",
        "workspace update prod --new",
        "workspace delete prod --reason retired",
        "user role vi approver",
        "user role vi approver --workspace prod",
        "user role ann viewer",
        "user remove ann",
        "user emails ann someone-else@example.com",
    ] {
        let changed = admin.json(change);
        assert_eq!(changed["status"], "pending", "{change}");
        let id = changed["request"].text();
        admin.refused(format!("request approve {id}"));
        assert_eq!(ann.json(format!("request reject {id}"))["status"], "rejected");
        ann.refused(format!("request approve {id}"));
    }
    assert_eq!(snapshot(), before);

    assert_eq!(admin.json("workspace update prod --stateful *orders --stateful *db")["status"], "done");
    let changed = admin.json("workspace update prod --auto-apply true");
    assert_eq!(ann.json("request list").each("id"), [changed["request"].text()]);
    let request = ann.json(format!("request approve {}", changed["request"].text()));
    assert_eq!([&request["status"], &request["requested_by"], &request["decided_by"]], ["done", "admin", "ann"]);
    assert_eq!(admin.workspace("prod")["auto_apply"], true);
    assert_eq!(admin.json("workspace update prod --auto-apply false")["status"], "done");
}

#[test]
fn p4_an_admin_cannot_invite_a_second_person_of_their_own() {
    let world = World::start();
    let ann = world.person("ann", "approver");

    let (puppet, request) = world.admin.invite("puppet", "--role approver");

    let approve = format!("request approve {}", request.unwrap());
    assert_eq!(ann.json("user list").find("name", "puppet")["role"], "operator");
    puppet.refused(&approve);
    world.admin.refused(&approve);
    ann.json(&approve);
    assert_eq!(ann.json("user list").find("name", "puppet")["role"], "approver");
}

#[test]
fn p4_an_admin_cannot_sign_in_as_an_approver_by_inviting_them_again() {
    let world = World::start();
    let ann = world.person("ann", "approver");

    let again = json!({"name": "ann", "email": "ann@example.com", "role": "viewer"});
    let reply = world.admin.call("POST", "invitations", Some(&again));

    assert_says(reply.expect(409)["message"].text(), &["ann"]);
    ann.call("POST", "/login", Some(&json!({"name": "ann", "password": ann.password()}))).expect(200);
}
