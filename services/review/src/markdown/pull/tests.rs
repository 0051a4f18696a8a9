//! What a pull request with several workspaces gets to see.

use serde_json::json;

use super::*;
use crate::markdown::tests::{line, review};

fn comment<'a>(stage: Stage<'a>, reviews: &'a [(String, Review)]) -> Comment<'a> {
    let previews = reviews.iter().map(|(workspace, review)| Planned {
        workspace,
        url: format!("https://i.example/{workspace}"),
        result: PlanResult::Reviewed(review),
        is_outdated: false,
    });
    Comment {
        url: "https://i.example/pull",
        head: "0123456789abcdef",
        base: "main",
        stage,
        previews: previews.collect(),
        overlaps: Vec::new(),
        outcomes: Vec::new(),
    }
}

fn three_workspaces(deletes: usize) -> [(String, Review); 3] {
    let rename = json!({"id": "f", "needs_sign_off": false, "blocks": false, "kind": "looks_like_rename",
                        "message": "Is q.old now q.new?", "hcl": "moved {\n  from = q.old\n  to   = q.new\n}\n"});
    let lines = (0..deletes).map(|at| line("delete", &format!("größe.日本語{at}"), false));
    let mut guarded = review([line("update", "a.tags", false)], json!([]));
    let weakened = json!({"id": "o", "needs_sign_off": true, "address": "db.users", "kind": "prevent_destroy_removed",
                          "message": "Nothing stops a destroy now."});
    guarded.overrides.push(serde_json::from_value(weakened).unwrap());
    [
        ("app".to_owned(), review(lines, json!([rename]))),
        ("users".to_owned(), guarded),
        ("zoo".to_owned(), review([line("replace", "db.zoo", true)], json!([]))),
    ]
}

fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<usize> =
        parts.iter().map(|part| text.find(part).unwrap_or_else(|| panic!("{part}: {text}"))).collect();
    assert!(places.is_sorted(), "{places:?}: {text}");
}

const DANGERS: [&str; 4] = [
    "In `zoo`: **replace** `db.zoo`",
    "In `users`: **prevent destroy removed** `db.users`",
    "```hcl\nmoved {\n  from = q.old\n",
    "In `app`: **delete**",
];

#[test]
fn lost_data_and_weakened_guards_come_first_whatever_their_workspace() {
    let reviews = three_workspaces(1);
    let (addresses, url) = (["db.zoo".to_owned()], "https://i.example/7".to_owned());
    let overlaps = vec![Overlap { number: 7, url, workspace: "zoo", addresses: &addresses }];
    let text = render(&Comment { overlaps, ..comment(Stage::Examined, &reviews) }, 65_000);
    assert!(
        text.starts_with("### Interlock: needs a signature\n\nPreview of commit `01234567`, as if merged into `main`.")
    );
    let rest = [
        "- [Pull request 7](https://i.example/7) also changes `db.zoo` in `zoo`.",
        "- [`app`](https://i.example/app): **needs a signature**. 1 to add, 1 to change, 1 to destroy.",
        "- `users`: update `a.tags`",
    ];
    assert_in_order(&text, &[&DANGERS[..], &rest[..]].concat());
    assert!(!text.contains("Left out"), "{text}");
}

#[test]
fn f17_two_thousand_resources_fit_in_bytes_and_crowd_out_no_danger() {
    let reviews = three_workspaces(2_000);
    for limit in [16_000, 40_000, 65_303] {
        let text = render(&comment(Stage::Examined, &reviews), limit);
        assert!(text.len() <= limit && text.len() > limit / 2, "{} of {limit}", text.len());
        assert_in_order(&text, &DANGERS);
        let unnamed = 2_000 - text.matches("**delete**").count();
        assert_in_order(&text, &["(https://i.example/pull)", &format!("**{unnamed} items blocking"), "[`zoo`]"]);
    }
}

#[test]
fn of_a_thousand_workspaces_the_worst_are_listed_and_the_rest_counted() {
    let safe = Review { verdict: Verdict::Safe, ..review([line("update", "a.tags", false)], json!([])) };
    let mut reviews: Vec<(String, Review)> = (0..1_000).map(|at| (format!("app{at}"), safe.clone())).collect();
    reviews.extend(three_workspaces(1));
    let text = render(&comment(Stage::Examined, &reviews), 65_000);
    let unlisted = 1_000 - text.matches("**safe**").count();
    assert!(text.len() <= 65_000);
    assert_in_order(&text, &[&format!("to fit: {unlisted} workspaces."), DANGERS[0], "[`zoo`]", "[`app0`]"]);
}

#[test]
fn after_the_merge_the_worst_outcome_leads_and_the_preview_is_folded() {
    let reviews = three_workspaces(1);
    let outcome = |workspace, fate| Outcome {
        workspace,
        url: "u".into(),
        fate,
        summary: None,
        has_surprises: fate == Fate::Failed,
        notes: vec!["Why.".into()],
    };
    let outcomes = vec![outcome("app", Fate::Applied), outcome("zoo", Fate::Failed)];
    let text = render(&Comment { outcomes, ..comment(Stage::Merged, &reviews) }, 65_000);
    let parts = [
        "Interlock: merged, failed",
        "- [`zoo`](u): **failed**. **Not as previewed.** Why.",
        "**applied**",
        "<details>",
        DANGERS[0],
    ];
    assert_in_order(&text, &parts);
}

#[test]
fn markup_mentions_and_quick_actions_stay_text_in_every_place() {
    let hostile = "x @ann #12 !3 <img src=x> [a](b) |\n/close\r/merge ~label %5";
    let (texts, mut line) = ([hostile.to_owned()], line("replace", hostile, true));
    line["attributes"][0]["planned"] = json!(hostile);
    (line["because"], line["file"]) = (json!(hostile), json!(hostile));
    let reviews = [("prod".to_owned(), review([line], json!([])))];
    let stages =
        [Stage::Examined, Stage::Conflicts(&texts), Stage::NotPreviewed(hostile), Stage::AwaitsAllowance(hostile)];
    for stage in stages {
        let mut comment = Comment { base: hostile, ..comment(stage, &reviews) };
        let result = PlanResult::Missing(Some(hostile));
        comment.previews.push(Planned { workspace: "dev", url: "u".into(), result, is_outdated: true });
        comment.overlaps.push(Overlap { number: 2, url: "u".into(), workspace: "prod", addresses: &texts });
        let notes = texts.to_vec();
        comment.outcomes.push(Outcome {
            workspace: "dev",
            url: "u".into(),
            fate: Fate::Failed,
            summary: None,
            has_surprises: false,
            notes,
        });
        let text = render(&comment, 65_000);
        assert!(text.split(['\n', '\r']).all(|row| !row.trim_start().starts_with('/')), "{text}");
        let outside_code: String = text.split('`').step_by(2).collect();
        for active in ["@ann", "#12", "!3", "<img", "[a](b", "~label", "%5", "/close"] {
            assert!(text.contains(active) && !outside_code.contains(active), "{active}: {text}");
        }
    }
}
