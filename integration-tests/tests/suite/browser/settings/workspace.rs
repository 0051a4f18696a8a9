//! A workspace's settings, variables and state.

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::super::PROD;
use super::super::chromium::Browser;
use super::super::session::{Session, header};
use super::{MARKUP, SETTINGS, confirm};

#[test]
#[ignore = "slow"]
fn only_what_was_edited_changes_and_a_weaker_gate_waits() {
    let world = World::without_runner();
    world.repo.write("main.tf", "").write("next/main.tf", "").commit("Begin");
    let (admin, browser) = (&world.admin, Browser::start(&world));
    let settings = |names: [&str; 3]| names.map(|name| admin.workspace("prod")[name].take());
    browser.open_as(&world.person("ada", "admin"), &format!("{SETTINGS}/workspaces/new"));
    browser.click("#gates summary");
    browser.click("[name=self_sign_off]");
    browser.is_accessible();
    browser.submit("#new-workspace", &[("name", "prod"), ("labels", "eu, prod"), ("stateful", "module.db.*")]);
    let created = [json!(["eu", "prod"]), json!(["module.db.*"]), json!(true)];
    assert_eq!(settings(["labels", "stateful", "self_sign_off"]), created);

    browser.open(&format!("{PROD}/settings"));
    admin.json("workspace update prod --self-sign-off false");
    browser.submit("#gates", &[("plan_ttl", "soon")]);
    browser.sees("#gates #refusal", &["not a length of time"]);
    browser.submit("#gates", &[("plan_ttl", "2 hours")]);
    browser.sees("#done", &["Saved"]);
    browser.submit("#labels", &[("labels", "eu us")]);
    let changed = [json!(7200), json!(false), json!(["eu", "us"])];
    assert_eq!(settings(["plan_ttl_seconds", "self_sign_off", "labels"]), changed, "a stale page undoes nothing");

    browser.submit("#source", &[("dir", "next")]);
    browser.sees("#requested", &["waits for a second person"]);
    browser.click("#deleting summary");
    browser.is_accessible();
    browser.follow("#requested a");
    browser.sees(":target table", &["Weakens", "none", "next"]);
    confirm(admin);
    browser.open(&format!("{SETTINGS}/workspaces?q=NEXT"));
    browser.is_accessible();
    browser.follow("#workspaces .row-title");

    browser.click("#deleting summary");
    browser.submit("#delete", &[("confirm", "pro"), ("reason", MARKUP)]);
    browser.sees("#delete #refusal", &["type its name exactly"]);
    assert_eq!(browser.value("#delete [name=reason]"), MARKUP);
    browser.submit("#delete", &[("confirm", "prod")]);
    browser.sees("main", &["The workspace is deleted", "No workspaces yet"]);
    browser.open(&format!("{PROD}/state"));
    browser.sees("main", &["This workspace was deleted", "The empty first state", "Download"]);
}

#[test]
fn p8_a_secret_variable_can_be_replaced_and_never_read() {
    let world = World::without_runner();
    world.repo.write("main.tf", "").commit("Begin");
    world.admin.json("workspace create prod --repo infra");
    let variables = || world.admin.json("var list prod");
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ada", "admin"), &format!("{PROD}/variables"));

    let text = format!("\n{MARKUP}\n");
    browser.choose("#add", "env", "off");
    browser.choose("#add", "visibility", "plain");
    browser.submit("#add", &[("key", "not a name"), ("value", &text)]);
    browser.sees("#add #refusal", &["not a variable name"]);
    browser.submit("#add", &[("key", "motto")]);
    browser.sees_markup("#variables");
    browser.follow("#variables a");
    browser.submit("#change", &[]);
    assert_eq!(variables()[0]["value"], text, "saving it unchanged keeps every byte");

    browser.choose("#add", "env", "off");
    browser.choose("#add", "visibility", "secret");
    browser.choose("#add", "phase", "apply");
    browser.submit("#add", &[("key", "API_KEY"), ("value", "the-first-secret")]);
    browser.sees("#add #refusal", &["cannot have a phase"]);
    browser.lacks(&["the-first-secret"]);
    browser.choose("#add", "env", "on");
    browser.submit("#add", &[("value", "the-first-secret")]);
    browser.follow("#variables a[href*=API_KEY]");
    browser.is_accessible();
    browser.lacks(&["the-first-secret"]);
    browser.submit("#change", &[("value", "the-second-secret")]);
    browser.sees("#variables", &["API_KEY", "Apply only", "Secret"]);
    browser.lacks(&["the-second-secret"]);
    let stored = ["value", "secret", "env", "phase"].map(|field| variables().find("key", "API_KEY")[field].clone());
    assert_eq!(stored, [json!(null), json!(true), json!(true), json!("apply")]);

    browser.follow("#variables a[href*=API_KEY]");
    browser.submit("#remove", &[]);
    assert_eq!(variables().each("key"), ["motto"]);
    browser.click("#forgetting summary");
    browser.choose("#forget", "env", "on");
    browser.submit("#forget", &[("key", "API_KEY")]);
    assert_eq!(world.admin.events("kind=variable.removed")[0]["details"]["forgotten"], true);
}

#[test]
fn p5_state_is_downloaded_restored_and_pushed_with_a_second_person() {
    let world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let (admin, ada) = (&world.admin, world.person("ada", "admin"));
    let download = Session::of(&ada).post(&format!("{PROD}/state/download"), &[]);
    assert_says(header(&download, "content-disposition"), &["attachment", "prod-current.tfstate"]);
    assert_eq!(admin.events("kind=state.read").each("actor"), ["ada"]);
    assert_eq!(serde_json::from_str::<Value>(&download.body).unwrap(), admin.state("prod"));
    let browser = Browser::start(&world);
    browser.open_as(&ada, &format!("{PROD}/state"));
    browser.sees("#state .row", &["Current", "1 resource"]);

    browser.follow("#state .row:last-child a.button");
    browser.is_accessible();
    browser.submit("#restore", &[("reason", MARKUP)]);
    browser.follow("#requested a");
    browser.sees(":target", &["No longer managed (1): terraform_data.orders"]);
    browser.sees_markup(":target");
    confirm(admin);
    assert_eq!(admin.resources("prod"), [""; 0]);

    let file = world.root().join("moving.tfstate");
    let push = |content: Vec<u8>, fields: &[(&str, &str)]| {
        std::fs::write(&file, content).unwrap();
        browser.submit("#push", &[&[("state", file.to_str().unwrap())], fields].concat());
    };
    browser.open(&format!("{PROD}/state"));
    browser.click("#pushing summary");
    push(b"{\"cut\": ".to_vec(), &[("reason", "Back\nagain")]);
    browser.sees("#push #refusal", &["state"]);
    browser.is_accessible();
    // As PowerShell saves it.
    push(format!("\u{feff}{}", download.body).encode_utf16().flat_map(u16::to_le_bytes).collect(), &[]);
    browser.sees("#requested", &["waits for a second person", "a pushed file"]);
    assert_eq!(admin.get("requests?status=pending")[0]["reason"], "Back\nagain");
    confirm(admin);
    assert_eq!(admin.resources("prod"), ["terraform_data.orders"]);
}
