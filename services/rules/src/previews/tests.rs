use super::*;

fn after_base_moved(status: RunStatus, replans: i32) -> Option<Earlier> {
    Some(Earlier { status, reads_the_same: false, replans })
}

#[test]
fn only_a_writer_on_a_branch_of_the_repository_needs_no_allowance() {
    for from_fork in [false, true] {
        for writes in [None, Some(false), Some(true)] {
            let (trust, is_doubted) = (Trust::of(from_fork, writes), from_fork || writes != Some(true));
            let needs = [None, Some("older"), Some("head")].map(|allowed| needs_allowance(trust, "head", allowed));
            assert_eq!(needs, [is_doubted, is_doubted, false], "{from_fork} {writes:?}");
            assert_eq!(trust.doubt().is_some(), is_doubted);
        }
    }
}

#[test]
fn a_base_that_moved_elsewhere_plans_nothing() {
    for status in [RunStatus::Queued, RunStatus::Planning, RunStatus::Planned, RunStatus::Failed, RunStatus::Cancelled]
    {
        assert_eq!(next_step(Some(Earlier { status, reads_the_same: true, replans: 0 }), false), Step::Keep);
    }
}

#[test]
fn a_moving_base_plans_one_commit_again_three_times() {
    let steps = [0, 1, 2, 3, 4].map(|replans| next_step(after_base_moved(RunStatus::Planned, replans), false));
    assert_eq!(steps, [Step::Replan, Step::Replan, Step::Replan, Step::MarkOutdated, Step::MarkOutdated]);
    assert_eq!(next_step(after_base_moved(RunStatus::Queued, 3), false), Step::Plan);
}

#[test]
fn a_moving_base_leaves_drafts_and_cancelled_previews_alone() {
    assert_eq!(next_step(after_base_moved(RunStatus::Planned, 0), true), Step::MarkOutdated);
    assert_eq!(next_step(after_base_moved(RunStatus::Cancelled, 0), false), Step::MarkOutdated);
    assert_eq!(next_step(None, true), Step::Plan);
}

#[test]
fn a_failed_head_is_tried_ever_less_often_and_never_given_up() {
    let is_tried = |minute: &i64| is_retried(TimeDelta::minutes(minute - 1), TimeDelta::minutes(*minute));
    assert_eq!((1..=60).filter(is_tried).collect::<Vec<_>>(), [1, 2, 3, 5, 9, 15, 30, 45, 60]);
    assert!(is_retried(TimeDelta::seconds(-50), TimeDelta::seconds(10)), "it failed since the last poll");
}

#[test]
fn the_gravest_preview_speaks_for_its_pull_request() {
    let of =
        |runs: &[(RunStatus, usize)]| PullStanding::of(PullState::Open, PullStage::Previewed, runs.iter().copied());
    let (safe, risky) = ((RunStatus::Planned, 0), (RunStatus::Planned, 2));
    assert_eq!(of(&[]), PullStanding::NothingToPlan);
    assert_eq!(of(&[safe, risky]), PullStanding::NeedsSignatures);
    assert_eq!(of(&[risky, (RunStatus::Queued, 0)]), PullStanding::Planning);
    assert_eq!(of(&[(RunStatus::Planning, 0), (RunStatus::Failed, 0), safe]), PullStanding::Failed);
}
