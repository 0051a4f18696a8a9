//! Joining, signing in and switching organization.

use interlock_integration_tests::*;
use serde_json::json;

use super::HOME;
use super::chromium::Browser;

const PASSWORD: &str = "a long enough password";

#[test]
fn the_first_admin_sets_a_password_and_is_led_to_a_first_plan() {
    let world = World::start();
    let stdout = world.server.stdout();
    let link = format!("/invite/{}", stdout.split_once("/invite/").unwrap().1.lines().next().unwrap());
    let browser = Browser::start(&world);
    let choose = |password: &str, repeated: &str| {
        browser.fill("[name=password]", password);
        browser.fill("[name=repeated]", repeated);
        browser.follow("#invitation button");
    };

    browser.open(&link);
    browser.fits_a_phone();
    choose(PASSWORD, "a typing mistake");
    browser.sees("#refusal", &["The two passwords differ"]);
    choose("short", "short");
    browser.sees("#refusal", &["characters"]);
    choose(PASSWORD, PASSWORD);

    browser.sees("#first-plan", &["1 of 5 done", "Create a workspace"]);
    browser.fits_a_phone();
    assert_eq!(browser.evaluate("[document.referrer, document.cookie]"), json!([format!("{}/", world.server.url), ""]));
    let cookies = browser.cookies();
    let session = cookies.find("name", "interlock_session");
    assert_eq!((&session["httpOnly"], &session["sameSite"]), (&json!(true), &json!("Lax")));
    browser.open(&link);
    assert_eq!(browser.count("#invitation"), 0, "an invitation works once");
}

#[test]
fn a_person_joins_a_second_organization_and_switches_between_them() {
    let world = World::start();
    let ann = world.person("ann", "viewer");
    world.admin.json("org create labs");
    let invited = world.admin.in_org("labs").json(format!("user invite ann --email {} --role viewer", ann.email()));
    let browser = Browser::start(&world);

    browser.open(&format!("/invite/{}", invited["invite"].text()));
    browser.sees("main", &["Join labs", "The password of your account"]);
    browser.fill("[name=password]", &ann.password());
    browser.follow("#invitation button");
    assert_eq!(browser.path(), "/orgs/labs");
    browser.click("#org-menu summary");
    browser.follow("#org-menu a:not([aria-current])");
    assert_eq!(browser.path(), HOME);

    browser.sign_out();
    browser.fill("[name=name]", "ann");
    browser.fill("[name=password]", "not her password");
    browser.follow("#sign-in button");
    browser.sees("#refusal", &["password"]);
    assert_eq!([browser.value("[name=name]"), browser.value("[name=password]")], ["ann", ""]);
}

/// It also shows that every other test would notice a violation.
#[test]
fn the_content_security_policy_stops_an_inline_script() {
    let world = World::start();
    let browser = Browser::start(&world);
    browser.open("/login");

    browser.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))");

    assert!(browser.evaluate("window.ran").is_null());
    assert_says(&wait_for("a complaint", || browser.complaints().pop()), &["Content Security Policy"]);
}
