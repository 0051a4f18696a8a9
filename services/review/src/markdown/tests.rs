//! What a pull request gets to see.

use serde_json::{Value, json};

use super::inert::{code, fenced, prose};
use super::*;

pub(super) fn line(action: &str, address: &str, stateful: bool) -> Value {
    json!({
        "id": address, "needs_sign_off": action != "update", "address": address, "type": "t", "action": action,
        "create_first": false, "importing": false, "stateful": stateful, "forced_by": [], "causes": ["config"],
        "because": "The block changed.", "file": "main.tf", "line": 3,
        "attributes": [{"path": "zone", "cause": "config", "state": "a", "live": "a", "planned": "b",
                        "sensitive": false, "unknown": false, "forces_replacement": action == "replace"}],
    })
}

pub(super) fn review(lines: impl IntoIterator<Item = Value>, findings: Value) -> Review {
    serde_json::from_value(json!({
        "format_version": 1, "verdict": "needs_sign_off", "summary": {"add": 1, "change": 1, "destroy": 1},
        "lines": Vec::from_iter(lines), "drift": [], "overrides": [], "findings": findings, "outputs": [],
    }))
    .unwrap()
}

#[test]
fn destroys_come_first_and_routine_lines_are_folded() {
    let rename = json!({"id": "f", "needs_sign_off": false, "blocks": false, "kind": "looks_like_rename",
                        "message": "Is db.old now db.new?", "hcl": "moved {\n  from = db.old\n  to   = db.new\n}\n"});
    let review = review([line("update", "a.tags", false), line("replace", "db.old", true)], json!([rename]));
    let expected = r#"### Interlock: needs a signature

This plan destroys `db.old` and its data.

Plan: 1 to add, 1 to change, 1 to destroy.

> Add `--base`.

#### Needs a signature

**replace** `db.old` in `main.tf:3`, stateful

- **Data is at stake.**
- The block changed.

```diff
! zone: "a" → "b"  # forces replacement
```

#### Worth knowing

**looks like rename**

- Is `db.old` now `db.new`?

```hcl
moved {
  from = db.old
  to   = db.new
}
```

<details><summary>Changes that need no signature (1)</summary>

- update `a.tags`: `zone: "a" → "b"`

</details>
"#;
    assert_eq!(render(&review, &["Add --base.".into()], DEFAULT_LIMIT), expected);
}

#[test]
fn what_does_not_fit_is_left_out_from_the_least_dangerous_up_and_counted() {
    let many = |action: &'static str| (0..200).map(move |at| line(action, &format!("größe.{action}{at}"), false));
    let review = review(many("update").chain(many("delete")).chain([line("replace", "zz.db", true)]), json!([]));
    let mut stages = Vec::new();
    for limit in (SMALLEST_LIMIT..40_000).step_by(701) {
        let text = render(&review, &[], limit);
        let [named, explained, routine] = ["**delete**", "- The block", "- update"].map(|it| text.matches(it).count());
        assert!(text.chars().count() <= limit && text.contains("**replace** `zz.db`"), "{limit}");
        assert!((named == 200 || explained == 0) && (explained == 201 || routine == 0), "{limit}");
        assert_eq!(text.contains(&format!("**{} blocking", count(200 - named, "item"))), named < 200, "{limit}");
        assert_eq!(text.contains(&format!(" {} needing no", count(200 - routine, "item"))), routine < 200, "{limit}");
        assert_eq!(text.contains("not the whole review"), routine < 200, "{limit}");
        stages.push([named == 200, explained == 201, routine == 200]);
    }
    stages.dedup();
    assert_eq!(stages.len(), 4);
}

#[test]
fn markup_links_and_mentions_stay_text() {
    for (text, expected) in [
        ("It's a well-known rule (so it seems): 2 lines.", "It's a well-known rule (so it seems): 2 lines."),
        ("Ask @ann, see #12 or GH-3 :tada:", "Ask `@ann`, see `#12` or `GH-3` `:tada`:"),
        ("<img src=x> ![a](b) www.example.com", "`<img` `src=x>` `![a](b`) `www.example.com`"),
        (r#"a.b["x \" y z"] goes"#, r#"`a.b["x \" y z"]` goes"#),
        ("Run `tofu get`, then `plan.", "Run `tofu get`, then `` `plan ``."),
        ("1. one\n\n# two\n/close", "`1`. one `#` two `/close`"),
    ] {
        assert_eq!(prose(text), expected);
    }
    assert_eq!(code("a` @ann ``\n\u{202e}"), r"```a` @ann ``\n\u{202e}```");
    assert_eq!(fenced("diff", vec!["  ```".into(), "a\r<b>".into()]), "````diff\n  ```\na\\r<b>\n````\n\n");
}
