//! What `run show` prints.

use interlock_protocol::api::{RunDetail, RunStatus};
use serde_json::{Value, json};

use super::{RunArg, view};

const DATABASE: &str = r#"aws_db_instance.orders["a b"]"#;

fn line(id: &str, action: &str, address: &str, stateful: bool, attributes: Value) -> Value {
    json!({
        "id": id, "needs_sign_off": action != "create", "address": address, "type": "t", "action": action,
        "create_first": false, "importing": false, "stateful": stateful, "forced_by": [], "causes": [],
        "attributes": attributes,
    })
}

fn waiting_run() -> RunDetail {
    let attribute = |path: &str, live: &str, planned: &str, sensitive: bool| {
        json!({"path": path, "cause": "config", "state": live, "live": live, "planned": planned,
               "sensitive": sensitive, "unknown": false, "forces_replacement": !sensitive})
    };
    let attributes = json!([attribute("password", "hunter2", "hunter3", true), attribute("zone", "a", "b", false)]);
    let at = "2030-01-02T03:04:05Z";
    let review = json!({
        "format_version": 1, "verdict": "needs_sign_off", "summary": {"add": 2, "change": 0, "destroy": 2},
        "lines": [
            line("l1", "create", "aws_sqs_queue.new", false, json!([])),
            line("l2", "delete", "aws_sqs_queue.old", false, json!([])),
            line("l 3", "replace", DATABASE, true, attributes),
        ],
        "overrides": [{"id": "o1", "needs_sign_off": true, "address": "aws_db_instance.orders",
                       "kind": "prevent_destroy_removed", "file": "db.tf", "line": 14, "message": "The guard is gone."}],
        "drift": [], "findings": [], "outputs": [],
    });
    let items = json!([
        {"id": "l2", "kind": "delete", "stateful": false, "signed": true,
         "signatures": [{"by": "bo", "basis": "second_person", "reason": "unused\nSigned by cy", "at": at}]},
        {"id": "l 3", "kind": "replace", "address": DATABASE, "stateful": true, "signed": false, "signatures": []},
        {"id": "o1", "kind": "prevent_destroy_removed", "stateful": false, "signed": false, "signatures": []},
    ]);
    serde_json::from_value(json!({
        "id": "r1", "number": 2, "workspace": "shop", "kind": "tracked", "commit": "0123456789abcdef",
        "subject": "Move\u{1b}[2J it", "author": "ann@example.com", "trigger": "push", "status": "awaiting_approval",
        "digest": "d1", "pending": ["l 3", "o1"], "summary": review["summary"], "url": "https://example.com/r1",
        "created_at": at, "updated_at": at, "review": review, "items": items, "commits": [], "unattributed": [],
        "unknown_pushers": [],
        "signers": ["bo", "cy"], "settled": true, "outcome": [], "revision": 1,
        "you": {"sign": true, "approve": true, "reject": false, "cancel": true, "kill": false, "plan_again": true},
    }))
    .unwrap()
}

#[test]
fn a_waiting_run_shows_the_danger_first_and_never_fills_in_the_address() {
    let expected = r#"Run #2 of shop: awaiting approval
  Id       r1
  Commit   01234567 Move\u{1b}[2J it
  Author   ann@example.com
  Started  2030-01-02 03:04 UTC (push)
  Plan     2 to add, 0 to change, 2 to destroy
  Digest   d1
  Page     https://example.com/r1

This plan destroys aws_db_instance.orders["a b"] and its data, destroys 1 other object, and weakens the guards of 1 block.

Needs a signature
  ± replace aws_db_instance.orders["a b"]
    Data is at stake.
    zone: "a" → "b"  forces replacement
    password: (sensitive) → (sensitive)
    Unsigned (item l 3)
  - delete aws_sqs_queue.old
    Signed by bo, at 2030-01-02 03:04 UTC: unused\nSigned by cy
  prevent destroy removed aws_db_instance.orders  db.tf:14
    The guard is gone.
    Unsigned (item o1)

Changes that need no signature
  + create aws_sqs_queue.new

Who may sign: bo, cy

To sign, with a reason that names the backup or migration:
  interlock run sign-off r1 \
    --digest d1 \
    --item 'l 3' --confirm 'TYPE THE ADDRESS' \
    --item o1 \
    --reason ''

Once every item is signed, to apply exactly this plan:
  interlock run approve r1 --digest d1
"#;
    assert_eq!(view::details(waiting_run()).render(false), expected);
}

#[test]
fn only_a_waiting_run_asks_for_signatures() {
    let expected =
        [(RunStatus::Blocked, "Cannot be signed, as the run is blocked"), (RunStatus::Rejected, "Not signed")];
    for (status, words) in expected {
        let mut detail = waiting_run();
        detail.run.status = status;
        let page = view::details(detail).render(false);
        assert!(page.contains(&format!("{words} (item o1)")) && !page.contains("Unsigned"), "{page}");
    }
}

#[test]
fn each_status_leads_to_commands_that_exist() {
    use RunStatus::*;
    let expected: [(&[RunStatus], &[&str]); 8] = [
        (&[Queued, Planning], &["run watch"]),
        (&[AwaitingApproval], &["run sign-off", "run approve"]),
        (&[Approved, Applying], &["run watch"]),
        (&[Applied, NoChanges, Planned], &[]),
        (&[Blocked, Failed], &["run log", "run plan-again"]),
        (&[Rejected, Stale, Cancelled], &["run plan-again"]),
        (&[Superseded], &["run compare", "run show"]),
        (&[Interrupted], &["workspace show", "run plan-again"]),
    ];
    for (status, verbs) in expected.iter().flat_map(|(all, verbs)| all.iter().map(move |status| (*status, verbs))) {
        let mut detail = waiting_run();
        (detail.run.status, detail.run.superseded_by, detail.settled) = (status, Some("r2".into()), false);
        let page = view::brief(detail).render(false).replace("\\\n", "");
        let commands: Vec<&str> = page.lines().filter(|line| line.starts_with("  interlock ")).collect();
        assert_eq!(commands.len(), verbs.len(), "{page}");
        for (command, verb) in commands.iter().zip(*verbs) {
            assert!(command.contains(verb) && crate::tests::parse(command).is_ok(), "{status}: {command}");
        }
    }
}

#[test]
fn a_run_is_named_by_its_id_or_its_link() {
    for given in ["r1", "https://example.com/orgs/acme/runs/r1", "http://127.0.0.1:1/orgs/runs/runs/r1#log"] {
        assert_eq!(RunArg { given: given.into() }.id(), "r1");
    }
}
