//! Comparing, grouping and following small reviews.

use interlock_protocol::api::approvals::{Divergence, Step};
use interlock_review::outcome::{ApplyEvent, Stage};
use interlock_review::{Review, SENSITIVE};
use serde_json::{Value, json};

use super::grouping::Grouping;
use super::{difference, progress};

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn line(address: &str, action: &str, more: Value) -> Value {
    let line = json!({
        "id": format!("{action} {address}"), "needs_sign_off": action != "update", "address": address, "type": "t",
        "action": action, "create_first": false, "importing": false, "stateful": false, "forced_by": [],
        "causes": ["config"], "attributes": [],
    });
    merged(line, more)
}

fn with_zone(more: Value) -> Value {
    let attribute = json!({
        "path": "zone", "cause": "config", "state": "a", "live": "a", "planned": "b", "sensitive": false,
        "unknown": false, "forces_replacement": true,
    });
    json!({"attributes": [merged(attribute, more)]})
}

fn review(lines: &[Value]) -> Review {
    serde_json::from_value(json!({
        "format_version": 1, "verdict": "needs_sign_off", "summary": {"add": 0, "change": 0, "destroy": 0},
        "lines": lines, "drift": [], "overrides": [], "findings": [], "outputs": [],
    }))
    .unwrap()
}

/// `None` if the two are identical.
fn divergence(earlier: &Value, newer: &Value) -> Option<Divergence> {
    let found = difference::between(&review(std::slice::from_ref(earlier)), &review(std::slice::from_ref(newer)));
    assert_eq!(found.list.len() + found.identical.len(), 1);
    found.list.first().map(|difference| difference.how)
}

#[test]
fn p3_a_line_is_identical_only_if_all_that_was_signed_is() {
    let signed = line("db.a", "replace", with_zone(json!({})));
    assert_eq!(divergence(&signed, &merged(signed.clone(), json!({"file": "moved.tf", "line": 9}))), None);
    for change in [
        with_zone(json!({"planned": "c"})),
        with_zone(json!({"live": "z"})),
        json!({"attributes": []}),
        json!({"stateful": true}),
        json!({"create_first": true}),
        json!({"causes": ["drift"]}),
        json!({"snapshot": {"left": false, "message": ""}}),
        json!({"id": "delete db.a", "action": "delete"}),
    ] {
        assert_eq!(divergence(&signed, &merged(signed.clone(), change.clone())), Some(Divergence::Changed), "{change}");
    }
}

#[test]
fn what_hides_a_value_is_never_taken_for_identical() {
    for (action, attribute, expected) in [
        ("replace", json!({"sensitive": true}), Some(Divergence::Uncertain)),
        ("replace", json!({"planned": {"url": [format!("db://{SENSITIVE}@host")]}}), Some(Divergence::Uncertain)),
        ("update", json!({"cause": "drift", "live": SENSITIVE}), Some(Divergence::Uncertain)),
        ("unknown", json!({}), Some(Divergence::Uncertain)),
        ("delete", json!({"sensitive": true, "planned": null}), None),
    ] {
        let hiding = line("db.a", action, with_zone(attribute));
        assert_eq!(divergence(&hiding, &hiding), expected, "{hiding}");
    }
}

#[test]
fn a_comparison_says_what_is_new_changed_and_gone() {
    let zone = |planned: &str| line("db.a", "replace", with_zone(json!({"planned": planned})));
    let earlier = review(&[line("old.a", "delete", json!({})), zone("b")]);
    let found = difference::between(&earlier, &review(&[line("new.a", "update", json!({})), zone("c")])).list;
    let said: Vec<_> = found.iter().map(|one| format!("{} {} {}", one.how, one.id, one.details.concat())).collect();
    assert_eq!(
        said,
        [r#"changed replace db.a zone becomes "c" instead of "b""#, "new update new.a ", "gone delete old.a "]
    );
}

#[test]
fn each_change_is_in_one_group_with_exactly_the_workspaces_that_have_it() {
    let bump = |file: &str| line("app.web", "update", merged(with_zone(json!({})), json!({"file": file})));
    let mut grouping = Grouping::default();
    grouping.add("eu", review(&[bump("eu/main.tf")]));
    grouping.add("us", review(&[bump("us/main.tf"), line("db.a", "delete", json!({"stateful": true}))]));
    grouping.add("ap", review(&[line("app.web", "update", with_zone(json!({"planned": "c"})))]));
    let groups = grouping.finish();
    let shape: Vec<_> = groups.iter().map(|group| (group.workspaces.join(" "), &*group.lines[0].address)).collect();
    assert_eq!(shape, [("us".into(), "db.a"), ("eu us".into(), "app.web"), ("ap".into(), "app.web")]);
    assert!(groups.iter().all(|group| group.lines.len() == 1));
    assert_eq!(groups[1].lines[0].file, None);
}

#[test]
fn a_replacement_is_done_only_when_both_halves_are() {
    let lines = review(&[line("db.a", "replace", json!({})), line("db.b", "forget", json!({}))]).lines;
    let event =
        |action: &str, stage| ApplyEvent { address: "db.a".into(), stage, action: action.into(), real_id: None };
    let mut events = vec![
        event("delete", Stage::Started),
        event("delete", Stage::Completed),
        event("create", Stage::Started),
        event("create", Stage::Completed),
    ];
    let steps = |events: &[ApplyEvent]| {
        let mut follower = progress::Follower::new(&lines);
        events.chunks(1).for_each(|piece| follower.hear(piece));
        follower.progress().iter().map(|line| line.step).collect::<Vec<_>>()
    };
    let seen: Vec<_> = (0..=events.len()).flat_map(|heard| steps(&events[..heard])).collect();
    assert_eq!(seen, [Step::Waiting, Step::Destroying, Step::HalfDone, Step::Creating, Step::Done]);
    events[3].stage = Stage::Errored;
    assert_eq!(steps(&events), [Step::Failed]);
}

#[test]
fn against_a_preview_the_destructive_surprises_come_first_and_data_leads() {
    let preview = review(&[
        line("a.same", "delete", json!({})),
        line("b.gone", "delete", json!({})),
        line("c.tuned", "update", with_zone(json!({}))),
        line("z.orders", "update", json!({})),
    ]);
    let plan = review(&[
        line("a.same", "delete", json!({})),
        line("c.tuned", "update", with_zone(json!({"planned": "c"}))),
        line("d.cache", "delete", json!({})),
        line("z.orders", "replace", json!({"stateful": true})),
    ]);
    let found = super::Surprises::between(&preview, &plan);
    let listed: Vec<_> = found.differences.iter().map(|one| (one.address.as_deref().unwrap(), one.how)).collect();
    let (new, changed, gone) = (Divergence::New, Divergence::Changed, Divergence::Gone);
    assert_eq!(listed, [("z.orders", changed), ("d.cache", new), ("c.tuned", changed), ("b.gone", gone)]);
    assert_eq!((found.count, found.identical), (2, 1));
    assert_eq!(
        found.summary(),
        "The plan differs from the preview: 1 new, 2 changed, 1 gone. 2 differences take a signature."
    );
    assert_eq!(super::Surprises::between(&plan, &plan).summary(), "The plan is the same as the preview.");
}
