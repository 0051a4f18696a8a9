//! People, tokens and one's own account.

use interlock_integration_tests::*;
use serde_json::json;

use super::super::chromium::Browser;
use super::{MARKUP, SETTINGS, confirm};

#[test]
#[ignore = "slow"]
fn a_person_is_invited_given_roles_and_removed() {
    let world = World::without_runner();
    world.repo.write("main.tf", "").commit("Begin");
    world.admin.json("workspace create prod --repo infra");
    let bo = || world.admin.json("user list").find("name", "bo").clone();
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ada", "admin"), &format!("{SETTINGS}/people"));

    browser.choose("#invite", "role", "approver");
    browser.submit("#invite", &[("name", MARKUP), ("email", "bo@example.com")]);
    browser.sees("#invite #refusal", &["cannot be a name"]);
    assert_eq!([browser.value("[name=name]"), browser.value("[name=role]:checked")], [MARKUP, "approver"]);
    assert_eq!(browser.count("#injected"), 0);
    browser.submit("#invite", &[("name", "bo")]);
    browser.sees("#requested", &["waits for a second person", "Make bo approver"]);
    let link = browser.take_secret();
    world.admin.bare_cli(format!("login --invite {link} --password-stdin")).stdin("the password of bo").json();
    confirm(&world.admin);

    browser.open(&format!("{SETTINGS}/people/bo"));
    assert_eq!(browser.value("#role :checked"), "approver");
    browser.choose("#role", "role", "none");
    browser.submit("#role", &[]);
    browser.choose("#workspace-role", "role", "operator");
    browser.submit("#workspace-role", &[("workspace", "prod")]);
    browser.click("[name=allowed]");
    browser.submit("#state-access", &[]);
    browser.is_accessible();
    let expected = [json!(null), json!([{"workspace": "prod", "role": "operator"}]), json!(true)];
    assert_eq!(["role", "workspace_roles", "reads_raw_state"].map(|field| bo()[field].take()), expected);

    browser.submit("#addresses", &[("emails", "bo@example.org\nB@example.org")]);
    assert_eq!(browser.value("[name=emails]"), "bo@example.com", "nothing changes before the second person");
    browser.follow("#requested a");
    browser.sees(":target table", &["bo@example.com", "b@example.org, bo@example.org"]);
    browser.is_accessible();
    browser.sign_out();

    // Someone with a role in one workspace only is offered nothing that would refuse them.
    browser.open_as(&Client::new("bo", "", &world.admin.url, world.root()), SETTINGS);
    let offered = browser.evaluate("[...document.querySelectorAll('.settings-menu a')].map((link) => link.pathname)");
    for path in offered.list() {
        browser.open(path.text());
        browser.lacks(&["Not allowed", "Not found"]);
    }
    browser.follow("#sign-out button");

    browser.open_as(&Client::new("ada", "", &world.admin.url, world.root()), &format!("{SETTINGS}/people/bo"));
    browser.follow("#workspace-roles .row button");
    assert_eq!(bo()["workspace_roles"], json!([]));
    browser.click("#removing summary");
    browser.submit("#remove", &[]);
    assert_eq!(browser.count("#people .row"), 2);
}

#[test]
#[ignore = "slow"]
fn tokens_work_until_they_are_revoked_or_the_password_changes() {
    let world = World::start();
    let ada = world.person("ada", "admin");
    let browser = Browser::start(&world);
    browser.open_as(&ada, &format!("{SETTINGS}/tokens"));

    browser.choose("#new-token", "role", "operator");
    browser.submit("#new-token", &[("name", "ci")]);
    let service = ada.with_token(&browser.take_secret());
    assert_eq!(service.json("org list")[0]["role"], "operator");
    browser.click("#tokens summary");
    browser.submit("#tokens", &[]);
    browser.sees("#done", &["Revoked"]);
    service.refused("whoami");

    browser.follow(".settings-menu [href='/account']");
    assert_eq!(browser.count("#new-org"), 0);
    browser.submit("#new-token", &[("password", "not her password")]);
    browser.sees("#new-token #refusal", &["wrong"]);
    browser.submit("#new-token", &[("password", &ada.password())]);
    let personal = ada.with_token(&browser.take_secret());
    assert_eq!(personal.json("whoami")["name"], "ada");
    browser.follow("#tokens .row button");
    personal.refused("whoami");

    let change = |repeated| {
        browser.submit("#password", &[("current", &ada.password()), ("new", "a new password"), ("repeated", repeated)]);
    };
    change("a slip");
    browser.sees("#password #refusal", &["differ"]);
    browser.lacks(&[&ada.password(), "a new password"]);
    ada.json("whoami");
    change("a new password");
    browser.sees("#done", &["The password is changed"]);
    ada.refused("whoami");
}
