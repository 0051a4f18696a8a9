//! Actions, attributes, causes and statefulness.

use super::*;
use crate::{Action, Cause, Line, Summary, Verdict};

fn line(plan: &Json) -> Line {
    review(plan).lines.remove(0)
}

fn rules(state: &[u32], live: &[u32], planned: &[u32]) -> Vec<String> {
    let object = |ports: &[u32]| json!({"rule": ports.iter().map(|port| json!({"port": port})).collect::<Vec<_>>()});
    attributes(&line(&update(object(state), object(live), object(planned))))
}

#[test]
fn every_action() {
    let mode = |mode: &str, actions: &[&str]| with(bare("a.b", actions), "mode", json!(mode));
    let moved = |actions: &[&str]| with(bare("a.b", actions), "previous_address", json!("a.old"));
    let imported = |actions: &[&str]| with(bare("a.b", actions), "change.importing", json!({}));
    for (entry, expected) in [
        (bare("a.b", &["no-op"]), None),
        (mode("data", &["read"]), None),
        (mode("ephemeral", &["open"]), None),
        (bare("a.b", &["forget"]), Some((Action::Forget, true, [0, 0, 0]))),
        (moved(&["no-op"]), Some((Action::Move, false, [0, 0, 0]))),
        (moved(&["delete"]), Some((Action::Delete, true, [0, 0, 1]))),
        (imported(&["no-op"]), Some((Action::Import, false, [0, 0, 0]))),
        (imported(&["update"]), Some((Action::Update, false, [0, 1, 0]))),
        (imported(&["delete", "create"]), Some((Action::Replace, true, [1, 0, 1]))),
        (bare("a.b", &["create", "forget"]), Some((Action::Unknown, true, [0, 0, 0]))),
        (bare("a.b", &["archive"]), Some((Action::Unknown, true, [0, 0, 0]))),
        (bare("a.b", &[]), Some((Action::Unknown, true, [0, 0, 0]))),
        (mode("list", &["no-op"]), Some((Action::Unknown, true, [0, 0, 0]))),
    ] {
        let review = review(&plan(std::slice::from_ref(&entry)));
        let Summary { add, change, destroy } = review.summary;
        let found = review.lines.first().map(|line| (line.action, line.needs_sign_off, [add, change, destroy]));
        assert_eq!(found, expected, "{entry}");
    }
}

#[test]
fn ids_are_stable_and_never_shared() {
    let delete = bare("a.b", &["delete"]);
    let review = review(&plan(&[with(delete.clone(), "deposed", json!("00ff")), delete.clone(), delete]));
    let ids: Vec<_> = review.lines.iter().map(|line| line.id.as_str()).collect();
    assert_eq!(ids, ["l-15bf6619a850", "l-15bf6619a850-2", "l-26c35654ef24"]);
}

#[test]
fn numbers_are_compared_and_shown_by_their_text() {
    let text = update(json!({"n": "A"}), json!({"n": "A"}), json!({"n": "B"})).to_string();
    let text =
        text.replace("\"A\"", "123456789012345678901234567890").replace("\"B\"", "123456789012345678901234567891");
    let attribute = Case::default().run(text.as_bytes()).review.lines.remove(0).attributes.remove(0);
    assert_eq!(attribute.planned, "123456789012345678901234567891");
}

#[test]
fn blocks_of_a_set_are_matched_wherever_they_stand() {
    assert_eq!(rules(&[2, 3], &[2, 3], &[1, 2, 3]), ["rule.0.port config: null | null | 1"]);
    assert_eq!(rules(&[1, 2, 3], &[1, 2, 3], &[2, 3]), ["rule.0.port config: 1 | 1 | null"]);
    assert_eq!(rules(&[1, 2], &[1, 2], &[2, 5]), ["rule.1.port config: 1 | 1 | 5"]);
    assert_eq!(rules(&[1, 2], &[1, 2], &[2, 1]).len(), 1);
}

#[test]
fn drift_among_blocks_is_told_from_edits() {
    assert_eq!(rules(&[2], &[1, 2], &[2]), ["rule.0.port drift: null | 1 | null"]);
    assert_eq!(rules(&[1], &[2], &[3]), ["rule.0.port both: 1 | 2 | 3"]);
    assert_eq!(rules(&[1, 2], &[1], &[2]), ["rule.0.port drift: 2 | null | 2", "rule.0.port config: 1 | 1 | null"]);
    assert_eq!(rules(&[1, 2], &[1, 7], &[5, 2]), ["rule.0.port config: 1 | 1 | 5", "rule.1.port drift: 2 | 7 | 2"]);
    assert_eq!(rules(&[1, 2], &[1, 7], &[5, 7]), ["rule.0.port config: 1 | 1 | 5"]);
}

