//! Syncing a pasted file.

use super::HOME;
use super::chromium::Browser;
use crate::declared::{file, idle_with_roots};

#[test]
#[ignore = "slow"]
fn an_admin_pastes_a_file_mends_it_sees_its_changes_and_makes_them() {
    let world = idle_with_roots();
    let ada = world.person("ada", "admin");
    let browser = Browser::start(&world);
    let show = |workspace: &str| {
        browser.fill("textarea", &format!("\n{}", file(&[workspace])));
        browser.follow("#show");
        browser.is_accessible();
        browser.fits_a_phone();
    };

    browser.open_as(&ada, &format!("{HOME}/workspaces"));
    browser.follow("#sync");
    show("name: app, dir: app, <b>labels: prod");
    browser.sees("#mistakes", &["Line 5", "<b>labels"]);
    assert!(browser.value("textarea").starts_with("\nversion: 1"));
    show("name: app, dir: app, auto_apply: true");
    browser.sees("#changes", &["1 to create", "ask a second person", "Weakens"]);
    browser.follow("#make button");
    browser.sees("#changes", &["Done", "See the request"]);
    assert_eq!(ada.workspace("app")["auto_apply"], false);

    browser.follow("#present");
    browser.follow("#show");
    browser.sees("#changes", &["withdraw a request"]);
    world.admin.json(format!("request approve {}", ada.json("request list")[0]["id"].as_str().unwrap()));
    browser.follow("#make button");
    browser.sees("#refusal", &["changed since"]);
    assert!(browser.value("textarea").contains("name: app"));
}
