//! Channels for notifications.

use interlock_integration_tests::*;
use serde_json::json;

use super::HOME;
use super::chromium::Browser;
use super::session::Session;
use crate::notifications::receivers::{Hooks, TOKEN};

#[test]
#[ignore = "slow"]
fn an_admin_adds_tests_changes_and_removes_a_channel() {
    let (world, hooks) = (World::without_runner(), Hooks::start());
    let admin = &world.admin;
    let (printed, password) = (world.server.stdout(), admin.password());
    let link = format!("/invite/{}", printed.split_once("/invite/").unwrap().1.lines().next().unwrap());
    Session::guest(&admin.url).post(&link, &[("password", &password), ("repeated", &password)]);
    let browser = Browser::start(&world);
    let page = || browser.evaluate("document.documentElement.outerHTML").to_string();

    browser.open_as(admin, &format!("{HOME}/settings/notifications"));
    browser.click("#add-webhook summary");
    browser.fill("#webhook [name=name]", "ops");
    browser.fill("#webhook [name=url]", &hooks.url("ops"));
    browser.fill("#webhook [name=labels]", "Prod, a/b");
    browser.follow("#webhook button");
    browser.sees("#add-webhook", &["cannot be a label", "Enter it again"]);
    assert_lacks("a refused form", page(), &[TOKEN]);
    browser.is_accessible();
    browser.fill("#webhook [name=url]", &hooks.url("ops"));
    browser.fill("#webhook [name=labels]", "Prod");
    browser.follow("#webhook button");
    assert!(browser.value("#secret").starts_with("whsec_"));
    browser.sees("#unused-labels", &["No workspace has the label prod"]);

    hooks.answer(&["404 Not Found"]);
    browser.follow("#test button");
    browser.sees("#tested", &["did not arrive", "404"]);
    browser.follow("#test button");
    browser.sees("#tested", &["took the test message"]);
    browser.sees("#deliveries", &["Delivered", "Failed"]);
    browser.click("#settings summary");
    browser.is_accessible();
    browser.fits_a_phone();
    browser.click("#change [name=drift]");
    browser.follow("#change button");
    assert_lacks("the channel's page", page(), &[TOKEN, "whsec_"]);
    let channel = admin.get("channels/ops");
    assert_eq!((channel["events"].list().len(), &channel["labels"]), (8, &json!(["prod"])));

    browser.click("#channel summary");
    browser.follow("#remove button");
    browser.sees("#channels", &["No channels"]);
}
