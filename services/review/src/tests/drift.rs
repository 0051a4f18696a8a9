//! The kinds of drift, and holds.

use super::scenarios::reviewed;
use super::*;
use crate::{Check, Concern, Drifted, FindingKind, Hold, Mark, Memory, Mover, PathStep, Verdict, hold_covers};

fn on_the_server() -> History {
    History { memory: Some(Memory::default()), ..History::default() }
}

fn in_a_check(variables_changed: bool) -> History {
    History { check: Some(Check { variables_changed }), ..on_the_server() }
}

fn holding(address: &str) -> History {
    let hold = Hold { id: "hold-1".to_owned(), address: address.to_owned(), terms: "Ann holds it.".to_owned() };
    History { holds: vec![hold], ..on_the_server() }
}

fn told(found: &[Drifted]) -> Vec<String> {
    let tell =
        |d: &Drifted| format!("{} {} {}: {} | {} | {}", d.kind, d.address, d.attribute, d.state, d.live, d.planned);
    found.iter().map(tell).collect()
}

fn is_held(review: &Review) -> bool {
    let held = review.findings.iter().any(|finding| finding.kind == FindingKind::DriftHeld);
    assert_eq!(held, review.verdict == Verdict::Blocked);
    held
}

fn run(history: History, plan: &Json, main: &str) -> Reviewed {
    let [base, config] = [(); 2].map(|()| configuration(&[("main.tf", main)]));
    Case { history, base, config, ..Case::default() }.run(plan.to_string().as_bytes())
}

