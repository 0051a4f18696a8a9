use super::statuses::Light::{Failure, Pending, Success};
use super::statuses::*;
use super::*;

fn pull(progress: Progress, statuses: &[RunStatus]) -> OpenPull {
    let preview = |(number, status): (usize, &RunStatus)| Preview {
        workspace: format!("w{number}"),
        url: format!("/runs/{number}"),
        state: PreviewState::Run(*status),
        needs_signature: true,
        brief: "1 to destroy".to_owned(),
    };
    OpenPull { progress, url: "/pull".to_owned(), previews: statuses.iter().enumerate().map(preview).collect() }
}

/// Sends what is new, and gives each name with its light.
fn send(pulls: &[OpenPull], shown: &mut Shown) -> Vec<String> {
    let news = to_send("ci", pulls, shown);
    shown.extend(news.iter().map(|(name, status)| (name.clone(), Some(status.clone()))));
    news.iter().map(|(name, status)| format!("{name} {:?}", status.light)).collect()
}

fn overall(pulls: &[OpenPull]) -> Light {
    to_send("ci", pulls, &Shown::new()).into_iter().find(|(name, _)| name == "ci").unwrap().1.light
}

#[test]
fn the_overall_status_is_green_only_when_everything_is_known_and_planned() {
    use {Progress as P, RunStatus as S};
    let cases: [(Progress, &[RunStatus], Light); 12] = [
        (P::Examined, &[], Success),
        (P::Examined, &[S::Planned, S::Planned], Success),
        (P::Examined, &[S::Planned, S::Queued], Pending),
        (P::Examined, &[S::Planning, S::Blocked], Failure),
        (P::Examined, &[S::Planned, S::Failed], Failure),
        (P::Examined, &[S::Cancelled], Failure),
        (P::Examined, &[S::Stale], Failure),
        (P::Unexamined, &[], Pending),
        (P::Unexamined, &[S::Planned], Pending),
        (P::AwaitsAllowance, &[], Pending),
        (P::Conflicts, &[S::Planned], Failure),
        (P::Unreadable, &[], Failure),
    ];
    for (progress, statuses, light) in cases {
        assert_eq!(overall(&[pull(progress, statuses)]), light, "{progress:?} {statuses:?}");
    }
    use PreviewState::{AwaitsAllowance, Outdated, SwitchedOff};
    for (state, light) in [(SwitchedOff, Success), (AwaitsAllowance, Pending), (Outdated, Pending)] {
        let mut pull = pull(P::Examined, &[S::Planned, S::Planned]);
        pull.previews[1].state = state;
        assert_eq!(overall(&[pull]), light, "{state:?}");
    }
}

#[test]
fn a_second_pull_request_of_the_same_commit_cannot_turn_the_first_green() {
    let (blocked, harmless) = (pull(Progress::Examined, &[RunStatus::Blocked]), pull(Progress::Examined, &[]));
    assert_eq!(overall(&[blocked.clone(), harmless.clone()]), Failure);
    assert_eq!(overall(&[harmless, blocked]), Failure);
}

#[test]
fn sixty_runs_send_each_status_twice() {
    let (mut statuses, mut shown, mut sent) = ([RunStatus::Queued; 60], Shown::new(), 0);
    for number in 0..60 {
        for status in [RunStatus::Queued, RunStatus::Planning, RunStatus::Planned] {
            statuses[number] = status;
            sent += send(&[pull(Progress::Examined, &statuses)], &mut shown).len();
        }
    }
    assert_eq!(sent, 2 * 61);
}

#[test]
fn a_status_whose_call_got_no_answer_is_sent_again() {
    let (pulls, mut shown) = ([pull(Progress::Examined, &[RunStatus::Queued])], Shown::new());
    send(&pulls, &mut shown);
    shown.insert("ci".to_owned(), None);
    assert_eq!(send(&pulls, &mut shown), ["ci Pending"]);
}

#[test]
fn no_status_outlives_its_preview() {
    let mut shown = Shown::new();
    send(&[pull(Progress::Examined, &[RunStatus::Planned, RunStatus::Queued])], &mut shown);
    assert_eq!(send(&[], &mut shown.clone()), ["ci Cancelled", "ci/w1 Cancelled"]);
    assert_eq!(send(&[pull(Progress::Examined, &[RunStatus::Planned])], &mut shown), ["ci/w1 Success", "ci Success"]);
    assert_eq!(send(&[], &mut shown), [""; 0]);
    assert_eq!(send(&[pull(Progress::Conflicts, &[])], &mut shown), ["ci Failure", "ci/w0 Failure", "ci/w1 Failure"]);
}

#[test]
fn a_new_name_does_not_turn_the_old_one_green() {
    let (pulls, mut shown) = ([pull(Progress::Examined, &[RunStatus::Blocked])], Shown::new());
    send(&pulls, &mut shown);
    assert!(to_send("other", &pulls, &shown).iter().all(|(_, status)| status.light == Failure));
}

#[test]
fn progress_waits_ever_longer_and_results_never_do() {
    let now = DateTime::UNIX_EPOCH;
    let wait = |is_of_head, interim_edits, under_way| {
        let until = edit_waits_until(LastEdit { at: now, is_of_head, interim_edits }, under_way, now);
        until.map_or(0, |until| (until - now).num_seconds())
    };
    assert_eq!([0, 1, 2, 5, 99].map(|edits| wait(true, edits, true)), [0, 15, 30, 240, 240]);
    assert_eq!([wait(true, 3, false), wait(false, 3, true)], [0, 0]);
}
