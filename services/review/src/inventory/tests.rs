use std::collections::BTreeSet;

use interlock_config::Configuration;
use serde_json::{Value, json};

use super::*;
use crate::Plan;

const PASSWORD: &str = "correct-horse";

fn resource(resource_type: &str, name: &str, attributes: Value) -> Value {
    json!({"mode": "managed", "type": resource_type, "name": name, "instances": [{"attributes": attributes}]})
}

fn state(resources: &[Value]) -> Vec<u8> {
    json!({"version": 4, "serial": 1, "lineage": "l", "resources": resources}).to_string().into_bytes()
}

fn entry(address: &str, action: &str, before: &Value, marks: &Value) -> Value {
    let (resource_type, name) = address.split_once('.').unwrap();
    let change = json!({"actions": [action], "before": before, "after": before, "before_sensitive": marks, "after_sensitive": marks});
    json!({"address": address, "mode": "managed", "type": resource_type, "name": name, "change": change})
}

fn plan(entries: &[Value]) -> Vec<u8> {
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": entries}).to_string().into_bytes()
}

fn taught(entries: &[Value]) -> Secrecy {
    let mut secrecy = Secrecy::default();
    secrecy.learn(&Plan::parse(&plan(entries)).unwrap(), &Configuration::default());
    secrecy
}

fn described(comparison: &Comparison) -> Vec<String> {
    let attributes = comparison.objects.iter().flat_map(|object| &object.attributes);
    attributes.map(|attribute| format!("{}: {}", attribute.path, attribute.texts().join(" > "))).collect()
}

fn only_import(resource_type: &str, attributes: Value) -> Result<String, Obstacle> {
    let made = rebuild(&state(&[resource(resource_type, "x", attributes)]), &Secrecy::default(), None).unwrap();
    made.imports.first().map(|import| import.id.clone()).ok_or_else(|| made.manual[0].reason)
}

#[test]
fn p8_a_state_without_marks_shows_only_what_a_plan_has_cleared() {
    let values = |size, pin: &str| json!({"id": "db", "size": size, "pin": pin, "url": format!("db://{pin}"), "late": pin.len(), "data": {pin: "v"}});
    let [before, after] =
        [values(1, PASSWORD), values(2, "battery-staple")].map(|values| state(&[resource("db", "x", values)]));
    let planned =
        json!({"id": "db", "size": 3, "pin": "a-later-one", "url": "db://", "late": null, "data": {"k": "v"}});

    let secrecy = taught(&[entry("db.x", "no-op", &planned, &json!({"pin": true, "data": true}))]);
    assert_eq!(
        described(&compare(&before, &after, &secrecy).unwrap()),
        [
            "data: (sensitive) > (sensitive)",
            "late: (sensitive) > (sensitive)",
            "pin: (sensitive) > (sensitive)",
            "size: 1 > 2",
            r#"url: "db://(sensitive)" > "db://(sensitive)""#,
        ]
    );
    let untaught = compare(&before, &after, &Secrecy::default()).unwrap();
    assert_eq!(untaught.objects[0].attributes.iter().filter(|attribute| attribute.sensitive).count(), 5);
}

#[test]
fn objects_are_told_apart_by_address_key_and_identifier() {
    let thing = |name, id| resource("thing", name, json!({"id": id}));
    let (mut tainted, mut deposed) = (thing("spoilt", "5"), thing("same", "0"));
    tainted["instances"][0]["status"] = json!("tainted");
    deposed["instances"][0]["deposed"] = json!("abcd1234");
    let before = state(&[
        thing("same", "1"),
        thing("old", "2"),
        thing("swapped", "3"),
        thing("gone", "4"),
        thing("spoilt", "5"),
    ]);
    let after = state(&[thing("same", "1"), thing("new", "2"), thing("swapped", "6"), tainted, deposed]);

    let comparison = compare(&before, &after, &Secrecy::default()).unwrap();
    let lines: Vec<_> =
        comparison.objects.iter().map(|object| format!("{} {}", object.change, object.address)).collect();
    assert_eq!(
        lines,
        ["removed thing.gone", "replaced thing.swapped", "changed thing.spoilt", "moved thing.new", "added thing.same"]
    );
    assert_eq!(comparison.summary(), "1 removed, 1 replaced, 1 changed, 1 moved, 1 added, 1 unchanged");
}

#[test]
fn each_type_is_imported_by_its_own_identifier() {
    let rule = json!({
        "security_group_id": "sg-1", "type": "ingress", "protocol": "tcp", "from_port": 0, "to_port": 80,
        "cidr_blocks": ["10.0.0.0/8", "10.1.0.0/16"], "self": true, "source_security_group_id": "sg-1",
    });
    let member = json!({"project": "p", "role": "roles/viewer", "member": "user:a", "condition": [{"title": "t"}]});
    let cases = [
        ("aws_db_instance", json!({"id": "db-ABC", "identifier": "orders"}), Ok("orders")),
        ("aws_ecs_service", json!({"cluster": "arn:aws:ecs:r:1:cluster/main", "name": "web"}), Ok("main/web")),
        ("aws_lambda_permission", json!({"function_name": "f", "qualifier": "", "statement_id": "s"}), Ok("f/s")),
        ("aws_security_group_rule", rule, Ok("sg-1_ingress_tcp_0_80_10.0.0.0/8_10.1.0.0/16_self")),
        ("google_project_iam_member", member, Ok("p roles/viewer user:a t")),
        (
            "azurerm_resource_group",
            json!({"id": "/subscriptions/1/resourceGroups/g"}),
            Ok("/subscriptions/1/resourceGroups/g"),
        ),
        ("azurerm_key_vault_secret", json!({"id": "elsewhere"}), Err(Obstacle::UnknownRule)),
        ("aws_route", json!({"route_table_id": "rtb-1"}), Err(Obstacle::Incomplete)),
        ("null_resource", json!({"id": "1"}), Err(Obstacle::NotImportable)),
        ("random_password", json!({"id": "none", "result": PASSWORD}), Err(Obstacle::SecretIdentifier)),
        (
            "aws_iam_role",
            json!({"id": format!("for-{PASSWORD}"), "password": PASSWORD}),
            Err(Obstacle::SecretIdentifier),
        ),
    ];
    for (resource_type, attributes, expected) in cases {
        assert_eq!(only_import(resource_type, attributes), expected.map(str::to_owned), "{resource_type}");
    }
}

