//! Starting and stopping runs, the ways out of a hold, requests, and long lists.

mod checks;

use interlock_integration_tests::*;

use super::chromium::Browser;
use super::{HOME, PROD, page_of};

#[test]
#[ignore = "slow"]
fn each_kind_of_run_starts_from_the_workspace() {
    let world = World::start();
    world.deploy(&(world.outside.resource("orders", "v1") + &world.outside.resource("cache", "v1")), "");

    let browser = Browser::start(&world);
    browser.open_as(&world.person("olga", "operator"), PROD);
    let start = |mode: &str, replace: &str, target: &str| {
        browser.open(PROD);
        browser.click("#start-run summary");
        browser.click(&format!("[value={mode}]"));
        browser.fill("[name=replace]", replace);
        browser.fill("[name=target]", target);
        browser.follow("#start button");
    };

    start("destroy", "", "-oops");
    browser.sees("#start #refusal", &["not a resource address"]);
    assert_eq!([browser.value("[name=mode]:checked"), browser.value("[name=target]")], ["destroy", "-oops"]);
    browser.is_accessible();

    start("plan", "terraform_data.cache\n\n terraform_data.orders\n", "");
    browser.sees("#others", &["Replace", "terraform_data.cache", "terraform_data.orders"]);
    start("destroy", "", "terraform_data.cache");
    browser.sees("#headline", &["will destroy terraform_data.cache, because this is a destroy run"]);
    browser.follow("#cancel button");
    browser.sees("#status", &["Cancelled"]);
    start("refresh", "", "");
    browser.sees("#run-heading", &["Refresh run", "No changes"]);
}

#[test]
#[ignore = "slow"]
fn killing_follows_a_cancel_and_two_people_release_the_hold() {
    let mut world = World::start();
    let gate = world.outside.gate("slow");
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    world.admin.release(&run);
    gate.wait_for_arrival();
    // A stopped engine cannot answer the interrupt.
    world.server.engine().signal(Signal::STOP);
    let ann = world.person("ann", "approver");
    let bo = world.person_confirmed_by(&ann, "bo", "approver");
    let browser = Browser::start(&world);

    browser.open_as(&ann, &page_of(&run));
    assert_eq!(browser.count("#kill"), 0);
    browser.follow("#cancel button");
    browser.click("#killing summary");
    browser.sees("#kill", &["the workspace will be held"]);
    browser.follow("#kill button");
    browser.sees("#status", &["Interrupted"]);
    browser.sees("#outcome-unknown", &["terraform_data.orders"]);

    browser.follow("#verdict a");
    browser.fill("#force-unlock [name=reason]", "The engine was killed");
    browser.follow("#force-unlock button");
    browser.sees("main", &["Pending", "The engine was killed", "a second person must confirm"]);
    assert_eq!(browser.count("main .primary"), 0);
    browser.sign_out();

    browser.open_as(&bo, HOME);
    browser.sees("#held", &["prod", "interrupted"]);
    browser.is_accessible();
    browser.follow("#requests .row-title");
    browser.is_accessible();
    browser.follow("main .primary");
    browser.sees("#decided", &["Done", "Decided by bo"]);
    assert!(bo.workspace("prod")["held"].is_null());
}

#[test]
#[ignore = "slow"]
fn a_candidate_is_adopted_after_a_request_to_reject_it_is_withdrawn() {
    let world = World::start();
    let run = world.plan_first(&world.outside.resource("orders", "v1"), "");
    world.engines.fail_state_writes();
    world.admin.release(&run);
    world.admin.settle(&run).expect("interrupted");
    let browser = Browser::start(&world);
    browser.open_as(&world.person("ann", "approver"), PROD);

    browser.fill("[id^=candidate] [name=reason]", "It looks wrong");
    browser.follow("[id^=candidate] button[formaction$=reject]");
    browser.follow("main button[formaction$=reject]");
    browser.sees("#decided", &["Rejected", "It looks wrong"]);

    browser.open(PROD);
    browser.fill("[id^=candidate] [name=reason]", "It matches what exists");
    browser.follow("[id^=candidate] button:not([formaction])");
    world.admin.json(format!("request approve {}", world.admin.get("requests?status=pending")[0]["id"].text()));
    assert_eq!(world.admin.resources("prod"), ["terraform_data.orders"]);
}

#[test]
#[ignore = "slow"]
fn runs_and_events_come_in_pages_that_keep_their_filter() {
    let world = World::without_runner();
    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    world.admin.json("workspace create prod --repo infra");
    for _ in 2..=52 {
        world.admin.call("POST", "workspaces/prod/runs", Some(&serde_json::json!({"destroy": true}))).expect(200);
    }
    let browser = Browser::start(&world);

    browser.open_as(&world.person("vi", "viewer"), PROD);
    assert_eq!((browser.count("#runs .row"), browser.count("#start")), (20, 0));
    browser.follow("[rel=next]");
    browser.sees("#runs .row", &["#32"]);
    browser.follow("[rel=next]");
    assert_eq!((browser.count("#runs .row"), browser.count("[rel=next]")), (12, 0));

    browser.open(&format!("{HOME}/audit/events"));
    browser.fill("[name=kind]", "run.queued");
    browser.follow("#search button");
    assert_eq!(browser.count("#events .entry"), 50);
    browser.fits_a_phone();
    browser.follow("[rel=next]");
    assert_eq!((browser.count("#events .entry"), browser.value("[name=kind]")), (2, "run.queued".to_owned()));
}
