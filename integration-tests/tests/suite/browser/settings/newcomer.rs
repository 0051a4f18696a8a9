//! From an empty organization to a first plan, and looking after the repository.

use interlock_integration_tests::*;

use super::super::chromium::Browser;
use super::SETTINGS;

const TOKEN: &str = "a-read-only-token";
const NEEDS_AN_INPUT: &str = r#"
terraform {
  cloud {}
}
variable "size" {}
resource "terraform_data" "web" { input = var.size }
"#;

#[test]
fn a_newcomer_reaches_a_first_plan_by_pages_alone_and_without_javascript() {
    let world = World::start();
    world.repo.write("envs/prod/main.tf", NEEDS_AN_INPUT).commit("Add the web server");
    let host = GitHost::serve(&world.repo, TOKEN);
    let browser = Browser::without_javascript(&world);
    let stdout = world.server.stdout();
    browser.open(&format!("/invite/{}", stdout.split_once("/invite/").unwrap().1.lines().next().unwrap()));
    browser.submit("#invitation", &[("password", "a long password"), ("repeated", "a long password")]);
    browser.click("#account-menu summary");
    browser.follow("#account-menu a");
    browser.submit("#new-org", &[("name", "shop")]);

    browser.sees("#first-plan", &["0 of 5 done"]);
    browser.follow("#first-plan .primary");
    browser.submit("#new-repo", &[("name", "code"), ("url", &host.url)]);
    browser.sees("#refusal", &["asks for credentials", "“Access token”"]);
    browser.submit("#new-repo", &[("token", TOKEN)]);
    assert_eq!(browser.value("#secret").len(), 64);

    browser.follow("#next-step a");
    browser.submit("#new-workspace", &[("name", "prod"), ("dir", "envs/nowhere")]);
    browser.sees("#refusal", &["Check the directory and the branch"]);
    browser.submit("#new-workspace", &[("dir", "envs/prod")]);
    browser.sees("#refusal", &["declares the backend", "under “Existing state”"]);
    browser.choose("#new-workspace", "existing", "new");
    browser.submit("#new-workspace", &[]);
    browser.sees("#done", &["its first plan is queued"]);
    let admin = world.admin.in_org("shop");
    admin.settle(&admin.newest_run("prod")).expect("failed");

    browser.open("/orgs/shop/settings");
    browser.sees("#first-plan", &["2 of 5 done"]);
    browser.follow("#first-plan .primary");
    browser.choose("#add", "env", "off");
    browser.choose("#add", "visibility", "plain");
    browser.submit("#add", &[("key", "size"), ("value", "large")]);
    browser.follow("#plan button");
    admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    browser.open(&browser.path());
    browser.sees("main", &["Awaiting approval", "1 to add"]);

    browser.open("/orgs/shop/settings");
    browser.follow("#first-plan .primary");
    browser.submit("#addresses", &[("emails", "admin@example.com")]);
    browser.open("/orgs/shop/settings");
    browser.sees("#first-plan", &["4 of 5 done"]);
    browser.sees("#first-plan .primary", &["Invite someone"]);
}

#[test]
fn p8_a_repositorys_secrets_are_shown_once_or_never() {
    let world = World::start();
    world.repo.write("main.tf", "").commit("Begin");
    let host = GitHost::serve(&world.repo, TOKEN);
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ada", "admin"), SETTINGS);
    browser.is_accessible();

    browser.open(&format!("{SETTINGS}/new-repository"));
    browser.click("#ssh summary");
    let with_password = host.url.replace("://", "://ada:in-the-address@");
    let secrets = [("token", "a-wrong-token"), ("ssh_key", "a-private-key"), ("ssh_passphrase", "a-passphrase")];
    browser.submit("#new-repo", &[&[("name", "code"), ("url", &with_password)], &secrets[..]].concat());
    assert_eq!([browser.value("[name=name]"), browser.value("[name=url]")], ["code", &host.url]);
    browser.lacks(&["in-the-address", "a-wrong-token", "a-private-key", "a-passphrase"]);
    browser.is_accessible();
    browser.submit("#new-repo", &[("token", TOKEN)]);
    let first = Webhook { url: browser.value("#webhook-url"), secret: browser.take_secret() };
    assert_eq!(browser.path(), format!("{SETTINGS}/repositories/code"));
    first.push();

    browser.click("#webhook summary");
    browser.submit("#rotate", &[]);
    Webhook { url: first.url.clone(), secret: browser.take_secret() }.push();
    assert_eq!(first.deliver(Forge::GitHub, &serde_json::json!({"ref": "refs/heads/main"})).status, 401);

    browser.submit("#access", &[("token", "an-outdated-token")]);
    browser.sees("#access #refusal", &["refused authentication"]);
    browser.lacks(&["an-outdated-token"]);
    browser.submit("#access", &[("token", TOKEN)]);
    browser.submit("#sync", &[]);
    browser.sees("#done", &["Fetched"]);
    browser.click("#removing summary");
    browser.submit("#remove", &[]);
    browser.is_accessible();
    assert_eq!(world.admin.json("repo list").each("name"), ["infra"]);
}
