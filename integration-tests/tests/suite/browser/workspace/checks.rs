//! Checks, their schedule and the dashboard.

use interlock_integration_tests::*;

use crate::browser::chromium::Browser;
use crate::browser::{HOME, PROD};

#[test]
#[ignore = "slow"]
fn a_check_is_scheduled_and_started_by_pages_and_its_drift_reaches_the_dashboard() {
    let world = World::start();
    let motd = world.outside.path("motd");
    world.deploy(&format!("resource \"local_file\" \"motd\" {{\n  filename = {motd:?}\n  content = \"Hi\"\n}}\n"), "");
    std::fs::remove_file(motd).unwrap();

    let browser = Browser::start(&world);
    browser.open_as(&world.person("ada", "admin"), PROD);
    browser.sees("#drift", &["Never checked"]);
    browser.follow("#drift a[href$=checks]");
    browser.fill("#schedule [name=cron]", "<b>nightly");
    browser.follow("#schedule button");
    browser.sees("#schedule", &["<b>nightly", "such as '0 3 * * *'"]);
    browser.fill("#schedule [name=cron]", "0 3 29 2 *");
    browser.follow("#schedule button");
    browser.sees("#timing", &["0 3 29 2 *", "UTC", "Next due"]);
    browser.is_accessible();
    browser.follow("#check button");
    world.admin.settle(&world.admin.newest_run("prod")).expect("planned");

    browser.open(&format!("{HOME}/drift?show=drifted"));
    browser.sees("#checked", &["prod", "Drifted", "1 open record"]);
    browser.sees("#urgent", &["local_file.motd"]);
    assert!(browser.count("#course rect.warning") > 0);
    browser.is_accessible();
    browser.fits_a_phone();
    assert_eq!(world.admin.get("drift/overview")["ages"].find("kind", "deleted")["under_a_day"], 1);
    browser.open(&format!("{HOME}/workspaces?show=drifted"));
    browser.sees("#workspaces", &["prod", "Drifted"]);
}
