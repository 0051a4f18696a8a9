use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::RunEvent as E;
use super::RunStatus as S;
use super::*;

const KINDS: [RunKind; 5] = [RunKind::Tracked, RunKind::Destroy, RunKind::Refresh, RunKind::Preview, RunKind::Drift];
const FORWARD: [RunEvent; 4] = [E::StartPlan, E::PlanHasChanges, E::Approve, E::StartApply];
const OTHERS: [RunEvent; 12] = [
    E::Requeue,
    E::PlanIsEmpty,
    E::PlanIsBlocked,
    E::Fail,
    E::Reject,
    E::Supersede,
    E::GoStale,
    E::Cancel,
    E::ApplySucceeded,
    E::ApplyFailed,
    E::ApplyStopped,
    E::ApplyUnknown,
];

/// The statuses that a run passes through. Events lean forward, or few walks would reach an apply.
fn walk(kind: RunKind, picks: &[(u8, Index)]) -> Vec<RunStatus> {
    let mut path = vec![S::Queued];
    for (lean, pick) in picks {
        let event = if *lean < 220 { *pick.get(&FORWARD) } else { *pick.get(&OTHERS) };
        path.extend(transition(kind, path[path.len() - 1], event));
    }
    path
}

fn picks() -> impl Strategy<Value = Vec<(u8, Index)>> {
    proptest::collection::vec(any::<(u8, Index)>(), 0..120)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0x1e55),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn p3_a_run_applies_at_most_once_and_only_its_one_approved_plan(kind in select(&KINDS[..]), picks in picks()) {
        let path = walk(kind, &picks);
        for once in [S::AwaitingApproval, S::Approved, S::Applying] {
            prop_assert!(path.iter().filter(|status| **status == once).count() <= 1);
        }
        if let Some(at) = path.iter().position(|status| *status == S::Applying) {
            prop_assert_eq!(&path[at - 3..at], [S::Planning, S::AwaitingApproval, S::Approved]);
        } else {
            prop_assert!(!path.contains(&S::Applied) && !path.contains(&S::Interrupted));
        }
    }

    #[test]
    fn p2_previews_and_checks_never_await_approval(kind in select(&KINDS[3..]), picks in picks()) {
        prop_assert!(!walk(kind, &picks).contains(&S::AwaitingApproval));
    }

    #[test]
    fn p7_an_apply_only_ends_and_only_an_interrupted_end_changes(kind in select(&KINDS[..]), picks in picks()) {
        for step in walk(kind, &picks).windows(2) {
            if !step[0].is_before_apply() {
                prop_assert!(matches!(step[0], S::Applying | S::Interrupted));
                prop_assert!(matches!(step[1], S::Applied | S::Failed | S::Cancelled | S::Interrupted));
            }
        }
    }
}

#[test]
fn the_main_path_ends_applied() {
    let end = FORWARD
        .into_iter()
        .chain([E::ApplySucceeded])
        .try_fold(S::Queued, |status, event| transition(RunKind::Tracked, status, event));
    assert_eq!(end, Ok(S::Applied));
}

#[test]
fn a_refusal_names_the_status() {
    let error = transition(RunKind::Tracked, S::Superseded, E::Approve).unwrap_err();
    assert_eq!(error.to_string(), "This run is superseded, so it cannot be approved.");
}

#[test]
fn only_whole_tracked_runs_are_accepted() {
    let targeted = RunOptions { target: vec!["a.b".into()], ..RunOptions::default() };
    let replacing = RunOptions { replace: vec!["a.b".into()], ..RunOptions::default() };
    assert!(is_accepted(RunKind::Tracked, &replacing, S::Applied));
    assert!(is_accepted(RunKind::Tracked, &RunOptions::default(), S::NoChanges));
    assert!(!is_accepted(RunKind::Tracked, &targeted, S::Applied));
    assert!(!is_accepted(RunKind::Refresh, &RunOptions::default(), S::Applied));
    assert!(!is_accepted(RunKind::Tracked, &RunOptions::default(), S::Failed));
}

#[test]
fn p4_auto_apply_stops_at_any_doubt() {
    let clear = AutoApply { enabled: true, plan_is_safe: true, first_plan: false, last_apply_unfinished: false };
    assert!(clear.approves());
    for doubt in [
        AutoApply { enabled: false, ..clear },
        AutoApply { plan_is_safe: false, ..clear },
        AutoApply { first_plan: true, ..clear },
        AutoApply { last_apply_unfinished: true, ..clear },
    ] {
        assert!(!doubt.approves(), "{doubt:?}");
    }
}
