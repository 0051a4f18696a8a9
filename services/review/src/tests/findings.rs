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

#[test]
fn a_provider_that_points_elsewhere_is_named_without_its_credentials() {
    let provider = |region: &str, host: &str| {
        configuration(&[(
            "main.tf",
            &format!("provider \"a\" {{\nregion = {region}\nhost = \"{host}\"\n}}\nlocals {{ old = \"west\" }}"),
        )])
    };
    let said = |region, host| {
        let case = Case { base: provider("\"west\"", "u:key1@x"), config: provider(region, host), ..Case::default() };
        case.review(&plan(&[]))
            .findings
            .iter()
            .map(|found| found.message.split(". ").next().unwrap().to_owned())
            .collect::<String>()
    };
    assert_eq!(said("\"east\"", "u:key1@x"), "provider.a changes its region from west to east (main.tf:2)");
    assert_eq!(said("\"west\"", "u:key2@y"), "provider.a changes its host (main.tf:3)");
    assert_eq!(said("local.old", "u:key1@x"), "");
}

#[test]
fn p4_a_failed_plan_of_an_engine_that_records_no_failure_is_never_read_as_no_changes() {
    let state = json!({"values": {"root_module": {"resources": [{"address": "a.b", "mode": "managed"}]}}});
    let lacking = with(plan(&[]), "prior_state", state);
    let config = || configuration(&[("main.tf", GUARDED)]);
    assert_eq!(
        outcome(&Case { config: config(), ..Case::default() }, &lacking),
        (Verdict::NeedsSignOff, "not_understood".to_owned())
    );
    let engine_error = Some("Instance cannot be destroyed: Resource a.b has lifecycle.prevent_destroy set".to_owned());
    let on_the_server =
        Case { config: config(), history: History { engine_error, ..History::default() }, ..Case::default() };
    assert_eq!(outcome(&on_the_server, &lacking), (Verdict::Blocked, "prevent_destroy_blocked".to_owned()));
}

#[test]
fn few_objects_that_are_gone_are_no_mass() {
    let kinds = |gone: usize, staying: usize| {
        let all = |count, name, action| {
            (0..count).map(|index| bare(&format!("a.{name}[{index}]"), &[action])).collect::<Vec<_>>()
        };
        let changes = [all(gone, "gone", "create"), all(staying, "kept", "no-op")].concat();
        outcome(&Case::default(), &with(plan(&changes), "resource_drift", json!(all(gone, "gone", "delete")))).1
    };
    assert_eq!([kinds(2, 0), kinds(3, 3), kinds(19, 100)], ["reverts_drift"; 3]);
    assert_eq!([kinds(3, 2), kinds(20, 100)], ["mass_disappearance"; 2]);
}
