//! The guards other than `prevent_destroy`: those in `lifecycle`, and those in attributes.

use super::*;

fn guarded(lifecycle: &str) -> String {
    format!("resource \"a\" \"b\" {{\n  lifecycle {{\n{lifecycle}\n  }}\n}}\n")
}

fn condition(kind: &str, check: &str, message: &str) -> String {
    format!("{kind} {{\ncondition = {check}\nerror_message = \"{message}\"\n}}\n")
}

fn kinds(base: &[(&str, &str)], head: &[(&str, &str)]) -> String {
    let review = Case { base: configuration(base), config: configuration(head), ..Case::default() }.review(&plan(&[]));
    review.overrides.iter().map(|found| found.kind.to_string()).collect::<Vec<_>>().join(" ")
}

fn between(before: &str, after: &str) -> String {
    kinds(&[("main.tf", before)], &[("main.tf", after)])
}

#[test]
fn ignore_changes_is_compared_by_what_it_covers() {
    for (before, after, expected) in [
        ("[]", "[tags]", "ignore_changes_widened"),
        ("[tags.a]", "[tags]", "ignore_changes_widened"),
        ("[tags]", "all", "ignore_changes_widened"),
        ("[tags]", "[\"*\"]", "ignore_changes_widened"),
        ("[tags]", "[tags[\"a\"]]", "ignore_changes_narrowed"),
        ("all", "[tags]", "ignore_changes_narrowed"),
        ("[size]", "[size_gb]", "ignore_changes_widened ignore_changes_narrowed"),
        ("[rule[0].port]", "[rule[1].port]", "ignore_changes_widened ignore_changes_narrowed"),
        ("[a, tags.x, rule.0.port]", "[\"rule[0].port\", tags[\"x\"],\n# why\n\"a\",]", ""),
        ("[tags]", "[tags, tags.a]", ""),
        ("[tags]", "var.ignored", "guard_unreadable"),
        ("var.ignored", "var.ignored", ""),
    ] {
        let block = |list| guarded(&format!("ignore_changes = {list}"));
        assert_eq!(between(&block(before), &block(after)), expected, "{before} to {after}");
    }
}

#[test]
fn an_override_file_counts_as_the_engines_merge_it() {
    for (main, later, expected) in [
        ("ignore_changes = [a]", "ignore_changes = [b]", "ignore_changes_widened ignore_changes_narrowed"),
        ("ignore_changes = [a]", "ignore_changes = []", ""),
        ("ignore_changes = all", "ignore_changes = [a]", ""),
        ("create_before_destroy = true", "create_before_destroy = false", "create_before_destroy_removed"),
        ("create_before_destroy = true", "prevent_destroy = true", "prevent_destroy_added"),
        ("replace_triggered_by = [x.y]", "replace_triggered_by = [x.z]", ""),
    ] {
        let (main, later) = (guarded(main), guarded(later));
        assert_eq!(kinds(&[("main.tf", &main)], &[("main.tf", &main), ("a_override.tf", &later)]), expected, "{later}");
    }
}

#[test]
fn a_condition_is_removed_once_it_checks_something_else() {
    let with = |kind, check, message| guarded(&condition(kind, check, message));
    let before = with("precondition", "var.n > 1 && length(var.s) < 3", "No.");
    for (after, expected) in [
        (with("precondition", "(\nvar.n>1 # why\n&& length( var.s ) < 3)", "Other words."), ""),
        (with("precondition", "var.n > 0 && length(var.s) < 3", "No."), "condition_removed"),
        (with("precondition", "var.n > 1 || length(var.s) < 3", "No."), "condition_removed"),
        (with("postcondition", "var.n > 1 && length(var.s) < 3", "No."), "condition_removed"),
        (guarded(""), "condition_removed"),
        (String::new(), ""),
    ] {
        assert_eq!(between(&before, &after), expected, "{after}");
    }
    assert_eq!(between(&guarded(""), &before), "");
}

#[test]
fn the_conditions_of_data_sources_and_outputs_count_also_when_their_block_goes() {
    let account = |name| {
        format!("data \"a\" \"{name}\" {{\nlifecycle {{\n{}}}\n}}", condition("postcondition", "self.id == 1", "No."))
    };
    assert_eq!(between(&account("x"), ""), "condition_removed");
    assert_eq!(between(&account("x"), &account("y")), "");
    let output = format!("output \"o\" {{\nvalue = 1\n{}}}", condition("precondition", "var.ok", "No."));
    assert_eq!(between(&output, "output \"o\" { value = 1 }"), "condition_removed");
}

