//! What is taken for a plan, and what is refused.

use super::*;
use crate::{Document, PlanError, Verdict};

const REAL: &str = include_str!("../../tests/scenarios/sensitive-values/plan.json");

fn refusal(text: impl AsRef<[u8]>) -> PlanError {
    Plan::parse(text.as_ref()).unwrap_err()
}

#[test]
fn other_files_are_named_and_never_read_as_no_changes() {
    let deep = format!(r#"{{"format_version":"1.2","planned_values":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    for (text, found) in [
        (" \n", Document::Empty),
        ("PK\u{3}\u{4}", Document::BinaryPlan),
        (r#"{"format_version":"1.0"}"#, Document::ShownState),
        (r#"{"format_version":"1.0","values":{}}"#, Document::ShownState),
        (r#"{"version":4,"serial":1}"#, Document::State),
        ("{\"@level\":\"info\"}\n{\"@level\":\"info\"}\n", Document::Events),
        (r#"{"meta":{},"encrypted_data":"AA=="}"#, Document::Encrypted),
        ("[]", Document::OtherJson),
        (&format!("[{REAL}]"), Document::OtherJson),
        ("{}", Document::OtherJson),
        ("\nPlan: 1 to add", Document::NotJson { line: 2, column: 1 }),
        ("OpenTofu will perform the following actions:\n  + resource \"a\" \"b\" {\n    }\n", Document::PlanText),
        (&deep, Document::TooDeep),
    ] {
        assert_eq!(refusal(text), PlanError::NotAPlan(found));
    }
    assert_eq!(refusal(format!("{REAL}{}", plan(&[]))), PlanError::NotAPlan(Document::SeveralPlans));
}

#[test]
fn the_lines_of_a_ci_wrapper_change_nothing() {
    let (plan, clean) = (REAL.trim(), Case::default().run(REAL.as_bytes()).review);
    let pretty = format!("{:#}", REAL.parse::<Json>().unwrap());
    for wrapped in [
        format!(
            "[command]/opt/terraform-bin show -json plan\n{plan}\n\n::debug::stdout: {plan}%0A\n::debug::exitcode: 0\n"
        ),
        format!("::set-output name=stdout::{}\r\n{plan}\r\n", &plan[..100]),
        format!(
            "{{\"level\":\"info\"}}\nrunning ${{hook}} {{\n2030-01-01T00:00:00Z \u{1b}[0m{plan}\u{1b}[0m\ndone {{}}"
        ),
        format!("Acquiring state lock.\n{pretty}\nReleasing state lock.\n"),
        format!("{plan}\n{plan}"),
    ] {
        assert_eq!(Case::default().run(wrapped.as_bytes()).review, clean, "{wrapped:.80}");
    }
    for end in (1..plan.len()).step_by(97) {
        let found = refusal(format!("[command]show\n{}\n::debug::exitcode: 0\n", &plan[..end]));
        assert!(end < 20 || found == PlanError::NotAPlan(Document::CutOff), "{end}: {found}");
    }
    assert_eq!(refusal(format!("{plan}\n{}", &plan[..50])), PlanError::NotAPlan(Document::CutOff));
    assert_eq!(refusal("[command]show\n{\"format_version\":\"1.0\"}\n"), PlanError::NotAPlan(Document::ShownState));
}

#[test]
fn a_plan_cut_off_anywhere_says_so() {
    for end in (1..REAL.trim_end().len()).step_by(7) {
        assert_eq!(refusal(&REAL[..end]), PlanError::NotAPlan(Document::CutOff), "{end}");
    }
}

#[test]
fn a_newer_major_format_is_refused_and_a_newer_minor_one_is_read() {
    assert_eq!(refusal(with(plan(&[]), "format_version", json!("2.0")).to_string()), PlanError::NewerFormat(2));
    assert_eq!(review(&with(plan(&[]), "format_version", json!("1.99"))).verdict, Verdict::NoChanges);
}

#[test]
fn a_malformed_plan_is_refused_without_quoting_it() {
    let error = refusal(plan(&[with(bare("a.b", &[]), "change.actions", json!("hunter2"))]).to_string());
    assert_eq!(error, PlanError::Malformed("resource_changes"));
    let twice = plan(&[bare("a.b", &["delete"])]).to_string().replacen('{', r#"{"resource_changes":[],"#, 1);
    assert_eq!(refusal(twice), PlanError::Malformed("resource_changes"));
}

#[test]
fn formatting_changes_nothing() {
    let pretty = format!("\u{feff}{:#}", REAL.parse::<Json>().unwrap()).replace('\n', "\r\n");
    assert_eq!(Case::default().run(pretty.as_bytes()).review, Case::default().run(REAL.as_bytes()).review);
}

#[test]
fn the_deepest_plan_gives_a_review_that_can_be_stored() {
    let deep = (0..crate::value::MAX_DEPTH - 5).fold(json!(1), |inner, _| json!([inner]));
    let review = review(&plan(&[entry("a.b", &["create"], Json::Null, json!({"deep": deep}))]));
    assert_eq!(serde_json::from_str::<Review>(&shown(&review)).unwrap(), review);
}
