use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;

use super::*;
use crate::api::{ExceptionKind, WeakeningStatus};

fn day(number: i64) -> DateTime<Utc> {
    "2030-01-01T12:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(number - 1)
}

/// One event a day, each from `KIND RUN ADDRESS` and its details.
fn log(events: &[(&str, Value)]) -> Vec<AuditEvent> {
    let event = |((words, details), seq): (&(&str, Value), i64)| {
        let words: Vec<&str> = words.split(' ').collect();
        let workspace = (words.len() > 1).then_some("prod");
        let event = json!({
            "format_version": 1, "org": "acme", "seq": seq, "at": day(seq), "kind": words[0], "actor": "ann",
            "workspace": workspace, "run": words.get(1), "address": words.get(2), "details": details, "prev": "", "hash": "",
        });
        serde_json::from_value(event).unwrap()
    };
    events.iter().zip(1..).map(event).collect()
}

#[test]
fn a_day_counts_whole_and_an_unclear_date_is_refused() {
    let at = |text: &str| text.parse::<DateTime<Utc>>().ok();
    let january = Period::parse(Some("2030-01-01"), Some(" 2030-01-31 ")).unwrap();
    assert_eq!((january.start, january.end), (at("2030-01-01T00:00:00Z"), at("2030-02-01T00:00:00Z")));
    assert!(january.contains(january.start.unwrap()) && !january.contains(january.end.unwrap()));
    for text in ["2030-01-01T17:30:00Z", "2030-01-01T18:30:00+01:00", "2030-01-01 17:30 UTC", "2030-01-01T17:30"] {
        assert_eq!(
            Period::parse(Some(""), Some(text)).unwrap(),
            Period { start: None, end: at("2030-01-01T17:30:00Z") }
        );
    }
    for text in ["01/02/2030", "01-02-03", "2030-02-30", "2030", "yesterday", "+262142-12-31"] {
        assert!(matches!(Period::parse(None, Some(text)), Err(PeriodError::NotADate(_))), "{text}");
    }
    assert!(matches!(Period::parse(Some("2030-01-02"), Some("2030-01-01")), Err(PeriodError::Backwards)));
}

#[test]
fn a_weakening_is_one_row_that_follows_its_runs_and_moves() {
    let weak = |commit| json!({"override": "prevent_destroy_removed", "weakens": true, "commit": commit});
    let back = || json!({"override": "prevent_destroy_removed", "commit": "c9"});
    let events = log(&[
        ("guard.changed r1 a.db", weak("c1")),
        ("run.stale r1", json!({})),
        ("guard.changed r2 a.db", weak("c1")),
        ("run.applied r2", json!({})),
        ("guard.restored r3 a.db", back()),
        ("run.rejected r3", json!({})),
        ("resource.moved r4 a.main", json!({"previous_address": "a.db"})),
        ("resource.destroyed r4 a.db", json!({"action": "delete"})),
        ("guard.restored r5 a.main", back()),
        ("run.no_changes r5", json!({})),
        ("guard.changed r6 a.main", weak("c2")),
        ("run.apply_started r6", json!({})),
        ("resource.destroyed r6 a.main", json!({"action": "delete"})),
        ("run.failed r6", json!({})),
    ]);
    let after = |count: usize| {
        let mut fates = Fates::default();
        events[..count].iter().for_each(|event| fates.see(&event.kind, event.run.as_ref().unwrap()));
        weakenings(&events[..count], &fates)
    };
    let statuses = |count| after(count).into_iter().map(|row| (row.run, row.status)).collect::<Vec<_>>();
    use WeakeningStatus::*;
    assert_eq!(statuses(1), [("r1".into(), Pending)]);
    assert_eq!(statuses(2), [("r1".into(), NotApplied)]);
    assert_eq!(statuses(9), [("r2".into(), InForce)]);
    assert_eq!(statuses(10), [("r2".into(), Restored)]);
    assert_eq!(statuses(14), [("r6".into(), Gone), ("r2".into(), Restored)]);
    let rows = after(14);
    assert_eq!((&*rows[0].destroyed.as_ref().unwrap().run, &*rows[1].restored.as_ref().unwrap().run), ("r6", "r5"));
    assert!(rows[1].destroyed.is_none());
}

