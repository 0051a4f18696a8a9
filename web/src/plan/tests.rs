//! The headline and the order of a run's page, for small reviews.

use interlock_protocol::api::{RunDetail, SignedItem};
use serde_json::{Value, json};

use super::*;
use crate::fields::Fields;

fn line(address: &str, action: &str, more: Value) -> Value {
    let signed = ["delete", "replace", "forget", "unknown"].contains(&action);
    let line = json!({
        "id": address, "needs_sign_off": signed, "address": address, "type": "t", "action": action,
        "create_first": false, "importing": false, "stateful": false, "forced_by": [], "causes": [], "attributes": [],
    });
    merged(line, more)
}

fn guard_removed(address: &str) -> Value {
    json!({"id": "guard", "needs_sign_off": true, "address": address, "kind": "prevent_destroy_removed", "message": ""})
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn run(status: &str, review: Value) -> RunDetail {
    let empty = json!({
        "format_version": 1, "verdict": "needs_sign_off", "summary": {"add": 0, "change": 0, "destroy": 0},
        "lines": [], "drift": [], "overrides": [], "findings": [], "outputs": [],
    });
    let mut detail: RunDetail = serde_json::from_value(json!({
        "id": "r", "number": 1, "workspace": "w", "kind": "tracked", "commit": "c", "subject": "s",
        "author": "ann@example.com", "trigger": "t", "status": status, "pending": [], "url": "u",
        "created_at": "2030-01-01T00:00:00Z", "updated_at": "2030-01-01T00:00:00Z",
        "review": merged(empty, review), "items": [], "commits": [], "unattributed": [],
        "unknown_pushers": [], "signers": [],
        "you": {"sign": true, "approve": true, "reject": true, "cancel": true, "kill": false, "plan_again": false},
        "settled": true, "outcome": [], "revision": 1,
    }))
    .unwrap();
    let items = detail.review.as_ref().unwrap().items().into_iter();
    detail.items =
        items.map(|item| SignedItem { item, signed: false, needs: 1, counted: 0, signatures: vec![] }).collect();
    detail
}

fn view(query: &str) -> View {
    View::read("/run".to_owned(), &Fields::parse(query.as_bytes())).unwrap()
}

fn arrange<'a>(detail: &'a RunDetail, view: &'a View) -> Plan<'a> {
    Plan::arrange(&Reading { detail, comments: &[], progress: &[], reader: "bo", view })
}

/// Each list in view, as its key and the ids of its entries.
fn shown(detail: &RunDetail, query: &str) -> Vec<String> {
    let ids = |listing: &Listing| listing.entries.iter().map(Entry::id).collect::<Vec<_>>().join(" ");
    arrange(detail, &view(query))
        .listings
        .iter()
        .map(|listing| format!("{}: {}", listing.kind.key(), ids(listing)))
        .collect()
}

fn headline(status: &str, review: Value) -> String {
    let html = arrange(&run(status, review), &view("")).headline.sentence.to_string();
    html.replace("<code>", "`").replace("</code>", "`")
}

fn story() -> Value {
    json!({
        "lines": [
            line("app.web", "update", json!({})),
            line("db.orders[0]", "replace", json!({"stateful": true, "forced_by": ["zone"], "causes": ["config"]})),
        ],
        "overrides": [guard_removed("db.orders")],
    })
}

#[test]
fn the_headline_says_what_is_lost_and_why() {
    assert_eq!(
        headline("awaiting_approval", story()),
        "This plan will destroy `db.orders[0]` and its data, because a change to `zone` forces a replacement, \
         and its `prevent_destroy` guard was removed."
    );
}

#[test]
fn only_an_applied_run_is_said_to_have_destroyed() {
    for (status, opening) in [
        ("applied", "This run has destroyed"),
        ("superseded", "This plan would have destroyed"),
        ("interrupted", "This plan was to destroy"),
        ("failed", "This plan was to destroy"),
        ("applying", "This plan will destroy"),
    ] {
        assert!(headline(status, story()).starts_with(opening), "{status}");
    }
}

#[test]
fn stateful_losses_are_named_and_the_rest_are_counted() {
    let stateful = ["a.a", "a.b", "a.c"].map(|address| line(address, "delete", json!({"stateful": true})));
    let lines = [&[line("b.a", "replace", json!({}))], &stateful[..]].concat();
    assert_eq!(
        headline("awaiting_approval", json!({"lines": lines, "overrides": [guard_removed("a.other")]})),
        "This plan will destroy `a.a`, `a.b` and 1 more, with their data, because they are no longer in the \
         configuration; the plan also destroys 1 other object."
    );
}

#[test]
fn a_reason_is_given_only_if_it_is_true_of_every_line() {
    let replaced = |address, by| line(address, "replace", json!({"forced_by": [by]}));
    let said = |second| headline("awaiting_approval", json!({"lines": [replaced("a.a", "ami"), second]}));
    assert!(said(replaced("a.b", "ami")).ends_with("`a.b`, because a change to `ami` forces a replacement."));
    assert!(said(replaced("a.b", "zone")).ends_with("`a.b`, for the reasons below."));
    assert!(said(line("a.b", "delete", json!({}))).ends_with("`a.b` (1 replaced, 1 removed)."));
}

#[test]
fn a_plan_that_destroys_nothing_names_its_gravest_item() {
    let said = |review| headline("awaiting_approval", review);
    assert_eq!(
        said(json!({"overrides": [guard_removed("db.orders")]})),
        "This plan will weaken what guards `db.orders`, without destroying anything."
    );
    assert_eq!(
        said(json!({"lines": [line("a.a", "forget", json!({}))]})),
        "This plan will stop managing `a.a`, without destroying anything."
    );
    assert_eq!(
        said(json!({"lines": [line("a.a", "update", json!({"needs_sign_off": true, "causes": ["drift"]}))]})),
        "This plan will undo what was done outside to `a.a`."
    );
    assert_eq!(
        said(json!({"verdict": "safe", "lines": [line("a.a", "create", json!({}))]})),
        "This plan will make 1 change, without destroying anything."
    );
}

#[test]
fn an_unknown_action_is_never_called_harmless() {
    let review = json!({"lines": [line("a.a", "unknown", json!({})), line("a.b", "forget", json!({}))]});
    assert_eq!(
        headline("awaiting_approval", review),
        "This plan will act on `a.a` in a way that Interlock does not know."
    );
}

#[test]
fn a_stateful_line_is_never_signed_together_with_the_rest() {
    let detail = run("awaiting_approval", story());
    assert_eq!(shown(&detail, ""), ["stateful: db.orders[0]", "guards: guard", "routine-update: app.web"]);
    assert_eq!(arrange(&detail, &view("q=app")).together_in_words(), ["1 × Weakened guard"]);
}

#[test]
fn a_link_finds_its_line_on_any_page_and_under_any_filter() {
    let lines: Vec<Value> = (0..103).map(|at| line(&format!("a.n{at}"), "delete", json!({}))).collect();
    let detail = run("awaiting_approval", json!({"lines": lines}));
    assert_eq!(shown(&detail, "item=a.n101"), ["others: a.n100 a.n101 a.n102"]);
    assert_eq!(shown(&detail, "list=others&page=99"), shown(&detail, "item=a.n100"));
    assert_eq!(shown(&detail, "q=A.+N102&item=a.n7"), ["others: a.n7 a.n102"]);
    assert_eq!(shown(&detail, "show=create"), [""; 0]);
}

#[test]
fn a_cascade_draws_each_line_once_and_counts_the_rest() {
    let links = |names: &[&str]| names.iter().map(|name| json!({"id": name, "address": name})).collect::<Vec<_>>();
    let follower = |address: &str, follows: &[&str]| {
        line(address, "replace", json!({"follows": links(follows), "origins": links(&["a.a"])}))
    };
    let mut lines =
        vec![line("a.a", "replace", json!({})), follower("b.b", &["a.a", "c.c"]), follower("c.c", &["a.a", "b.b"])];
    lines.extend((0..20).map(|at| follower(&format!("d.n{at}"), &["c.c"])));
    let (detail, view) = (run("awaiting_approval", json!({"lines": lines})), view(""));
    let plan = arrange(&detail, &view);
    let html = plan.cascades[0].root.to_string();
    assert_eq!(
        (html.matches("<li>").count(), html.matches("#item-c.c").count(), plan.cascades[0].left_out),
        (12, 1, 11)
    );
}

#[test]
fn numbers_are_grouped_in_thousands() {
    assert_eq!([0, 999, 1_000, 10_000, 1_234_567].map(ui::number), ["0", "999", "1,000", "10,000", "1,234,567"]);
}

#[test]
fn a_signer_is_led_through_what_they_have_not_signed() {
    let mut detail = run("awaiting_approval", story());
    let signature = json!({"by": "bo", "basis": "one_of_two", "at": "2030-01-01T00:00:00Z"});
    assert_eq!(next_step(&detail, "bo"), place_of("db.orders[0]"));
    detail.items[0].signatures.push(serde_json::from_value(signature).unwrap());
    assert_eq!(next_step(&detail, "bo"), "#sign-together");
    assert_eq!(next_step(&detail, "cy"), place_of("db.orders[0]"));
    detail.items[1].signed = true;
    assert_eq!(next_step(&detail, "bo"), "#decision");
}

#[test]
fn what_forces_a_replacement_comes_first_and_no_value_passes_for_a_note() {
    let attribute = |path: &str, forces: bool| {
        json!({"path": path, "cause": "config", "state": "null", "live": null, "planned": "x",
               "sensitive": forces, "unknown": !forces, "forces_replacement": forces})
    };
    let attributes = json!({"attributes": [attribute("id", false), attribute("password", true)]});
    let detail = run("awaiting_approval", json!({"lines": [line("a.a", "replace", attributes)]}));
    let rows = line::rows(&detail.review.as_ref().unwrap().lines[0]);
    assert_eq!((&*rows[0].attribute.path, &rows[0].planned), ("password", &Cell::Note("sensitive")));
    assert_eq!(
        [&rows[1].state, &rows[1].live, &rows[1].planned],
        [&Cell::Value("\"null\"".into()), &Cell::Note("null"), &Cell::Note("known after apply")]
    );
}
