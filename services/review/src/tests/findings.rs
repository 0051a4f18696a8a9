//! Findings, and the verdicts that they lead to.

use super::*;
use crate::Verdict;

const GUARDED: &str = "resource \"a\" \"b\" {\n  lifecycle { prevent_destroy = true }\n}";

fn outcome(case: &Case, plan: &Json) -> (Verdict, String) {
    let review = case.review(plan);
    (review.verdict, finding_kinds(&review).join(" "))
}

#[test]
fn history_gives_findings_on_an_empty_plan() {
    let backend = || configuration(&[("main.tf", "terraform {\n  backend \"s3\" {}\n}")]);
    let none = History::default;
    for (history, config, verdict, kinds) in [
        (History { first_run: true, targeted: true, ..none() }, None, Verdict::NoChanges, "partial_plan first_run"),
        (History { engine_error: Some("no".into()), ..none() }, None, Verdict::Blocked, "plan_errored"),
        (History { history_rewritten: Some("abc".into()), ..none() }, None, Verdict::NeedsSignOff, "history_rewritten"),
        (History { state_never_written: true, ..none() }, backend(), Verdict::Blocked, "backend_replaced"),
        (History { state_never_written: true, ..none() }, configuration(&[]), Verdict::NoChanges, ""),
        (none(), backend(), Verdict::NoChanges, ""),
    ] {
        assert_eq!(outcome(&Case { history, config, ..Case::default() }, &plan(&[])), (verdict, kinds.to_owned()));
    }
}

#[test]
fn a_guard_is_blamed_only_for_a_destroy_that_it_covers() {
    let case = Case { config: configuration(&[("main.tf", GUARDED)]), ..Case::default() };
    let errored = |entry| with(plan(&[entry]), "errored", json!(true));
    let review = case.review(&errored(bare("a.b[0]", &["delete"])));
    assert!(review.findings[0].message.contains("a.b[0] (main.tf:2)"));
    assert_eq!(finding_kinds(&review), ["prevent_destroy_blocked"]);
    for entry in
        [bare("a.b", &["update"]), bare("a.c", &["delete"]), with(bare("a.b", &["delete"]), "deposed", json!("1"))]
    {
        assert_eq!(outcome(&case, &errored(entry)), (Verdict::Blocked, "plan_errored".to_owned()));
    }
}

#[test]
fn p4_what_is_not_understood_needs_a_signature() {
    let signed = (Verdict::NeedsSignOff, "not_understood".to_owned());
    for list in ["action_invocations", "deferred_changes", "something_new"] {
        assert_eq!(outcome(&Case::default(), &with(plan(&[]), list, json!([{}]))), signed);
        assert_eq!(review(&with(plan(&[]), list, json!([]))).verdict, Verdict::NoChanges);
    }
    assert_eq!(outcome(&Case::default(), &with(plan(&[]), "output_changes.o.actions", json!(["seal"]))), signed);
    assert_eq!(review(&with(plan(&[]), "something_new", json!({"a": [1]}))).verdict, Verdict::NoChanges);
}

#[test]
fn a_message_names_few_addresses() {
    let all = |action| (0..8).map(|index| bare(&format!("a.b[{index}]"), &[action])).collect::<Vec<_>>();
    let review = review(&with(plan(&all("create")), "resource_drift", json!(all("delete"))));
    assert!(review.findings[0].message.contains("a.b[4] and 3 more."), "{}", review.findings[0].message);
}