#[test]
fn real_plans_give_each_drifted_attribute_with_its_three_values() {
    let cases: [(&str, &[&str]); 12] = [
        ("incident-edit-reverted", &["changed aws_sqs_queue.thumbnails visibility_timeout_seconds: 30 | 600 | 30"]),
        ("changed-in-config-and-cloud", &["changed aws_cloudwatch_log_group.audit retention_in_days: 14 | 365 | 30"]),
        ("tag-added-outside", &[r#"changed aws_sns_topic.shipments tags.budget: null | "logistics-7" | null"#]),
        ("drift-on-a-replace", &["changed aws_cloudwatch_log_group.api retention_in_days: 14 | 365 | 14"]),
        ("deleted-outside", &[r#"deleted aws_dynamodb_table.wishlists : "(exists)" | null | "(exists)""#]),
        ("cascade-from-deleted-outside", &[r#"deleted aws_sns_topic.alerts : "(exists)" | null | "(exists)""#]),
        ("drift-ignored", &["ignored aws_dynamodb_table.carts read_capacity: 5 | 60 | 60"]),
        (
            "secret-drifted",
            &[r#"changed aws_ssm_parameter.smtp_password value: "(sensitive)" | "(sensitive)" | "(sensitive)""#],
        ),
        ("drift-adopted", &[]),
        ("computed-attribute-drift", &[]),
        ("policy-reformatted", &[]),
        ("db-tag-only", &[]),
    ];
    for (scenario, expected) in cases {
        assert_eq!(told(&reviewed(scenario, on_the_server()).drifted), expected, "{scenario}");
    }
}

#[test]
fn a_set_of_rules_drifts_as_one_attribute_and_shows_the_rule_that_differs() {
    let [rules] = &reviewed("rule-added-and-rule-drifted", on_the_server()).drifted[..] else { panic!() };
    assert_eq!((&rules.path, rules.security), (&vec![PathStep::Key("ingress".into())], Some(Concern::Firewall)));
    let added: Vec<_> = rules.diff.iter().flatten().filter(|line| line.mark == Mark::Added).collect();
    assert!(matches!(added[..], [line] if line.text.contains(r#""from_port":22"#)), "{:#?}", rules.diff);
}

#[test]
fn a_block_that_is_alone_in_its_list_drifts_by_its_arguments() {
    let disk = |size| json!({"disk": [{"size": size, "kind": "ssd"}]});
    let found = run(on_the_server(), &update(disk(1), disk(2), disk(1)), "").drifted;
    assert_eq!(
        (told(&found), json!(found[0].path)),
        (vec!["changed a.b disk.0.size: 1 | 2 | 1".into()], json!(["disk", 0, "size"]))
    );
}

#[test]
fn p8_a_list_that_stands_for_its_blocks_hides_what_the_review_hides_of_them() {
    let users = |key: &str| json!({"user": [{"name": "a", "key": key}, {"name": "b", "key": "public"}]});
    let plan = update(users("old-secret"), users("set-by-hand"), users("old-secret"));
    let case = Case { history: on_the_server(), secrets: vec!["old-secret".to_owned()], ..Case::default() };
    let found = case.run(plan.to_string().as_bytes()).drifted;
    let stored = json!(found).to_string();
    assert!(found[0].sensitive && !stored.contains("old-secret") && !stored.contains("set-by-hand"), "{stored}");
}

#[test]
fn ignore_changes_is_quiet_for_what_it_names_and_keeps_the_record() {
    let object = |a, version| json!({"tags": {"a": a, "b": "b"}, "version": version});
    let left_alone = with(
        plan(&[entry("a.b", &["no-op"], object("new", 2), object("new", 2))]),
        "resource_drift",
        json!([entry("a.b", &["update"], object("old", 1), object("new", 2))]),
    );
    let ignoring = |list: &str| {
        let main = format!("resource \"a\" \"b\" {{\ntags = {{}}\nlifecycle {{ ignore_changes = {list} }}\n}}");
        run(on_the_server(), &left_alone, &main).drifted
    };
    for list in ["[tags]", r#"[tags["a"]]"#, "all"] {
        assert_eq!(told(&ignoring(list)), [r#"ignored a.b tags.a: "old" | "new" | "new""#], "{list}");
    }
    assert_eq!(ignoring(r#"[tags["b"]]"#), []);
    let reverted = run(on_the_server(), &update(object("old", 1), object("new", 1), object("old", 1)), "");
    assert_eq!(reverted.drifted[0].key, ignoring("all")[0].key);
}

#[test]
fn a_plan_that_moved_with_no_commit_names_what_can_have_moved_it() {
    let resize = plan(&[entry("a.b", &["update"], json!({"size": 1}), json!({"size": 2}))]);
    let movers = |size: &str, variables_changed| {
        let main = format!("data \"c\" \"d\" {{}}\nvariable \"e\" {{}}\nresource \"a\" \"b\" {{ size = {size} }}");
        let found = run(in_a_check(variables_changed), &resize, &main).drifted;
        assert_eq!(told(&found), ["moved a.b size: 1 | 1 | 2"]);
        found[0].moved_by.clone()
    };
    assert_eq!(movers("data.c.d.size + var.e", false), [Mover::DataSource]);
    assert_eq!(movers("data.c.d.size + var.e", true), [Mover::Variable, Mover::DataSource]);
    assert_eq!(movers("length(timestamp())", false), []);
    assert_eq!(run(on_the_server(), &resize, "").drifted, []);
    assert_eq!(reviewed("module-source-bump", in_a_check(false)).drifted[0].moved_by, [Mover::Module]);

    let locked = |version: &str| {
        let lock = format!("provider \"registry.opentofu.org/hashicorp/a\" {{\nversion = \"{version}\"\n}}");
        configuration(&[("main.tf", "resource \"a\" \"b\" {}"), (".terraform.lock.hcl", &lock)])
    };
    let mut by_provider = resize.clone();
    by_provider["resource_changes"][0]["provider_name"] = json!("registry.opentofu.org/hashicorp/a");
    let case = Case { history: in_a_check(false), base: locked("1.0.0"), config: locked("1.1.0"), ..Case::default() };
    let moved = case.run(by_provider.to_string().as_bytes()).drifted.remove(0);
    assert!(moved.moved_by == [Mover::Provider] && moved.because.contains("1.0.0 to 1.1.0"), "{moved:?}");
}

#[test]
fn abandoned_intent_is_what_the_commit_asked_for_and_did_not_get() {
    let review = reviewed("incident-edit-reverted", on_the_server()).review;
    let found = crate::abandoned(Some(&review), &BTreeSet::new(), "");
    assert_eq!(told(&found), ["abandoned aws_cloudwatch_log_group.web retention_in_days: 14 | 14 | 30"]);
    assert_eq!(crate::abandoned(Some(&review), &[review.lines[0].id.clone()].into(), ""), []);
    assert_eq!(told(&crate::abandoned(None, &BTreeSet::new(), "")), ["abandoned  : null | null | null"]);
}

#[test]
fn what_follows_from_a_line_that_is_done_is_abandoned_too() {
    let review = reviewed("cascade-from-deleted-outside", on_the_server()).review;
    let topic = review.lines.iter().find(|line| line.address == "aws_sns_topic.alerts").unwrap();
    let left = crate::abandoned(Some(&review), &[topic.id.clone()].into(), "");
    assert!(left.iter().any(|one| one.address == "aws_ssm_parameter.alerts"), "{left:?}");
}

#[test]
fn a_deletion_that_the_state_has_absorbed_no_longer_rests_on_the_providers_word() {
    let gone = json!([entry("a.b", &["delete"], json!({}), Json::Null)]);
    let create = plan(&[entry("a.b", &["create"], Json::Null, json!({}))]);
    assert_eq!(run(in_a_check(false), &with(create.clone(), "resource_drift", gone.clone()), "").vanished_types, ["a"]);
    let memory = run(on_the_server(), &with(plan(&[]), "resource_drift", gone), "").memory;
    let later = run(History { memory, ..in_a_check(false) }, &create, "");
    assert_eq!((later.vanished_types.len(), later.drifted[0].kind), (0, crate::DriftedKind::Deleted));
}

#[test]
fn a_hold_covers_an_instance_a_block_or_a_module() {
    let object = r#"module.db["a.b"].x.y[0]"#;
    for held in [object, r#"module.db["a.b"].x.y"#, "module.db.x.y", "module.db", r#"module.db["a.b"]"#] {
        assert!(hold_covers(held, object), "{held}");
    }
    for held in
        ["x.y", "module.d", r#"module.db["a"]"#, "module.db.x.y[1]", "module.db.x.yy", "module", "module.db.x.y.z"]
    {
        assert!(!hold_covers(held, object), "{held}");
    }
}

#[test]
fn p4_a_hold_blocks_the_real_plan_that_would_revert_it_and_leaves_the_rest() {
    let blocked = reviewed("incident-edit-reverted", holding("aws_sqs_queue.thumbnails"));
    assert!(is_held(&blocked.review));
    assert_eq!(Vec::from_iter(blocked.held_back.unwrap().rest), ["aws_cloudwatch_log_group.web"]);
    let cascade = reviewed("cascade-from-deleted-outside", holding("aws_sns_topic.alerts")).held_back.unwrap();
    assert_eq!(
        (cascade.rest.len(), Vec::from_iter(cascade.entangled)),
        (0, vec!["aws_ssm_parameter.alerts".to_owned()])
    );
    assert!(!is_held(&reviewed("incident-edit-reverted", holding("aws_cloudwatch_log_group.web")).review));
}

#[test]
fn p4_a_hold_blocks_every_way_to_lose_the_fix() {
    let size = |size| json!({"size": size});
    let held = |history, plan: &Json| is_held(&run(history, plan, "").review);
    let moved = |actions| with(bare("a.c", actions), "previous_address", json!("a.b"));
    for actions in [&["delete"][..], &["delete", "create"], &["create", "delete"], &["forget"], &["new"]] {
        assert!(held(holding("a.b"), &plan(&[bare("a.b", actions)])), "{actions:?}");
        assert!(!held(holding("a.c"), &plan(&[bare("a.b", actions)])), "{actions:?}");
    }
    assert!(held(holding("a.b"), &update(size(1), size(2), size(3))));
    assert!(held(holding("a.b"), &plan(&[moved(&["no-op"])])));
    assert!(held(holding("a.b"), &with(plan(&[]), "resource_drift", json!([moved(&["no-op"])]))));

    let refresh = with(plan(&[]), "resource_drift", json!([entry("a.b", &["update"], size(1), size(2))]));
    let absorbed = run(holding("a.b"), &refresh, "");
    let resize = plan(&[entry("a.b", &["update"], size(2), size(1))]);
    assert!(!is_held(&absorbed.review) && !held(holding("a.b"), &resize));
    assert!(held(History { memory: absorbed.memory, ..holding("a.b") }, &resize));
    let left_alone = with(refresh, "resource_changes", json!([entry("a.b", &["no-op"], size(2), size(2))]));
    let after_accepting = |history| run(history, &left_alone, "").memory.map(Memory::accepted);
    assert!(held(History { memory: after_accepting(holding("a.b")), ..holding("a.b") }, &resize));
    assert!(!held(History { memory: after_accepting(on_the_server()), ..holding("a.b") }, &resize));
    assert!(held(History { former_objects: Some(crate::FormerObjects::Unknown), ..holding("a.b") }, &resize));
}
