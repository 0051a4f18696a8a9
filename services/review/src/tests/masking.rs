//! P8: no field of a review shows a sensitive value.

use super::*;
use crate::SENSITIVE;

const SECRET: &str = "s3cr3t-\"<value>";

fn source(value: Json) -> Json {
    with(
        entry("a.source", &["no-op"], json!({"v": value}), json!({"v": value})),
        "change.after_sensitive.v",
        json!(true),
    )
}

fn copy(value: Json) -> Json {
    entry("a.copy", &["delete"], json!({"v": value}), Json::Null)
}

#[test]
fn p8_copies_are_hidden_in_strings_keys_addresses_and_messages() {
    let address = format!("a.keyed[\"x-{}\"]", interlock_config::address::escape(SECRET));
    let value =
        json!({"map": {SECRET: 1}, "json": json!({"p": SECRET}).to_string(), "url": format!("db://app:{SECRET}@host")});
    let recreated = with(
        entry(&address, &["create"], Json::Null, value),
        "previous_address",
        json!(address.replace("keyed", "old")),
    );
    let plan = with(plan(&[source(json!(SECRET)), recreated]), "resource_drift", json!([bare(&address, &["delete"])]));
    let history = History { engine_error: Some(format!("bad value {SECRET}")), ..History::default() };
    let review = Case { history, ..Case::default() }.review(&plan);
    assert!(!shown(&review).contains("s3cr3t"), "{}", shown(&review));
    assert_eq!(review.lines[0].address, r#"a.keyed["x-(sensitive)"]"#);
    assert_eq!(review.lines[0].attributes[2].planned, "db://app:(sensitive)@host");
    assert_eq!(finding_kinds(&review), ["plan_errored", "reverts_drift"]);
}

#[test]
fn p8_every_source_of_marks_counts() {
    let plan = || plan(&[copy(json!(SECRET))]);
    let module = |variable: Json| json!({"variables": {"v": variable}});
    let variable = with(plan(), "configuration.root_module", module(json!({"sensitive": true})));
    let call = json!({"expressions": {"v": {"constant_value": SECRET}}, "module": module(json!({"sensitive": true}))});
    let data = json!([{"resources": [{"mode": "data", "values": {"v": [SECRET]}, "sensitive_values": {"v": [true]}}]}]);
    for plan in [
        with(variable, "variables.v.value", json!({"nested": SECRET})),
        with(plan(), "configuration.root_module", module(json!({"sensitive": true, "default": SECRET}))),
        with(plan(), "configuration.root_module.module_calls.m", call),
        with(plan(), "configuration.provider_config.p.expressions.secret_key.constant_value", json!(SECRET)),
        with(plan(), "output_changes.o", json!({"actions": ["delete"], "before": SECRET, "before_sensitive": true})),
        with(plan(), "prior_state.values.outputs.o", json!({"sensitive": true, "value": SECRET})),
        with(plan(), "prior_state.values.root_module.child_modules", data),
        with(plan(), "resource_drift", json!([source(json!(SECRET))])),
    ] {
        assert_eq!(review(&plan).lines[0].attributes[0].live, SENSITIVE, "{plan}");
    }
    let case = Case { secrets: vec![SECRET.to_owned()], ..Case::default() };
    assert!(case.review(&plan()).lines[0].attributes[0].sensitive);
}

#[test]
fn p8_a_path_stops_at_a_marked_map_and_at_its_copy() {
    let map = json!({"alice": true, "bob": false});
    let review = review(&plan(&[source(map.clone()), copy(map)]));
    assert_eq!(attributes(&review.lines[0]), [r#"v config: "(sensitive)" | "(sensitive)" | null"#]);
}

#[test]
fn p8_a_value_that_one_side_marks_is_hidden_on_all() {
    let change = entry("a.b", &["update"], json!({"v": [1, false]}), json!({"v": [1, true]}));
    let review = review(&plan(&[with(change, "change.after_sensitive.v", json!([false, true]))]));
    assert_eq!(
        attributes(&review.lines[0]),
        [r#"v config: [1,"(sensitive)"] | [1,"(sensitive)"] | [1,"(sensitive)"]"#]
    );
}

#[test]
fn p8_a_format_without_marks_hides_every_value() {
    let change = json!({"actions": ["update"], "before": {"v": {"key": "old"}}, "after": {"v": {"key": "new"}}});
    let review = review(&plan(&[with(bare("a.b", &[]), "change", change)]));
    assert_eq!(attributes(&review.lines[0]), [r#"v config: "(sensitive)" | "(sensitive)" | "(sensitive)""#]);
}

#[test]
fn a_secret_that_equals_a_name_does_not_hide_what_is_signed() {
    let delete = entry("kind.orders[1]", &["delete"], json!({"orders": 7, "tags": {"name": "x1"}}), Json::Null);
    let review = review(&plan(&[source(json!({"name": "orders", "count": 1})), delete]));
    assert_eq!(review.lines[0].address, "kind.orders[1]");
    assert_eq!(
        attributes(&review.lines[0]),
        ["orders config: 7 | 7 | null", r#"tags.name config: "x1" | "x1" | null"#]
    );
}
