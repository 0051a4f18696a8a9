//! Policy on the organization, on labels and on workspaces.

use interlock_integration_tests::*;
use serde_json::{Value, json};

/// Makes a change that must wait for a second person, and gives its request.
#[track_caller]
pub fn ask(asker: &Client, change: impl AsRef<str>) -> String {
    let changed = asker.json(&change);
    assert_eq!(changed["status"], "pending", "{}", change.as_ref());
    changed["request"].text().to_owned()
}

#[track_caller]
pub fn agree(asker: &Client, second: &Client, change: impl AsRef<str>) {
    second.json(format!("request approve {}", ask(asker, change)));
}

#[track_caller]
fn alone(admin: &Client, change: &str) {
    assert_eq!(admin.json(change)["status"], "done", "{change}");
}

fn tally(run: &Value, address: &str) -> Value {
    let item = run["items"].find("address", address);
    json!([item["counted"], item["needs"], item["signed"]])
}

#[test]
fn p4_levels_add_up_and_a_count_is_never_lowered_for_lack_of_people() {
    let world = World::start();
    let admin = &world.admin;
    let config = |version| world.outside.resource("orders", version) + &world.outside.resource("cache", version);
    world.deploy(&config("v1"), "--label Prod --stateful *.disk");
    let ann = world.person("ann", "approver");
    let early = world.merge_as(&ann.email(), &config("v2"));

    alone(admin, "policy set --label staging --signatures 3");
    alone(admin, "policy set --organization --stateful *.disk");
    admin.show(&early).expect("awaiting_approval");
    alone(admin, "policy set --organization --stateful *.disk --stateful *.orders");
    assert_says(admin.show(&early).expect("stale").error(), &["policy", "plan-again"]);
    alone(admin, "policy set --label PROD --signatures 2");

    let shown = admin.json("policy show prod");
    assert_eq!((&shown["labels"], &shown["own"]["stateful"]), (&json!(["prod"]), &json!(["*.disk"])));
    assert_eq!(shown["effective"]["stateful"].find("pattern", "*.orders")["from"], json!({"kind": "organization"}));
    assert_says(&admin.cli("policy show prod").text(), &["2 signatures  from label prod", "from workspace prod"]);
    assert_says(&admin.cli("policy list").text(), &["Policy of label staging", "0 workspaces"]);
    alone(admin, "policy set prod --stateful *.disk --stateful *.volume");
    assert_eq!(admin.workspace("prod")["stateful"], json!(["*.disk", "*.volume"]));
    let event = &admin.events("kind=policy.set")[0]["details"];
    assert_eq!([&event["before"]["signatures"], &event["after"]["signatures"], &event["workspaces"]], [1, 2, 1]);

    let run = admin.plan("prod");
    let signed = admin.sign_off(&run).json();
    assert_eq!(tally(&signed, "terraform_data.cache"), json!([1, 1, true]));
    assert_eq!(tally(&signed, "terraform_data.orders"), json!([1, 2, false]));
    assert_eq!(tally(&admin.sign_off(&run).json(), "terraform_data.orders"), json!([1, 2, false]));
    ann.sign_off(&run).refused();
    assert_says(&admin.approval(&run).refused(), &["label prod asks for 2 signatures", "only admin may sign"]);

    let bo = world.person_confirmed_by(&ann, "bo", "approver");
    assert_eq!(admin.show(&run)["shortage"], json!(null));
    assert_eq!(tally(&bo.apply(&run), "terraform_data.orders"), json!([2, 2, true]));

    alone(admin, "policy set --organization --two-if-unattributed");
    let of = |version| world.outside.resource("orders", "v2") + &world.outside.resource("cache", version);
    assert_eq!(tally(&world.merge_as(&ann.email(), &of("v3")), "terraform_data.cache"), json!([0, 1, false]));
    assert_eq!(tally(&world.merge(&of("v4")), "terraform_data.cache"), json!([0, 2, false]));
}

