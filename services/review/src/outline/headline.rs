//! The sentence at the top of a review: what is lost.

use std::collections::BTreeSet;

use super::text::{count, names, series, words};
use crate::{Action, Finding, FindingKind, Line, Review, Verdict};

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::NoChanges => "No changes",
        Verdict::Safe => "Safe",
        Verdict::NeedsSignOff => "Needs a signature",
        Verdict::Blocked => "Blocked",
    }
}

/// The words that follow "this plan", with the full stop.
pub fn headline(review: &Review) -> String {
    let risks = risks(review);
    let listed = |ending: &str| {
        series(risks.iter().map(|risk| format!("{}{ending} {}", risk.verb, risk.object)).collect(), ", and ")
    };
    let harmless = match review.verdict {
        Verdict::Blocked if risks.is_empty() => return "cannot be applied.".to_owned(),
        Verdict::Blocked => return format!("cannot be applied; it would {}.", listed("")),
        _ if !risks.is_empty() && may_destroy(review) => return format!("{}.", listed("s")),
        _ if !risks.is_empty() => return format!("destroys nothing, but {}.", listed("s")),
        Verdict::NoChanges => "changes nothing".to_owned(),
        _ if review.lines.is_empty() => "changes only what the state records, and no infrastructure".to_owned(),
        _ => format!("makes {} and destroys nothing", count(review.lines.len(), "change")),
    };
    // Whoever reads that all is well reads no further.
    match findings(review, "to read", |finding| finding.kind != FindingKind::FirstRun) {
        Some(findings) => format!("{harmless}, but raises {findings}."),
        None => format!("{harmless}."),
    }
}

/// The engine's own `Plan:` line, where it would be true.
pub fn totals(review: &Review) -> String {
    match review.totals() {
        Some(summary) => format!("Plan: {}.", crate::markdown::pull::brief(summary)),
        None => "Planning failed, so the plan may lack changes.".to_owned(),
    }
}

struct Risk {
    /// Takes an `s` in the third person.
    verb: &'static str,
    object: String,
}

/// The gravest first. Only that one names its objects, so that the sentence stays short.
fn risks(review: &Review) -> Vec<Risk> {
    let mut risks = Vec::new();
    let mut add = |verb, addresses: Vec<&str>, noun: &str, around: &dyn Fn(String) -> String| match addresses.len() {
        0 => {}
        _ if risks.is_empty() => risks.push(Risk { verb, object: around(names(addresses.into_iter())) }),
        number => risks.push(Risk { verb, object: around(count(number, noun)) }),
    };
    let lines = |pick: fn(&Line) -> bool| -> Vec<&str> {
        review.lines.iter().filter(|line| pick(line)).map(|line| line.address.as_str()).collect()
    };

    let stateful = lines(|line| destroys(line) && line.stateful);
    let data = if stateful.len() == 1 { " and its data" } else { " with their data" };
    add("destroy", stateful, "object", &|them| them + data);
    add("destroy", lines(|line| destroys(line) && !line.stateful && line.needs_sign_off), "other object", &|them| them);
    let unknown = lines(|line| line.action == Action::Unknown);
    add("act", unknown, "object", &|them| format!("on {them} in a way that Interlock does not know"));
    add("stop", lines(|line| line.action == Action::Forget), "object", &|them| format!("managing {them}"));
    let mut weakened: Vec<&str> =
        review.overrides.iter().filter(|change| change.needs_sign_off).map(|change| change.address.as_str()).collect();
    weakened.dedup();
    add("weaken", weakened, "block", &|them| format!("the guards of {them}"));
    let recreated = lines(|line| line.needs_sign_off && line.action == Action::Create);
    add("recreate", recreated, "object", &|them| them + " that the refresh found gone");
    let reverting = lines(|line| line.needs_sign_off && line.action == Action::Update);
    add("revert", reverting, "object", &|them| format!("what was done outside to {them}"));
    let exempt = lines(|line| destroys(line) && !line.stateful && !line.needs_sign_off);
    add("replace", exempt, "object", &|them| them + " under an exemption");
    let to_sign = findings(review, "to sign", |finding| finding.needs_sign_off);
    risks.extend(to_sign.map(|object| Risk { verb: "raise", object }));
    risks
}

/// Such as `2 findings to sign (not understood)`.
fn findings(review: &Review, purpose: &str, pick: fn(&Finding) -> bool) -> Option<String> {
    let picked = || review.findings.iter().filter(|finding| pick(finding));
    let kinds: BTreeSet<FindingKind> = picked().map(|finding| finding.kind).collect();
    let kinds: Vec<String> = kinds.into_iter().map(words).collect();
    (!kinds.is_empty()).then(|| format!("{} {purpose} ({})", count(picked().count(), "finding"), kinds.join(", ")))
}

fn destroys(line: &Line) -> bool {
    matches!(line.action, Action::Delete | Action::Replace)
}

/// What Interlock does not understand may destroy something too.
fn may_destroy(review: &Review) -> bool {
    review.lines.iter().any(|line| destroys(line) || line.action == Action::Unknown)
        || review.findings.iter().any(|finding| finding.kind == FindingKind::NotUnderstood)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Inputs, Plan};

    fn check(changes: &[(&str, &str)], more: &str, expected: &str) {
        let change = |(address, actions): &(&str, &str)| {
            let kind = address.split('.').next();
            let change = serde_json::json!({"actions": actions.split(' ').collect::<Vec<_>>()});
            serde_json::json!({"address": address, "mode": "managed", "type": kind, "change": change})
        };
        let changes: serde_json::Value = changes.iter().map(change).collect();
        let json =
            format!(r#"{{"format_version": "1.2", "planned_values": {{}}, {more} "resource_changes": {changes}}}"#);
        let review = crate::review(&Plan::parse(json.as_bytes()).unwrap(), &Inputs::default()).review;
        assert_eq!(headline(&review), expected);
    }

    #[test]
    fn the_gravest_loss_is_named_and_the_rest_is_counted() {
        check(&[], "", "changes nothing.");
        check(&[], r#""complete": false,"#, "changes nothing, but raises 1 finding to read (partial plan).");
        check(&[("a.a", "create"), ("a.b", "create")], "", "makes 2 changes and destroys nothing.");
        check(&["a.a", "b.b", "c.c", "d.d"].map(|it| (it, "delete")), "", "destroys a.a, b.b, c.c and 1 more.");
        let mixed = [("a.a", "delete"), ("aws_s3_bucket.b", "delete")];
        check(&mixed, "", "destroys aws_s3_bucket.b and its data, and destroys 1 other object.");
        check(&mixed[..1], r#""errored": true,"#, "cannot be applied; it would destroy a.a.");
        check(&[("a.a", "forget")], "", "destroys nothing, but stops managing a.a, and weakens the guards of 1 block.");
    }

    #[test]
    fn what_is_not_understood_is_never_said_to_destroy_nothing() {
        check(&[("a.a", "shred")], "", "acts on a.a in a way that Interlock does not know.");
        check(&[], r#""action_invocations": [{}],"#, "raises 1 finding to sign (not understood).");
    }
}
