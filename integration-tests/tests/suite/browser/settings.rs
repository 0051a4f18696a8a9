//! The settings pages.

mod gates;
mod newcomer;
mod people;
mod workspace;

use interlock_integration_tests::*;
use serde_json::json;

use super::HOME;
use super::chromium::Browser;
use super::session::Session;

const SETTINGS: &str = "/orgs/default/settings";
/// It would add an element, and break out of an attribute or a text area, if it were not escaped.
const MARKUP: &str = r#""></textarea><b id="injected">&amp;</b>"#;

/// What the forms of `denied_settings.txt` name, besides their placeholders.
pub const FIELDS: [(&str, &str); 2] = [("key", "REGION"), ("person", "viewer")];

/// Real things for the placeholders in `denied_settings.txt`.
pub fn places(world: &World) -> Vec<(&'static str, String)> {
    let admin = &world.admin;
    let post = |path: &str, body| admin.call("POST", path, Some(&body)).expect(200);
    let approver = Session::of(&Client::new("approver", "", &admin.url, world.root()));
    for person in ["approver", "admin"] {
        let request = post("break-glass-grants", json!({"person": person}))["request"].take();
        assert_eq!(approver.post(&format!("{HOME}/requests/{}/approve", request.text()), &[]).status, 303);
    }
    admin.json("user invite leaver --email leaver@example.com --role viewer");
    admin.set_variable("prod REGION", "eu-west-1");
    let freeze = admin.cli("freeze set other --for 1h").reason("A test").json();
    let opening = post("workspaces/other/break-glass", json!({"reason": "A test"}));
    vec![
        ("{version}", admin.json("state versions prod")[0]["id"].text().to_owned()),
        ("{repo}", "infra".to_owned()),
        ("{person}", "leaver".to_owned()),
        ("{token}", admin.json("token create denied --role viewer")["id"].text().to_owned()),
        ("{freeze}", freeze["id"].text().to_owned()),
        ("{opening}", opening["id"].text().to_owned()),
        ("{grant}", admin.get("break-glass-grants")[0]["id"].text().to_owned()),
    ]
}

impl Browser {
    /// Fills in a form's fields by name, and sends it with its first button.
    #[track_caller]
    fn submit(&self, form: &str, fields: &[(&str, &str)]) {
        for (name, text) in fields {
            self.fill(&format!("{form} [name={name}]"), text);
        }
        self.follow(&format!("{form} button"));
    }

    /// An option or a radio button.
    #[track_caller]
    fn choose(&self, form: &str, name: &str, value: &str) {
        self.click(&format!("{form} [name={name}] [value='{value}'], {form} [name={name}][value='{value}']"));
    }

    /// Reads a secret that was just made, and asserts that neither the address nor a reload has it.
    #[track_caller]
    fn take_secret(&self) -> String {
        let secret = self.value("#shown-once #secret");
        self.is_accessible();
        assert_lacks("the address", self.path(), &[&secret]);
        self.open(&self.path());
        self.lacks(&[&secret, "Shown only this once", "Not found"]);
        secret
    }

    #[track_caller]
    fn lacks(&self, texts: &[&str]) {
        assert_lacks("the page", self.evaluate("document.documentElement.outerHTML").text(), texts);
    }

    /// [`MARKUP`] is there as text, and only as text.
    #[track_caller]
    fn sees_markup(&self, selector: &str) {
        self.sees(selector, &[MARKUP]);
        assert_eq!(self.count("#injected"), 0);
    }
}

/// Confirms the one request that waits, and gives its summary.
#[track_caller]
fn confirm(second: &Client) -> String {
    let pending = second.get("requests?status=pending");
    let [request] = pending.list() else { panic!("expected one request, got {pending:#}") };
    second.json(format!("request approve {}", request["id"].text()))["summary"].text().to_owned()
}