#[test]
fn refresh_noise_is_not_drift() {
    let state = json!({"flag": null, "policy": r#"{"a":1,"b":2}"#, "list": null});
    let live = json!({"flag": false, "policy": r#"{ "b": 2, "a": 1 }"#, "list": []});
    let review = review(&update(state, live, json!({"flag": true, "policy": "{}", "list": null})));
    assert_eq!((review.verdict, review.drift.len(), review.lines[0].attributes.len()), (Verdict::Safe, 0, 2));
}

#[test]
fn a_zero_that_the_plan_undoes_is_drift() {
    let review = review(&update(json!({"on": null}), json!({"on": false}), json!({"on": null})));
    assert_eq!((review.verdict, review.drift.len()), (Verdict::NeedsSignOff, 1));
}

#[test]
fn an_unknown_value_counts_only_where_the_block_sets_it() {
    let object = |n: u32| json!({"set": n, "computed": n, "block": [{"set": n, "computed": n}], "generated": [n]});
    let mut plan = update(object(1), object(2), json!({"block": [{}]}));
    plan["resource_changes"][0]["change"]["after_unknown"] =
        json!({"set": true, "computed": true, "block": [{"set": true, "computed": true}], "generated": true});
    let expressions = json!({"set": {"references": ["x.y"]}, "block": [{"set": {}}]});
    plan["configuration"] = json!({"root_module": {"resources": [{"address": "a.b", "expressions": expressions}]}});
    let config = configuration(&[("main.tf", "resource \"a\" \"b\" {\n  dynamic \"generated\" {}\n}")]);
    let line = Case { config, ..Case::default() }.review(&plan).lines.remove(0);
    let found: Vec<_> = line.attributes.iter().map(|a| (a.path.as_str(), a.cause, a.unknown)).collect();
    assert_eq!(found, ["block.0.set", "generated", "set"].map(|path| (path, Cause::Both, true)));
    assert!(line.needs_sign_off);
}

#[test]
fn forcing_attributes_are_named_once() {
    let before = json!({"subject": [{"name": "a", "unit": ""}], "zone": "", "size": 1});
    let after = json!({"subject": [{"name": "b", "unit": null}], "zone": null, "size": 2});
    let replace = entry("a.b", &["create", "delete"], before, after);
    let paths = json!([["zone"], ["subject"], ["subject", 0, "name"]]);
    let line = line(&plan(&[with(replace, "change.replace_paths", paths)]));
    assert_eq!(line.forced_by, ["subject", "zone"]);
    let found: Vec<_> = line.attributes.iter().map(|a| (a.path.as_str(), a.forces_replacement)).collect();
    assert_eq!(found, [("size", false), ("subject.0.name", true), ("zone", true)]);
}

#[test]
fn patterns_match_address_block_type_and_the_address_before_a_move() {
    let delete = with(bare(r#"module.m["x"].kind.db[0]"#, &["delete"]), "previous_address", json!("kind.orders[0]"));
    let is_stateful = |pattern: &str| {
        let case = Case { patterns: vec![pattern.to_owned()], ..Case::default() };
        case.review(&plan(std::slice::from_ref(&delete))).items()[0].stateful
    };
    assert!(["*db[0]", "module.m.kind.db", "kind", "*.orders"].into_iter().all(is_stateful));
    assert!(!["db", "*db[1]", ""].into_iter().any(is_stateful));
}

#[test]
fn deletion_protection_is_remembered_after_it_is_switched_off() {
    let object = |on: bool| json!({"settings": [{"deletion_protection_enabled": on}]});
    let switched_off = Case::default().run(update(object(true), object(true), object(false)).to_string().as_bytes());
    assert!(switched_off.review.lines[0].stateful);
    let destroy = plan(&[entry("a.b", &["delete"], object(false), Json::Null)]);
    assert!(!line(&destroy).stateful);
    assert!(Case { guarded_earlier: switched_off.guarded, ..Case::default() }.review(&destroy).lines[0].stateful);
}

#[test]
fn a_zero_that_a_refresh_put_in_is_no_drift_beside_a_real_change() {
    let object = |note: Json, port| json!({"note": note, "rule": [{"note": note, "port": port}]});
    let review = review(&update(object(Json::Null, 1), object(json!(""), 1), object(Json::Null, 2)));
    assert_eq!(
        (attributes(&review.lines[0]), review.verdict),
        (vec!["rule.0.port config: 1 | 1 | 2".to_owned()], Verdict::Safe)
    );
}
