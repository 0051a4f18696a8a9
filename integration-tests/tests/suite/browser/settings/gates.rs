//! Policy, freezes and break-glass.

use interlock_integration_tests::*;
use serde_json::json;

use super::super::chromium::Browser;
use super::super::{HOME, PROD};
use super::{MARKUP, SETTINGS, confirm};

#[test]
#[ignore = "slow"]
fn a_workspace_shows_which_level_each_part_of_its_policy_comes_from() {
    let world = World::without_runner();
    world.repo.write("main.tf", "").commit("Begin");
    world.admin.json("workspace create prod --repo infra --label env:prod");
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ada", "admin"), &format!("{SETTINGS}/policy"));

    browser.submit("#policy", &[("exemptions", "terraform_data.job*")]);
    browser.sees("#requested", &["waits for a second person"]);
    browser.is_accessible();
    confirm(&world.admin);
    browser.follow("#labels .row-title");
    browser.click("[name=forbid_exemptions]");
    browser.submit("#policy", &[("signatures", "11")]);
    browser.sees("#policy #refusal", &["from 1 to 10"]);
    browser.submit("#policy", &[("signatures", "2")]);
    browser.sees("main", &["Saved", "Label env:prod"]);
    browser.is_accessible();

    browser.follow("#reached a");
    browser.submit("#policy", &[("stateful", MARKUP)]);
    browser.sees_markup("#effective");
    browser.is_accessible();
    let rows = "[...document.querySelectorAll('#effective tbody tr')].map((row) => [...row.cells].map((cell) => cell.innerText))";
    let rows = browser.evaluate(rows);
    for row in [
        ["Signatures for a line that loses data", "2", "label env:prod"],
        ["Stateful", MARKUP, "this workspace"],
        ["Exemptions", "Forbidden", "label env:prod"],
        ["Exempt, but not in force", "terraform_data.job*", "the organization"],
    ] {
        assert!(rows.list().contains(&json!(row)), "no {row:?} in {rows:#}");
    }
}

#[test]
#[ignore = "slow"]
fn a_freeze_keeps_an_apply_waiting_until_it_is_lifted() {
    let world = World::start();
    let run = world.plan_first(&world.outside.resource("orders", "v1"), "--label prod");
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ann", "approver"), PROD);

    browser.follow("#emergency a");
    assert_eq!(browser.value("[name=target]"), "workspace/prod");
    browser.choose("#freeze", "target", "label/prod");
    let until = browser.value("[name=until]");
    browser.evaluate("document.querySelector('[name=until]').value = '2001-01-01T00:00'");
    browser.submit("#freeze", &[("reason", MARKUP)]);
    browser.sees("#freeze #refusal", &["must lie in the future"]);
    browser.evaluate(&format!("document.querySelector('[name=until]').value = '{until}'"));
    browser.submit("#freeze", &[]);
    browser.sees("#freezes", &["All with the label prod", "In force", &until.replace('T', " ")]);
    browser.sees_markup("#freezes");

    world.admin.release(&run);
    world.admin.settle(&run).expect("approved");
    browser.open(PROD);
    browser.sees_markup("[id^=freeze-]");
    browser.is_accessible();
    browser.follow("[id^=freeze-] a");
    browser.click("#freezes summary");
    browser.is_accessible();
    browser.submit("#freezes", &[("reason", "The sale is over")]);
    world.admin.wait_for_status(&run, "applied");
    browser.follow("#freezes .box-head a");
    browser.sees("#freezes", &["Lifted by ann"]);
}

#[test]
#[ignore = "slow"]
fn break_glass_is_granted_by_two_used_alone_and_reviewed_by_another() {
    let world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let ada = world.person("ada", "admin");
    let bo = world.person_confirmed_by(&ada, "bo", "approver");
    let page = format!("{SETTINGS}/break-glass");
    let browser = Browser::start(&world);
    browser.open_as(&ada, PROD);
    assert_eq!(browser.count("#break-glass"), 0);

    browser.open(&page);
    browser.choose("#grant", "person", "ada");
    browser.submit("#grant", &[("workspace", "prod")]);
    browser.sees("#requested", &["waits for a second person"]);
    confirm(&bo);
    browser.open(PROD);
    browser.click("#breaking summary");
    browser.submit("#break-glass", &[("reason", MARKUP)]);
    browser.sees_markup("#glass-open");
    browser.is_accessible();

    let versions = ada.json("state versions prod");
    ada.cli(format!("state restore prod {}", versions.list().last().unwrap()["id"].text())).reason("Damaged").json();
    browser.open(&format!("{HOME}/requests"));
    browser.sees("main .primary", &["Confirm alone"]);
    browser.follow("main .primary");
    browser.sees("#decided", &["Acted alone, with break-glass"]);
    browser.open(&page);
    browser.submit("[id^=opening]", &[]);
    browser.sees("[id^=opening]", &["Awaits review", "another approver must review it"]);
    browser.follow("#grants button");
    browser.sees("#grants", &["Nobody"]);
    browser.sign_out();

    browser.open_as(&bo, &page);
    browser.sees("[id^=opening]", &["ada broke the glass in prod", "Replace the state of prod"]);
    browser.is_accessible();
    browser.submit("[id^=opening]", &[("reason", "It was needed")]);
    browser.sees("main", &["none waits for a review"]);
    browser.open(&format!("{page}?all=on"));
    browser.sees("[id^=opening]", &["Reviewed by bo", "It was needed"]);
    browser.sees_markup("[id^=opening]");
}
