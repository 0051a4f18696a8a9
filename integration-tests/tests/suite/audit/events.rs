//! Sign-ins, refusals and grants are events.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn sign_ins_are_events_of_the_persons_organizations_and_a_stranger_cannot_flood_them() {
    let mut world = World::without_runner();
    let (admin, ann) = (world.admin.clone(), world.person("ann", "viewer"));
    admin.json("org create acme");
    let login =
        |name: &str, password: &str| admin.call("POST", "/login", Some(&json!({"name": name, "password": password})));

    let session = ann.with_token(login("ann", &ann.password()).expect(200)["token"].text());
    session.call("POST", "/logout", None).expect(200);
    assert_eq!(
        admin.events("kind=account").each("kind"),
        ["account.signed_out", "account.signed_in", "account.signed_in"]
    );

    let unknown = login("a password in the wrong field", "guess").expect(401);
    for _ in 0..5 {
        assert_eq!(login("ann", "a near miss").expect(401), unknown);
    }
    for _ in 0..3 {
        login("ann", "a near miss").expect(429);
    }
    let failures = || admin.events("kind=account.sign_in_failed&person=ann");
    wait_until("the first failures", || failures().list().len() == 5);
    world.server.restart();
    assert_eq!((failures().list().len(), &failures()[0]["details"]["count"]), (6, &json!(3)));
    assert_eq!(failures()[1]["actor"], "system:sign_in");

    admin.json("user remove ann");
    assert_eq!(admin.events("person=ann")[0]["details"]["before"]["role"], "viewer");
    assert_lacks("the export", admin.verified_audit(), &["near miss", "wrong field", &session.token]);
    assert_eq!(admin.in_org("acme").events("kind=account"), json!([]));
}

#[test]
fn p6_a_refusal_is_an_event_although_its_transaction_rolled_back() {
    let mut world = World::start();
    let admin = world.admin.clone();
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *orders");
    let (ann, vi) = (world.person("ann", "approver"), world.person("vi", "viewer"));
    let run = world.merge_as(&ann.email(), &world.outside.resource("orders", "v2"));

    let untyped = format!("run sign-off {} --digest {} --item {}", run.id(), run.digest(), run.pending()[0]);
    let messages = [
        ann.sign_off(&run).refused(),
        admin.approval(&run).refused(),
        admin.refused(untyped),
        vi.refused("state pull prod"),
    ];
    admin.refused("workspace show typo");
    admin.json("org create acme");
    admin.in_org("acme").service("ci", "admin").in_org("default").refused("workspace list");

    let refusals = admin.events("kind=access.refused");
    assert_eq!(refusals.each("actor"), ["vi", "admin", "admin", "ann"]);
    assert_eq!(refusals.each("workspace"), ["prod"; 4]);
    for (event, message) in refusals.list().iter().rev().zip(messages) {
        assert_says(&message, &[event["details"]["message"].text()]);
    }
    assert_eq!((admin.count_events(&run, "access.refused"), admin.count_events(&run, "run.signed")), (3, 0));

    (0..104).for_each(|_| drop(vi.call("GET", "tokens", None).expect(403)));
    world.server.restart();
    let flood = admin.events("kind=access.refused&actor=vi");
    assert_eq!((flood.list().len(), &flood[0]["details"]["count"]), (101, &json!(5)));
    admin.verified_audit();
}

#[test]
fn p8_a_secret_that_is_pasted_into_a_comment_is_not_recorded() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    admin.cli("var set prod password --secret --value-stdin").stdin("pasted-7f3a").json();
    let run = admin.plan("prod --destroy");

    let comment = admin.cli(format!("run comment {}", run.id())).arg("Tried pasted-7f3a first").json();

    assert_eq!(comment["text"], "Tried (sensitive) first");
    assert_lacks("the export", admin.verified_audit(), &["pasted-7f3a"]);
}
