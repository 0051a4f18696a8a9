//! Joining, signing in and switching organization.

use interlock_integration_tests::*;
use serde_json::json;

use super::HOME;
use super::chromium::Browser;
use crate::sign_on::age_sign_ins;
use crate::sign_on::provider::{CLIENT_SECRET, Provider};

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
#[ignore = "slow"]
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

/// The way to a provider leaves the site, which the content security policy lets no form do.
#[test]
#[ignore = "slow"]
fn an_admin_sets_up_single_sign_on_links_their_account_and_adds_an_app() {
    let (world, provider) = (World::without_runner(), Provider::start());
    let ada = world.person("ada", "admin");
    let browser = Browser::start(&world);
    browser.open_as(&ada, &format!("{HOME}/settings/sign-in"));
    for (name, value) in [("issuer", &*provider.url), ("client_id", "interlock"), ("client_secret", CLIENT_SECRET)] {
        browser.fill(&format!("[name={name}]"), value);
    }
    browser.follow("#set-provider .primary");
    world.admin.json(format!("request approve {}", world.admin.json("request list")[0]["id"].text()));
    browser.fill("#new-team [name=team]", "sre");
    browser.fill("#new-team [name=groups]", "sre");
    browser.evaluate("document.querySelector('#new-team select').value = 'operator'");
    browser.follow("#new-team button");
    browser.sees("#team-sre", &["Operator"]);
    browser.is_accessible();

    age_sign_ins(&world);
    browser.open("/account");
    browser.follow("#providers button");
    browser.fill("[name=password]", &ada.password());
    browser.click("#again button");
    browser.sees("#providers", &["Linked to pat"]);

    browser.open("/account/totp");
    browser.fill("[name=password]", &ada.password());
    browser.follow("#totp button");
    let app = totp_rs::Secret::try_from_base32(browser.value("[name=secret]")).unwrap();
    browser.fill("[name=one_time_code]", "no code");
    browser.follow("#confirm button");
    assert_eq!((browser.count("#qr svg path"), browser.count("#refusal")), (2, 1));
    browser.is_accessible();
    let code = totp_rs::Builder::new().with_secret(app).build_noncompliant().generate_current();
    browser.fill("[name=one_time_code]", &code.to_string());
    browser.follow("#confirm button");
    assert_eq!(browser.count("#recovery-codes li"), 10);

    browser.open(HOME);
    browser.sign_out();
    browser.open("/account");
    browser.fill("#sso [name=org]", "default");
    browser.click("#sso button");
    browser.sees("main", &["You are ada", "You came by single sign-on"]);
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
