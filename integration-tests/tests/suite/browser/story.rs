//! From a merged commit to a signed and applied destroy, and to its record.

use interlock_integration_tests::*;

use super::chromium::Browser;
use super::{BACKUP, HOME, PROD, page_of};

const ORDERS: &str = "terraform_data.orders";

#[test]
fn a_second_person_signs_in_the_browser_and_the_audit_page_names_everyone() {
    let world = World::start();
    world.deploy(&world.outside.guarded("orders", "v1"), "");
    let ann = world.person("ann", "approver");
    let bo = world.person_confirmed_by(&ann, "bo", "approver");
    let gate = world.outside.gate("creation");
    let waits = Outside::provisioner(&format!("echo copying the rows; {}; echo copied $((6 * 7))", gate.command()));
    let run = world.merge_as(&ann.email(), &world.outside.resource_with("orders", "v2", &waits));
    let commit = &run["commit"].text()[..8];
    let browser = Browser::start(&world);

    browser.open_as(&ann, &page_of(&run));
    assert_eq!(browser.path(), page_of(&run));
    browser
        .sees("#headline", &["will destroy terraform_data.orders and its data", "prevent_destroy guard was removed"]);
    browser.sees("#stateful .forces", &["triggers_replace", "Forces replacement", "v1", "v2"]);
    browser.sees("#guards", &["prevent_destroy removed", ORDERS]);
    browser.sees("#cannot-sign", &[&format!("You wrote or committed {commit}"), "bo"]);
    assert_eq!(browser.count("form[action$=sign-off], #approve button:enabled"), 0);
    browser.sign_out();

    browser.open_as(&bo, HOME);
    browser.follow("#awaiting .row-title");
    browser.sees("#signers", &["bo (you)"]);
    browser.sees("#commits", &[commit, &ann.email()]);
    browser.is_accessible();
    browser.fill("#sign-together [name=reason]", "The move needs it");
    browser.fill("#stateful [name=confirm]", "terraform_data.order");
    browser.fill("#stateful [name=reason]", BACKUP);
    browser.follow("#stateful button");
    browser.sees("#stateful #refusal", &["type its address exactly"]);
    assert_eq!(browser.value("#stateful [name=confirm]"), "terraform_data.order");
    assert_eq!(browser.value("#stateful [name=reason]"), BACKUP);
    assert_eq!((browser.path(), bo.show(&run).pending().len()), (page_of(&run), 2));

    browser.fill("#stateful [name=confirm]", ORDERS);
    browser.follow("#stateful button");
    browser.sees("#stateful", &["bo signed", BACKUP]);
    browser.follow("#sign-together button");
    browser.sees("#guards", &["bo signed", "The move needs it"]);
    browser.follow("#approve button");

    browser.evaluate("window.isTheSamePage = true");
    browser.sees("#status", &["Applying"]);
    browser.sees("#log", &["copying the rows"]);
    gate.open();
    browser.sees("#status", &["Applied"]);
    browser.sees("#log", &["copied 42", "Apply complete"]);
    browser.sees("#outcome", &["Done"]);
    assert_eq!(browser.evaluate("window.isTheSamePage"), true);
    assert_eq!(world.outside.ledger(), ["create orders v1", "destroy orders v1", "create orders v2"]);

    browser.follow(".top a[href$=audit]");
    browser.fill("[name=pattern]", "*orders*");
    browser.follow("#search button");
    browser.sees(".destruction", &[ORDERS, commit, &ann.email(), "Signed by\nbo", BACKUP]);
    browser.is_accessible();
    browser.follow(".destruction dd a");
    assert_eq!(browser.path(), page_of(&run));
}

#[test]
fn signing_and_approving_need_no_javascript() {
    let world = World::start();
    world.deploy(&world.outside.guarded("orders", "v1"), "");
    let bo = world.person("bo", "approver");
    let run = world.merge(&world.outside.resource("orders", "v2"));
    let browser = Browser::without_javascript(&world);

    browser.open_as(&bo, &page_of(&run));
    browser.sees("#log-box", &["Reload to see what has happened since", "Plan: 1 to add"]);
    browser.sees("#commits", &["Matches nobody"]);
    browser.fill("#stateful [name=confirm]", "orders");
    browser.fill("#stateful [name=reason]", BACKUP);
    browser.follow("#stateful button");
    assert_eq!(browser.value("#stateful [name=confirm]"), "orders");
    browser.fill("#stateful [name=confirm]", ORDERS);
    browser.follow("#stateful button");
    browser.follow("#sign-together button");
    browser.follow("#approve button");

    bo.wait_for_status(&run, "applied");
    browser.open(&page_of(&run));
    browser.sees("#stateful", &["Done", BACKUP]);
    browser.follow("#log-box .box-head a");
    browser.sees("body", &["Plan: 1 to add", "Apply complete"]);
}

#[test]
fn markup_in_an_address_a_commit_a_log_and_a_reason_stays_text() {
    let (key, subject) = ("<x-evil a='1'>", "<x-evil>Move</x-evil><script>throw 1</script>");
    let reason = r#"</textarea>"><x-evil> &amp; `so`"#;
    let address = format!("terraform_data.orders[\"{key}\"]");
    let world = World::start();
    let config = |version: &str| {
        let echo = Outside::provisioner("echo '</pre><x-evil>'");
        format!(
            "resource \"terraform_data\" \"orders\" {{\nfor_each = toset([\"{key}\"])\ntriggers_replace = \"{version}{key}\"\n{echo}\n}}"
        )
    };
    world.deploy(&config("v1"), "--stateful *orders*");
    let bo = world.person("bo", "approver");
    world.repo.write("main.tf", config("v2")).commit(subject);
    let run = bo.settle(&world.announce());
    let browser = Browser::start(&world);
    let shows_as_text = |selector: &str, phrases: &[&str]| {
        browser.sees(selector, phrases);
        assert_eq!(browser.count("x-evil, body script"), 0, "in {}", browser.path());
    };

    browser.open_as(&bo, HOME);
    shows_as_text("#awaiting", &[subject]);
    browser.open(&page_of(&run));
    shows_as_text("#run", &[subject, &address, &format!("v2{key}")]);
    browser.fill("#stateful [name=confirm]", reason);
    browser.fill("#stateful [name=reason]", reason);
    browser.follow("#stateful button");
    shows_as_text("#refusal", &[&address]);
    assert_eq!(["confirm", "reason"].map(|name| browser.value(&format!("#stateful [name={name}]"))), [reason; 2]);
    browser.fill("#stateful [name=confirm]", &address);
    browser.follow("#stateful button");
    browser.follow("#approve button");
    shows_as_text("#run", &["Applied", reason, "</pre><x-evil>"]);

    browser.open(PROD);
    shows_as_text("#runs", &[subject]);
    browser.open(&format!("{HOME}/audit"));
    shows_as_text(".destruction", &[&address, subject, reason]);
    browser.fill("[name=pattern]", reason);
    browser.follow("#search button");
    shows_as_text(".empty", &[reason]);
    browser.open(&format!("{HOME}/audit/events?kind=run.signed"));
    browser.click("#events summary");
    shows_as_text("#events", &[reason]);
}