#[test]
fn a_role_is_held_from_joining_until_it_is_changed_or_its_workspace_goes() {
    let events = log(&[
        ("org.created", json!({"admin": "ann"})),
        ("member.invited", json!({"name": "bo", "role": "operator"})),
        ("member.role_set", json!({"name": "bo", "after": "approver"})),
        ("member.invited", json!({"name": "never", "role": "viewer"})),
        ("member.joined", json!({"name": "bo"})),
        ("member.role_set -", json!({"name": "bo", "after": "admin"})),
        ("workspace.deleted -", json!({})),
        ("token.created", json!({"name": "ci", "role": "viewer"})),
        ("member.removed", json!({"name": "bo"})),
    ]);
    let during = |since, until| {
        let mut roles = Roles::default();
        events.iter().for_each(|event| roles.see(event));
        let number = |at: DateTime<Utc>| (at - day(0)).num_days();
        let rows = roles.during(Period::parse(since, until).unwrap(), None).into_iter();
        rows.map(|row| format!("{} {} {}..{:?}", row.holder, row.role, number(row.from), row.until.map(number)))
            .collect::<Vec<_>>()
    };
    let [ann, admin, approver, token] =
        ["ann admin 1..None", "bo admin 6..Some(7)", "bo approver 5..Some(9)", "token:ci viewer 8..None"];
    assert_eq!(during(None, None), [ann, admin, approver, token]);
    assert_eq!(during(None, Some("2030-01-04")), [ann]);
    assert_eq!(during(Some("2030-01-08"), Some("2030-01-08")), [ann, approver, token]);
}

#[test]
fn only_what_left_the_ordinary_way_is_an_exception() {
    let request =
        |change, alone| json!({"change": change, "acted_alone": alone, "requested_by": "bo", "break_glass": null});
    let events = log(&[
        ("run.signed r1 a.db", json!({"basis": "second_person"})),
        ("request.done", request("set_role", false)),
        ("request.opened", request("force_unlock", false)),
        ("run.signed r1 a.db", json!({"basis": "acted_alone", "reason": "=1+1"})),
        ("request.done", request("force_unlock", false)),
        ("request.done", request("set_role", true)),
        ("break_glass.opened -", json!({})),
        ("run.exempted r1 a.b", json!({"pattern": "a.*"})),
    ]);
    let rows: Vec<_> = events.iter().filter_map(exception).collect();
    use ExceptionKind::*;
    assert_eq!(
        rows.iter().map(|row| row.kind).collect::<Vec<_>>(),
        [ActedAlone, ForceUnlock, ActedAlone, BreakGlass, Exemption]
    );
    assert_eq!([&rows[1], &rows[2]].map(|row| row.second_person.as_deref()), [Some("ann"), None]);
    assert!(!Fates::default().took_effect(&events[7]));
    assert!(String::from_utf8(csv_rows(&rows[..1]).unwrap()).unwrap().ends_with(",\"a.db\",\"'=1+1\"\r\n"));
}

#[test]
fn a_lifted_freeze_is_one_row_that_names_who_asked() {
    let events = log(&[
        ("request.done", json!({"change": "lift_freeze", "requested_by": "bo"})),
        ("freeze.lifted", json!({"requested_by": "bo", "label": "eu"})),
        ("request.done", json!({"change": "lift_freeze", "requested_by": "ann", "acted_alone": true})),
        ("freeze.lifted", json!({"requested_by": "ann", "acted_alone": true})),
    ]);
    let rows: Vec<_> = events.iter().filter_map(exception).collect();
    assert_eq!(
        rows.iter().map(|row| (&*row.what, row.person.as_deref(), row.second_person.as_deref())).collect::<Vec<_>>(),
        [
            ("Lifted a freeze of the label eu before its end", Some("bo"), Some("ann")),
            ("Lifted a freeze before its end (acted alone)", Some("ann"), None),
        ]
    );
}