#[test]
fn text_of_a_state_stays_text_in_the_import_blocks() {
    let mut quoted = resource("aws_iam_role", "x", json!({"id": "a\"\n${b}%{c}\\"}));
    quoted["provider"] = json!(r#"provider["host/hashicorp/aws"].west"#);
    let mut in_module = quoted.clone();
    in_module["module"] = json!(r#"module.m["$${k}\""]"#);
    let mut templated = in_module.clone();
    templated["module"] = json!(r#"module.m["${file("x")}"]"#);
    let broken = resource("aws_iam_role", "y\n}\nresource", json!({"id": "z\nresource"}));

    let made = rebuild(&state(&[quoted, in_module, templated, broken]), &Secrecy::default(), None).unwrap();
    let code: Vec<_> = made.hcl.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let id = r#"  id = "a\"\n$${b}%%{c}\\""#;
    let to_module = r#"  to = module.m["$${k}\""].aws_iam_role.x"#;
    assert_eq!(
        code,
        ["import {", "  to = aws_iam_role.x", id, "  provider = aws.west", "}", "import {", to_module, id, "}"]
    );
    assert_eq!(made.manual.len(), 2);
}

#[test]
fn the_check_names_each_gap_and_follows_an_object_to_a_new_address() {
    let names = ["kept", "renamed", "doubled", "dropped", "mistaken"];
    let lost = state(&names.map(|name| resource("aws_vpc", name, json!({"id": name}))));
    let held = |address, action, id| entry(address, action, &json!({"id": id}), &json!({}));
    let json = plan(&[
        held("aws_vpc.kept", "update", "kept"),
        held("aws_vpc.elsewhere", "no-op", "renamed"),
        entry("aws_vpc.doubled", "create", &Value::Null, &json!({})),
        held("aws_vpc.mistaken", "no-op", "another"),
        held("aws_vpc.stray", "delete", "stray"),
    ]);

    let checked = check(&lost, &Plan::parse(&json).unwrap(), &Secrecy::default()).unwrap();
    let gaps: Vec<_> = checked.gaps.iter().map(|gap| format!("{} {}", gap.kind, gap.address)).collect();
    assert_eq!(
        gaps,
        ["destroyed aws_vpc.stray", "created aws_vpc.doubled", "different aws_vpc.mistaken", "missing aws_vpc.dropped"]
    );
    assert_eq!((checked.passed, checked.updated), (false, vec!["aws_vpc.kept".to_owned()]));
}

#[test]
fn only_identifiers_that_are_global_make_two_objects_one() {
    let key = |resource_type: &str, attributes: &Value| {
        let state = state(&[resource(resource_type, "x", attributes.clone())]);
        Inventory::of(&state, &Secrecy::default(), None).unwrap().entries.remove(0).global_key
    };
    let role = |account| json!({"id": "deploy", "arn": format!("arn:aws:iam::{account}:role/deploy")});
    let bucket = json!({"id": "logs"});
    assert!(key("aws_iam_role", &role("1")).is_some());
    assert_ne!(key("aws_iam_role", &role("1")), key("aws_iam_role", &role("2")));
    assert_ne!(key("aws_s3_bucket", &bucket), key("aws_s3_bucket_policy", &bucket));
    assert!(key("aws_vpc", &json!({"id": "vpc-0123456789abcdef0"})).is_some());
    for (resource_type, attributes) in [
        ("aws_iam_role", role("")),
        ("aws_iam_role_policy", json!({"id": "deploy:read"})),
        ("random_password", json!({"id": "none"})),
        ("kubernetes_namespace", json!({"id": "default"})),
    ] {
        assert_eq!(key(resource_type, &attributes), None, "{resource_type}");
    }
}

#[test]
fn p8_a_random_value_that_is_secret_in_one_spelling_is_in_no_import() {
    let key = json!({"id": "3q2-7w", "b64_url": "3q2-7w", "hex": "deadbeef"});
    let state = state(&[resource("random_id", "key", key.clone())]);
    let imports = |secrecy: &Secrecy| rebuild(&state, secrecy, None).unwrap().imports.len();
    let plain = entry("random_id.key", "no-op", &key, &json!({}));
    let user = entry("db.x", "no-op", &json!({"pin": "deadbeef"}), &json!({"pin": true}));
    assert_eq!(imports(&taught(std::slice::from_ref(&plain))), 1);
    assert_eq!((imports(&taught(&[plain, user])), imports(&Secrecy::default())), (0, 0));
}

#[test]
fn deletion_protection_is_a_guard_and_is_offered_where_it_is_off() {
    let database = |name, is_on| resource("aws_db_instance", name, json!({"deletion_protection": is_on}));
    let state = state(&[database("safe", true), database("open", false), resource("aws_vpc", "x", json!({}))]);
    let unguarded = Inventory::of(&state, &Secrecy::default(), None).unwrap().unguarded(&[], &BTreeSet::new());
    assert_eq!(unguarded.iter().map(|block| &block.address).collect::<Vec<_>>(), ["aws_db_instance.open"]);
    assert!(unguarded[0].advice.contains("deletion_protection"));
}
