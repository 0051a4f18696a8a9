//! The main job from end to end: a guard is dropped, a second person signs, and the record says who destroyed what.

use std::path::Path;

use interlock_integration_tests::*;
use serde_json::{Value, json};

const ORDERS: &str = "terraform_data.orders";
const REASON: &str = "Restored from snapshot orders-0412";

#[test]
fn the_story_with_opentofu() {
    story("tofu");
}

#[test]
fn the_story_with_terraform() {
    story("terraform");
}

fn story(engine: &str) {
    let world = World::start();
    let web = world.outside.resource("web", "v1");
    world.deploy(&(world.outside.guarded("orders", "zone-a") + &web), &format!("--engine {engine}"));
    let old_id =
        world.admin.state("prod")["resources"].find("name", "orders")["instances"][0]["attributes"]["id"].clone();
    let ann = world.person("ann", "approver");
    let bo = world.person_confirmed_by(&ann, "bo", "approver");

    let run = world.merge_as(&ann.email(), &(world.outside.resource("orders", "zone-b") + &web));
    let run = run.expect("awaiting_approval");
    assert_review_tells_the_story(&run["review"]);
    assert_eq!(run.pending().len(), 2);
    assert_says(&ann.sign_off(&run).refused(), &["second person", "bo"]);
    assert_eq!(bo.json("audit who-destroyed *orders*"), json!([]));

    let items = run.pending().join(" --item ");
    let sign_off = format!("run sign-off {} --digest {} --item {items} --confirm {ORDERS}", run.id(), run.digest());
    assert_eq!(bo.cli(sign_off).reason(REASON).json()["pending"], json!([]));
    bo.approval(&run).json();
    let applied = bo.settle(&run).expect("applied");

    assert_eq!((applied.digest(), applied["approved_by"].text()), (run.digest(), "bo"));
    assert_eq!(world.outside.ledger()[2..], ["destroy orders zone-a", "create orders zone-b"]);
    assert_eq!((world.engines.count("plan"), world.engines.count("apply")), (2, 2));
    assert!(world.engines.calls().contains(&format!("{engine} apply")));
    assert_says(&bo.log(&run), &[ORDERS, "destroy orders zone-a"]);

    let destroyed = bo.json("audit who-destroyed *orders*");
    assert_eq!(destroyed.each("address"), [ORDERS]);
    let expected = json!({
        "workspace": "prod", "run": run.id(), "commit": world.repo.head(), "author": "ann@example.com",
        "signed_by": ["bo"], "reason": REASON, "real_id": old_id, "action": "replace",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&destroyed[0][field], value, "{field}");
    }
    assert_says(&bo.cli("audit who-destroyed *orders*").text(), &[ORDERS, "ann@example.com", "bo", REASON]);
    bo.verified_audit();
}

fn assert_review_tells_the_story(review: &Value) {
    assert_eq!(review["verdict"], "needs_sign_off");
    assert_eq!(review["summary"], json!({"add": 1, "change": 0, "destroy": 1}));
    assert_eq!(review["lines"].each("address"), [ORDERS]);
    let line = &review["lines"][0];
    assert_eq!((&line["action"], &line["stateful"]), (&json!("replace"), &json!(true)));
    assert_eq!(line["forced_by"], json!(["triggers_replace"]));
    let guard = review["overrides"].find("kind", "prevent_destroy_removed");
    assert_eq!((&guard["address"], &guard["file"]), (&json!(ORDERS), &json!("main.tf")));
}

/// Also gives what it printed.
pub fn start_demo(home: &Path) -> (Daemon, Value) {
    let mut command = clean_command(binary(), home);
    command.args(["demo", "--json", "--listen", "127.0.0.1:0"]).env("TMPDIR", home).current_dir(home);
    let mut demo = Daemon::spawn(&mut command, &home.join("demo"));
    let told = demo.wait_for_output(|out| serde_json::from_str(out).ok()).expect("the demo ended early");
    (demo, told)
}

#[test]
fn the_demo_waits_for_a_signature_on_the_story() {
    let home = tempfile::tempdir().unwrap();
    let (mut demo, told) = start_demo(home.path());

    let client =
        |person: &Value| Client::new(person["name"].text(), person["token"].text(), told["url"].text(), home.path());
    let people: Vec<Client> = told["people"].list().iter().map(client).collect();
    let run = Run(people[0].json(format!("run show {}", told["run"].text()))).expect("awaiting_approval");
    assert_eq!(told["run_url"], run["url"]);
    assert_eq!(run["review"]["overrides"].each("kind"), ["prevent_destroy_removed"]);
    for person in told["people"].list() {
        let login = json!({"name": person["name"], "password": person["password"]});
        people[0].call("POST", "/login", Some(&login)).expect(200);
    }

    let (signers, others): (Vec<_>, Vec<_>) =
        people.iter().partition(|person| person.show(&run)["you"]["sign"] == true);
    let is_author =
        |person: &&&Client| person.get("members").find("name", &person.name)["emails"].list().contains(&run["author"]);
    assert_says(&others.iter().find(is_author).unwrap().sign_off(&run).refused(), &["second person"]);
    signers[0].apply(&run);
    let destroyed = signers[0].json("audit who-destroyed *orders*");
    assert_eq!((&destroyed[0]["author"], &destroyed[0]["signed_by"]), (&run["author"], &json!([signers[0].name])));

    demo.signal(Signal::TERM);
    assert!(demo.wait().success());
    wait_until("the demo's processes to end", || demo.family().is_empty());
}

#[test]
fn real_providers_come_from_the_mirror_with_opentofu() {
    real_providers("tofu");
}

#[test]
fn real_providers_come_from_the_mirror_with_terraform() {
    real_providers("terraform");
}

fn real_providers(engine: &str) {
    let world = World::start();
    let config = format!(
        r#"
resource "random_pet" "name" {{}}
resource "local_file" "greeting" {{
  filename = {:?}
  content  = "hello ${{random_pet.name.id}}"
}}
"#,
        world.outside.path("greeting")
    );
    let run = world.plan_first(&config, &format!("--engine {engine}"));
    assert_eq!(run.lines(), ["create local_file.greeting", "create random_pet.name"]);

    let inits = world.engines.count("init");
    world.admin.apply(&run);
    assert_eq!(world.engines.count("init"), inits, "the apply ran init: {:?}", world.engines.calls());
    let state = world.admin.state("prod");
    let name = state["resources"].find("type", "random_pet")["instances"][0]["attributes"]["id"].text();
    assert_eq!(world.outside.read("greeting"), format!("hello {name}"));

    world.admin.plan("prod").expect("no_changes");
}
