//! Why a run started, and what its workspace watches.

use interlock_integration_tests::*;

use super::chromium::Browser;
use super::page_of;

#[test]
#[ignore = "slow"]
fn an_admin_follows_a_runs_cause_to_the_patterns_and_mends_a_mistake_in_them() {
    let world = World::without_runner();
    let config = "locals {\n  motd = file(\"../<b>motd\")\n  key = file(var.key)\n}\n";
    world.repo.write("prod/main.tf", config).commit("Begin");
    world.admin.json("workspace create prod --repo infra --dir prod");
    world.repo.write("<b>motd", "hello").commit("Greet");
    let browser = Browser::start(&world);

    browser.open_as(&world.person("ada", "admin"), &page_of(&world.announce()));
    browser.click("#cause summary");
    browser.sees("#cause", &["<b>motd", "read by the root at prod/main.tf:2"]);
    browser.follow("#cause a");
    browser.sees("#watched", &["prod/", "<b>motd"]);
    browser.sees("#doubts", &["prod/main.tf:3"]);
    browser.fill("#patterns [name=paths]", "keys/[");
    browser.fill("#patterns [name=ignore]", "**");
    browser.follow("#patterns button");
    browser.sees("#patterns", &["cannot be used"]);
    browser.is_accessible();
    browser.fill("#patterns [name=paths]", "keys");
    browser.follow("#patterns button");

    browser.sees("#watched", &["keys", "extra paths"]);
    assert_eq!(world.admin.json("triggers show prod")["patterns"]["ignore"][0], "**");
}
