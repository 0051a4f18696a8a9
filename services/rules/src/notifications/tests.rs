use chrono::{DateTime, TimeDelta, Utc};

use super::NotificationEvent::*;
use super::*;

const GATHERING: Gathering = Gathering { at_most: TimeDelta::hours(1) };

fn at(second: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::seconds(second)
}

fn routing(events: &[NotificationEvent], labels: &[&str]) -> Routing {
    let labels = labels.iter().map(|label| label.to_string()).collect();
    Routing { events: events.iter().copied().collect(), labels, remind_every_seconds: 3600 }
}

/// The second at which each message goes and how much it holds, for news at these seconds.
fn messages(batch: &Batch, news: &[i64], runs_end_at: i64) -> Vec<(i64, usize)> {
    let (mut held, mut sent) = (Vec::new(), Vec::new());
    for second in 0..7200 {
        held.extend(news.iter().filter(|time| **time == second).map(|time| at(*time)));
        let (Some(&oldest), Some(&newest)) = (held.first(), held.last()) else { continue };
        if GATHERING.is_due(batch, Waiting { oldest, newest, more_may_come: second < runs_end_at }, at(second)) {
            sent.push((second, std::mem::take(&mut held).len()));
        }
    }
    sent
}

fn plans() -> Batch {
    Batch::Plans { commit: "c".to_owned() }
}

fn item(event: NotificationEvent, workspace: Option<&str>) -> NotificationItem {
    NotificationItem {
        event,
        workspace: workspace.map(str::to_owned),
        subject: "id".to_owned(),
        address: None,
        text: String::new(),
        url: format!("/{}", workspace.unwrap_or_default()),
        audit_seq: 1,
    }
}

fn message(kind: NotificationType, items: Vec<NotificationItem>) -> Notification {
    Notification::new(kind, "acme", "/all".to_owned(), items, at(0))
}

#[test]
fn sixty_plans_that_end_minutes_apart_make_one_message() {
    let four_at_once: Vec<i64> = (0..60).map(|number| (number / 4 + 1) * 180).collect();
    assert_eq!(messages(&plans(), &four_at_once, 2700), [(2702, 60)]);
}

#[test]
fn neither_a_plan_that_hangs_nor_a_long_queue_holds_the_others_for_good() {
    assert_eq!(messages(&plans(), &[5, 60, 2000], 2000), [(660, 2), (2002, 1)]);
    assert_eq!(messages(&plans(), &Vec::from_iter((0..50).map(|number| number * 100)), 4900), [(3600, 37), (4902, 13)]);
}

#[test]
fn urgent_news_waits_for_no_run() {
    assert_eq!(messages(&Batch::Alarm { seq: 1 }, &[7], 3600), [(7, 1)]);
    assert_eq!(messages(&Batch::Interruptions, &[7, 7, 8], 0), [(10, 3)]);
    assert_eq!(messages(&Batch::Interruptions, &Vec::from_iter(0..12), 0), [(10, 11), (13, 1)]);
}

#[test]
fn a_clock_that_was_set_back_holds_nothing() {
    let waiting = Waiting { oldest: at(9000), newest: at(9000), more_may_come: false };
    assert!(GATHERING.is_due(&plans(), waiting, at(0)));
}

#[test]
fn any_one_label_routes_and_what_has_no_workspace_needs_a_channel_without_labels() {
    let (some, all) = (routing(&[Drift], &["eu", "prod"]), routing(&[Drift], &[]));
    let [prod, test, none] = [&["prod", "db"][..], &["test"], &[]].map(|labels| routing(&[], labels).labels);
    let places = [Some(&prod), Some(&test), Some(&none), None];
    assert_eq!(places.map(|labels| some.covers(labels)), [true, false, false, false]);
    assert_eq!(places.map(|labels| all.covers(labels)), [true; 4]);
}

#[test]
fn a_waiting_run_is_followed_for_either_need_and_told_only_for_the_chosen_one() {
    let signatures = routing(&[SignatureNeeded], &[]);
    assert!(signatures.follows(ApprovalNeeded) && !signatures.wants(ApprovalNeeded) && !signatures.follows(Drift));
    assert!(!routing(&[Drift], &[]).follows(SignatureNeeded));
}

#[test]
fn reminders_have_bounds_and_can_be_off() {
    let every = |remind_every_seconds| Routing { remind_every_seconds, ..routing(&[Drift], &[]) };
    assert_eq!([0, 59, 60, 604_800, 604_801].map(|time| every(time).check().is_ok()), [true, false, true, true, false]);
    assert_eq!([0, 60].map(|time| every(time).reminds_of_what_was_told_by(at(100))), [None, Some(at(40))]);
    assert_eq!(routing(&[], &[]).check(), Err(RoutingError::NoEvents));
}

#[test]
fn a_title_counts_workspaces_and_puts_the_gravest_first() {
    let mut items = vec![item(GuardWeakened, Some("db")), item(GuardWeakened, Some("db"))];
    items.extend((0..250).map(|number| item(SignatureNeeded, Some(&format!("w{number}")))));
    let many = message(NotificationType::News, items);
    assert_eq!(many.title, "A signature is needed in 250 workspaces; a guard was weakened in db");
    assert_eq!((many.items.len(), many.omitted, many.url.as_str()), (200, 52, "/all"));

    let one = message(NotificationType::Reminder, vec![item(ApprovalNeeded, Some("Db"))]);
    assert_eq!((one.title.as_str(), one.url.as_str()), ("Reminder: an approval is needed in Db", "/Db"));
    let requests = |items| message(NotificationType::News, items).title;
    assert_eq!(requests(vec![item(Request, None)]), "A request was made");
    assert_eq!(requests(vec![item(Request, None), item(Request, Some("db"))]), "2 requests were made");
}
