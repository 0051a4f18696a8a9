//! What `interlock review` prints of a review that has every part.

use serde_json::{Value, json};

use super::pages;

fn attribute(path: &str, cause: &str, [state, live, planned]: [Value; 3], more: Value) -> Value {
    let attribute = json!({"path": path, "cause": cause, "state": state, "live": live, "planned": planned,
                           "sensitive": false, "unknown": false, "forces_replacement": false});
    merged(attribute, more)
}

fn line(action: &str, address: &str, more: Value) -> Value {
    let line = json!({"id": address, "needs_sign_off": true, "address": address, "type": "t", "action": action,
                      "create_first": false, "importing": false, "stateful": false, "forced_by": [], "causes": [],
                      "attributes": []});
    merged(line, more)
}

fn merged(mut object: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}

fn printed(review: Value, in_full: bool) -> String {
    let empty = json!({"format_version": 1, "verdict": "needs_sign_off", "summary": {"add": 1, "change": 2, "destroy": 3},
                       "lines": [], "drift": [], "overrides": [], "findings": [], "outputs": []});
    pages(&serde_json::from_value(merged(empty, review)).unwrap(), in_full).map(|page| page.render(false)).collect()
}

#[test]
fn every_part_of_a_review_is_shown() {
    let commit = json!({"id": "0123456789ab", "author": "ann@example.com", "subject": "Move it"});
    let diff = [("skipped", "7 lines"), ("same", "::error::x"), ("removed", "a"), ("added", "b\u{1b}")];
    let database = json!({
        "stateful": true, "stateful_because": "It loses its rows.", "file": "db.tf", "line": 3,
        "because": "A change to subnet forces it.",
        "follows": [{"id": "s", "address": "subnet.a"}], "origins": [{"id": "v", "address": "vpc.a"}],
        "edit": {"declaration": "local.range", "file": "net.tf", "line": 9, "commit": commit},
        "snapshot": {"left": false, "message": "No snapshot is left."},
        "lost_guard": {"kind": "prevent_destroy_removed", "run": "r1", "commit": commit, "file": "db.tf", "line": 8},
        "attributes": [
            attribute("days", "both", [json!(14), json!(365), json!(30)], json!({})),
            attribute("policy", "config", [json!("a"), json!("a"), json!("b")],
                      json!({"diff": diff.map(|(mark, text)| json!({"mark": mark, "text": text}))})),
            attribute("subnet", "cascade", [json!("s"), json!("s"), Value::Null],
                      json!({"unknown": true, "forces_replacement": true, "follows": "subnet.a.id"})),
        ],
    });
    let review = json!({
        "lines": [
            line("replace", "job.a", json!({"needs_sign_off": false, "exempted_by": "job.*", "causes": ["tainted"]})),
            line("replace", "db.a", database),
        ],
        "overrides": [{"id": "o", "needs_sign_off": true, "address": "db.a", "kind": "condition_removed",
                       "file": "db.tf", "line": 5, "message": "A condition is gone.", "commit": commit}],
        "findings": [{"id": "f", "needs_sign_off": false, "blocks": false, "kind": "looks_like_rename",
                      "message": "Paste this.", "hcl": "moved {\n  from = a.a\n  to   = a.b\n}\n"}],
        "drift": [{"address": "db.a", "kind": "changed"}],
        "versions": [{"of": "module.db", "from": "1.0.0", "to": "2.0.0"}],
        "outputs": [{"name": "url", "action": "update"}],
    });
    let expected = r#"Needs a signature: this plan destroys db.a and its data, weakens the guards of 1 block, and replaces 1 object under an exemption.

Needs a signature
  ± replace db.a  db.tf:3
    Data is at stake. It loses its rows.
    Check the backups. No snapshot is left.
    It lost a guard earlier. Signed in run r1: prevent destroy removed (db.tf:8), in commit 01234567 by ann@example.com, "Move it".
    A change to subnet forces it.
    It follows from subnet.a.
    The cascade began at vpc.a.
    Edited: local.range at net.tf:9, in commit 01234567 by ann@example.com, "Move it".
    subnet: "s" → (known after apply)  forces replacement  follows subnet.a.id
    days: 365 → 30  also changed outside, from 14
    policy:
      … 7 lines
      | ::error::x
      - a
      + b\u{1b}
  condition removed db.a  db.tf:5
    A condition is gone.
    Changed in commit 01234567 by ann@example.com, "Move it".

Worth knowing
  looks like rename
    Paste this.
      moved {
        from = a.a
        to   = a.b
      }

Changes that need no signature
  ± replace job.a, tainted, exempt by the pattern job.*

Changed outside
  changed  db.a

Versions
  module.db: 1.0.0 → 2.0.0

Outputs
  ~ update url

Plan: 1 to add, 2 to change, 3 to destroy. Needs a signature.
"#;
    assert_eq!(printed(review, false), expected);
}

#[test]
fn what_is_shortened_says_so_and_is_shown_in_full_on_request() {
    let attributes = |paths: &[&str]| -> Value {
        paths
            .iter()
            .map(|path| attribute(path, "config", [json!("old"), json!("old"), json!("new")], json!({})))
            .collect()
    };
    let update = |paths| line("update", "a.b", json!({"needs_sign_off": false, "attributes": attributes(paths)}));
    let seven = ["a", "b", "c", "d", "e", "f", "name"];
    let mut lines = vec![update(&["size"]); 5];
    lines.extend([update(&seven), line("delete", "c.d", json!({"attributes": attributes(&seven)}))]);

    let brief = printed(json!({"lines": lines}), false);
    for part in [
        "  - delete c.d\n    name: \"old\"\n    a: ",
        "    and 2 more attributes. --full shows every value.\n",
        "no signature, in brief. --full shows every value.\n",
        "  ~ update a.b  size: \"old\" → \"new\"\n",
        "  ~ update a.b  a, b, c and 4 more\n",
    ] {
        assert!(brief.contains(part), "{part} is not in:\n{brief}");
    }
    assert_eq!(printed(json!({"lines": lines}), true).matches("\"old\"").count(), 5 + 7 + 7);
}
