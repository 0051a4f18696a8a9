//! A state's history, its rebuild, and the inventory.

use interlock_integration_tests::*;
use serde_json::json;

use super::chromium::Browser;
use super::{HOME, PROD};

#[test]
#[ignore = "slow"]
fn a_viewer_follows_a_state_through_its_versions_and_finds_its_objects() {
    let config = |size| format!("resource \"terraform_data\" \"orders\" {{ input = \"<b>{size}</b>\" }}\n");
    let world = World::start();
    world.deploy(&config(1), "--stateful *.orders");
    world.admin.apply(&world.merge_as("dev@example.com", &config(2)));
    let browser = Browser::start(&world);
    let look = |selector: &str, phrases: &[&str]| {
        browser.sees(selector, phrases);
        browser.is_accessible();
        browser.fits_a_phone();
    };

    browser.open_as(&world.person("vi", "viewer"), &format!("{PROD}/state"));
    look("#state", &["dev@example.com", "Change the configuration", "Approved by admin"]);
    browser.follow("#state a[href*=diff]");
    look("#objects", &["Changed", "terraform_data.orders", "<b>1</b>", "<b>2</b>"]);
    browser.click("[name=from] option:last-child");
    browser.follow("#compare button");
    browser.sees("#objects", &["1 added"]);

    browser.open(&format!("{HOME}/inventory/unguarded"));
    look("main", &["terraform_data.orders", "main.tf:1", "prevent_destroy = true"]);
    browser.follow("main a[href$=duplicates]");
    browser.sees("main", &["No object is known to be managed twice"]);
    browser.open(&format!("{HOME}/inventory?pattern=orders"));
    browser.follow("#found a");
    look("#found", &["1 object", "terraform_data.orders", "prod"]);

    world.admin.push_state("prod", json!({"version": 4, "serial": 1, "lineage": "lost", "resources": []})).json();
    world.admin.plan("prod");
    browser.open(&format!("{PROD}/state"));
    browser.follow("a[href$=rebuild]");
    browser.sees("#imports", &["to = terraform_data.orders"]);
    browser.follow("#check button");
    look("#check", &["does not rebuild the state", "Created", "Add its import block"]);
}