#[test]
fn p4_an_exemption_reaches_a_workspace_only_where_two_people_agreed() {
    let world = World::start();
    let admin = &world.admin;
    let config = |version| world.outside.resource("cert", version) + &world.outside.resource("orders", version);
    world.deploy(&config("v1"), "--stateful *.orders");
    let ann = world.person("ann", "approver");
    let awaited = |run: Run| -> Vec<String> { run["items"].each("address").into_iter().map(str::to_owned).collect() };

    agree(admin, &ann, "policy set --label routine --exempt terraform_data");
    assert_eq!(awaited(world.merge(&config("v2"))).len(), 2);

    let created = admin.json("workspace create other --repo infra --label routine --label eu");
    assert_eq!(created["labels"], json!(["eu"]));
    let request = ann.json(format!("request approve {}", created["request"].text()));
    assert_says(&request["details"].to_string(), &["label routine", "`terraform_data`", "without a signature"]);
    assert_eq!(request["changes"], json!([{"setting": "labels", "from": "eu", "to": "eu, routine", "weakens": true}]));
    assert_eq!(admin.workspace("other")["labels"], json!(["eu", "routine"]));

    agree(admin, &ann, "workspace update prod --label routine");
    assert_eq!(awaited(admin.plan("prod")), ["terraform_data.orders"]);

    alone(admin, "policy set --organization --forbid-exemptions");
    admin.newest_run("prod").expect("stale");
    assert_eq!(awaited(admin.plan("prod")).len(), 2);
    let lifting =
        ann.json(format!("request show {}", ask(admin, "policy set --organization --forbid-exemptions false")));
    assert_says(&lifting["details"].to_string(), &["come into force: `terraform_data`"]);
    agree(admin, &ann, "policy set prod --exempt *");
    assert_says(&ann.refused(format!("request approve {}", lifting["id"].text())), &["void", "other exemptions"]);
}

#[test]
fn p4_weakening_waits_for_a_second_person_and_is_void_once_its_ground_moves() {
    let world = World::without_runner();
    let admin = &world.admin;
    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add the configuration");
    admin.json("workspace create prod --repo infra --label strict,plain");
    admin.json("workspace create other --repo infra");
    let ann = world.person("ann", "approver");
    let is_void = |id: &str, why: &str| {
        assert_says(&ann.refused(format!("request approve {id}")), &["void", why]);
        assert_eq!(ann.json(format!("request show {id}"))["status"], "void");
    };

    for level in ["--organization", "--label strict", "prod"] {
        alone(
            admin,
            &format!("policy set {level} --stateful a.* --signatures 3 --forbid-exemptions --two-if-unattributed"),
        );
        let before = admin.json("policy show prod");
        for change in [
            "--exempt b.*",
            "--stateful b.*",
            "--signatures 2",
            "--forbid-exemptions false",
            "--two-if-unattributed false",
        ] {
            admin.refused(format!("request approve {}", ask(admin, format!("policy set {level} {change}"))));
        }
        assert_eq!(admin.json("policy show prod"), before);
    }
    ask(admin, "workspace update prod --label plain");
    alone(admin, "workspace update prod --label strict");

    let lowering = ask(admin, "policy set --label strict --signatures 2");
    alone(admin, "policy set --label strict --signatures 4");
    is_void(&lowering, "policy changed");

    let exempting = ask(admin, "policy set --label routine --exempt a.*");
    alone(admin, "workspace update other --label routine");
    is_void(&exempting, "another workspace took the label");

    agree(admin, &ann, "policy set --label routine --exempt a.*");
    let joining = ask(admin, "workspace update prod --label strict --label routine");
    agree(admin, &ann, "policy set --label routine --exempt a.* --exempt *");
    is_void(&joining, "weaken more");

    let event = &admin.events("kind=workspace.updated")[0]["details"];
    assert_eq!((&event["before"]["labels"], &event["after"]["labels"]), (&json!([]), &json!(["routine"])));
    admin.set_variable("prod region", "north");
    admin.set_variable("prod region --secret", "south");
    let event = &admin.events("kind=variable.set")[0]["details"];
    assert_eq!([&event["before"][0]["secret"], &event["after"][0]["secret"]], [false, true]);
    assert_lacks("the event", event.to_string(), &["north", "south"]);

    assert_says(&admin.refused("policy set --organization --signatures 0"), &["1 to 10"]);
    assert_says(&admin.refused("workspace update prod --label a/b"), &["cannot be a label"]);
}

#[test]
fn p4_nobody_acts_alone_while_another_workspace_has_an_approver() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "--label prod");
    world.workspace("other", "--label prod");
    admin.json(format!("user emails admin {}", admin.email()));
    alone(admin, "policy set --label prod --stateful *.orders");
    let (wanda, _) = admin.invite("wanda", "--role approver --workspace other");

    let own = world.merge_as(&admin.email(), &world.outside.resource("orders", "v2"));
    admin.sign_off(&own).json();
    assert_says(&admin.approval(&own).refused(), &["A second person must sign", "only admin"]);
    agree(admin, &wanda, "workspace update prod --clear-labels");

    let ann = world.person_confirmed_by(&wanda, "ann", "approver");
    let request = ask(admin, "policy set --label prod --clear-stateful");
    assert_says(&wanda.refused(format!("request approve {request}")), &["no request"]);
    ann.json(format!("request approve {request}"));

    let freeze = admin.json("freeze set other --for 1h --reason Incident");
    ask(&admin.service("ci", "approver"), format!("freeze lift {} --reason Deploy", freeze["id"].text()));
    world.workspace("empty", "");
    ann.json("freeze set empty --for 1h --reason Incident");
    ask(admin, "workspace delete empty");
}
