//! What holds for every plan.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Verdict;

/// Stands in every generated secret, and in nothing else.
const TELLTALE: &str = "zq9";

fn values() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (0..3).prop_map(Json::from),
        "[ab]?".prop_map(Json::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Json::from),
            btree_map("[abc]", inner, 0..3).prop_map(|members| json!(members)),
        ]
    })
}

fn entries() -> impl Strategy<Value = Vec<Json>> {
    let verbs = select(vec!["no-op", "read", "create", "update", "delete", "delete", "forget", "new-verb"]);
    let extras = prop_oneof![
        Just(("action_reason", json!("a_new_reason"))),
        Just(("deposed", json!("00ff"))),
        Just(("previous_address", json!("a.old"))),
        Just(("change.importing", json!({}))),
        (select(vec!["change.after_unknown", "change.after_sensitive", "change.replace_paths"]), values()),
    ];
    let one =
        (r#"(module\.m\.)?a\.[bc](\[[01]\]|\["[.\]x]"\])?"#, vec(verbs, 0..3), values(), values(), vec(extras, 0..3));
    let one = one.prop_map(|(address, actions, before, after, extras)| {
        let entry = entry(&address, &actions, json!({"v": before}), json!({"v": after}));
        extras.into_iter().fold(entry, |entry, (path, value)| with(entry, path, value))
    });
    vec(one, 0..8)
}

/// Wraps a value, and its mask alike, in lists and maps that have other members too.
fn nested(mut value: Json, mut mask: Json, levels: &[(bool, Json)]) -> (Json, Json) {
    for (is_list, sibling) in levels {
        (value, mask) = match is_list {
            true => (json!([sibling, value]), json!([false, mask])),
            false => (json!({"a": sibling, "k": value}), json!({"k": mask})),
        };
    }
    (json!({"v": value}), json!({"v": mask}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn p4_no_destructive_change_lacks_an_item(entries in entries(), drift in entries()) {
        let review = review(&with(plan(&entries), "resource_drift", json!(drift)));
        let mut unclaimed: Vec<_> = review.lines.iter().filter(|line| line.needs_sign_off).collect();
        for entry in &entries {
            let mut actions = entry["change"]["actions"].as_array().unwrap().iter();
            if actions.any(|action| action == "delete" || action == "forget" || action == "new-verb") {
                let is_it = |line: &&crate::Line| entry["address"] == line.address && entry["deposed"] == json!(line.deposed);
                let line = unclaimed.remove(unclaimed.iter().position(is_it).unwrap());
                prop_assert_eq!(review.items().iter().filter(|item| item.id == line.id).count(), 1);
                prop_assert_eq!(review.verdict, Verdict::NeedsSignOff);
            }
        }
    }

    #[test]
    fn the_order_of_the_input_changes_no_id(
        (entries, shuffled) in entries().prop_flat_map(|entries| (Just(entries.clone()), Just(entries).prop_shuffle())),
    ) {
        let ids = |entries: &[Json]| {
            let review = review(&plan(entries));
            let lines: Vec<_> = review.lines.iter().map(|line| (line.id.clone(), line.address.clone(), line.action)).collect();
            (lines, review.items())
        };
        prop_assert_eq!(ids(&entries), ids(&shuffled));
    }

    #[test]
    fn p8_no_marked_value_reaches_the_review(
        secret in r#"[a"\\<é${]{0,3}zq9[a"\\<é${]{1,3}(\n.{1,3}zq9x)?"#,
        levels in vec((any::<bool>(), values()), 0..4),
        copy_levels in vec((any::<bool>(), values()), 0..4),
        (side, mask_side) in (select(vec!["before", "after"]), select(vec!["before", "after"])),
        (as_key, in_drift) in any::<(bool, bool)>(),
        actions in select(vec![&["update"][..], &["delete", "create"], &["no-op"], &["new-verb"]]),
        other in values(),
    ) {
        let (value, mask) = nested(if as_key { json!({&secret: 1}) } else { json!(secret) }, json!(true), &levels);
        let source = entry("a.source", actions, json!({"v": other}), json!({"v": other}));
        let source = with(with(source, &format!("change.{side}"), value), &format!("change.{mask_side}_sensitive"), mask);
        let copies = json!([secret, format!("x{secret}y"), {&secret: 1}, json!([secret]).to_string()]);
        let address = format!("a.copy[\"{}\"]", interlock_config::address::escape(&secret));
        let copy = entry(&address, &["update"], nested(copies, Json::Null, &copy_levels).0, json!({"w": {&secret: other}}));
        let plan = match in_drift {
            true => with(plan(&[copy.clone(), bare("a.source", actions)]), "resource_drift", json!([source, copy])),
            false => plan(&[source, copy]),
        };
        let shown = shown(&review(&plan));
        prop_assert!(!shown.contains(TELLTALE), "{}", shown);
    }

    #[test]
    fn p4_undoing_an_outside_change_is_always_signed(state in values(), live in values()) {
        let (state, live) = (json!({"v": state}), json!({"v": live}));
        let drift = entry("a.b", &["update"], state.clone(), live.clone());
        let review = review(&with(plan(&[entry("a.b", &["update"], live, state)]), "resource_drift", json!([drift])));
        prop_assert_eq!(review.lines[0].needs_sign_off, !review.lines[0].attributes.is_empty(), "{}", shown(&review));
    }
}