#[test]
fn json_syntax_says_the_same_as_native_syntax() {
    let lifecycle = "create_before_destroy = true\nignore_changes = [tags[\"a\"]]\nreplace_triggered_by = [x.y.id]\n";
    let native = guarded(&(lifecycle.to_owned() + &condition("precondition", "var.n > 1", "No.")));
    let in_json = |lifecycle: Json| json!({"resource": {"a": {"b": {"lifecycle": lifecycle}}}}).to_string();
    let same = in_json(json!({
        "create_before_destroy": true, "ignore_changes": ["tags[\"a\"]"], "replace_triggered_by": ["x.y.id"],
        "precondition": [{"condition": "${var.n > 1}", "error_message": "No."}],
    }));
    assert_eq!(kinds(&[("main.tf", &native)], &[("main.tf.json", &same)]), "");
    assert_eq!(
        kinds(&[("main.tf.json", &same)], &[("main.tf.json", &in_json(json!({"ignore_changes": "all"})))]),
        "ignore_changes_widened create_before_destroy_removed condition_removed replace_triggered_by_changed"
    );
}

#[test]
fn p4_an_edit_behind_a_guard_that_is_an_expression_is_never_silent() {
    let tree = |value| format!("{}variable \"keep\" {{ default = {value} }}", guarded("prevent_destroy = var.keep"));
    assert_eq!(between(&tree("true"), &tree("false")), "guard_unreadable");
    assert_eq!(
        kinds(&[("main.tf", &tree("true"))], &[("main.tf", &tree("true")), ("a.auto.tfvars", "keep = false")]),
        "guard_unreadable"
    );
    assert_eq!(between(&tree("true"), &tree("true")), "");
}

#[test]
fn a_switch_is_an_override_when_the_plan_takes_its_protection_away() {
    for (name, state, live, planned, expected) in [
        ("deletion_protection", json!(true), json!(true), json!(false), "deletion_protection_disabled"),
        ("deletion_protection", json!("ACTIVE"), json!("ACTIVE"), Json::Null, "deletion_protection_disabled"),
        ("deletion_protection", json!(false), json!(true), json!(false), "deletion_protection_disabled"),
        ("deletion_protection", json!(true), json!(false), json!(true), ""),
        ("deletion_protection", json!(false), json!(false), json!(true), ""),
        ("skip_final_snapshot", json!(false), json!(false), json!(true), "final_snapshot_skipped"),
        ("skip_final_snapshot", json!(true), json!(true), json!(false), ""),
        ("force_destroy", Json::Null, Json::Null, json!(true), "force_destroy_enabled"),
        ("force_destroy", Json::Null, Json::Null, json!(false), ""),
    ] {
        let review = review(&update(json!({name: state}), json!({name: live}), json!({name: planned})));
        assert_eq!(
            review.overrides.iter().map(|found| found.kind.to_string()).collect::<String>(),
            expected,
            "{name}: {state} {live} {planned}"
        );
    }
    let create = entry("a.b", &["create"], Json::Null, json!({"force_destroy": true}));
    assert_eq!(review(&plan(&[create])).overrides, []);
}

#[test]
fn a_snapshot_is_judged_from_the_object_as_it_is() {
    let snapshot = |skips: bool, name: Json| {
        let before = json!({"skip_final_snapshot": skips, "final_snapshot_identifier": name});
        let after = json!({"skip_final_snapshot": false, "final_snapshot_identifier": "later"});
        let found = review(&plan(&[entry("aws_db_instance.a", &["delete", "create"], before, after)]))
            .lines
            .remove(0)
            .snapshot
            .unwrap();
        (found.left, found.message)
    };
    assert_eq!(snapshot(false, json!("last")), (true, "Destroying it leaves a final snapshot, named last.".to_owned()));
    assert!(matches!(snapshot(true, Json::Null), (false, message) if message.contains("only for the new object")));
    assert!(matches!(snapshot(false, Json::Null), (false, message) if message.contains("may refuse")));
}

#[test]
fn p4_an_exemption_covers_only_a_replacement_that_loses_nothing() {
    let case = Case { exemptions: vec!["*".to_owned()], patterns: vec!["a.kept".to_owned()], ..Case::default() };
    let replace = |address| entry(address, &["delete", "create"], json!({"v": 2}), json!({"v": 1}));
    let entries = [
        replace("a.routine"),
        replace("a.kept"),
        replace("aws_s3_bucket.listed"),
        replace("a.drifted"),
        with(replace("a.imported"), "change.importing", json!({})),
        bare("a.deleted", &["delete"]),
        bare("a.forgotten", &["forget"]),
    ];
    let drift = entry("a.drifted", &["update"], json!({"v": 1}), json!({"v": 2}));
    let review = case.review(&with(plan(&entries), "resource_drift", json!([drift])));
    let exempt = review.lines.iter().filter(|line| !line.needs_sign_off);
    assert_eq!(
        exempt.map(|line| (&*line.address, line.exempted_by.as_deref())).collect::<Vec<_>>(),
        [("a.routine", Some("*"))]
    );
}
