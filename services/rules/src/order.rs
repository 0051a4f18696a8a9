//! Workspaces that come after others: cycles, and whether an earlier workspace lets a run plan.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::run::RunStatus;

/// For each workspace, those that it comes directly after.
pub type Order<T = String> = BTreeMap<T, BTreeSet<T>>;

/// Each workspace comes after the next, and the last is the first again.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("This order is a cycle, in which each waits for the next: {}. Take one of these steps out.", .0.join(" -> "))]
pub struct Cycle(pub Vec<String>);

/// Names a shortest cycle through one of the `changed` workspaces, beginning there. To check a whole order, pass
/// `order.keys()`.
pub fn check<'a>(order: &Order, changed: impl IntoIterator<Item = &'a String>) -> Result<(), Cycle> {
    for start in changed {
        let reached = walk(order, start);
        if !reached.iter().any(|(name, _)| *name == start) {
            continue;
        }
        let reached_from: BTreeMap<&String, &String> = reached.into_iter().collect();
        let mut path = vec![start.clone()];
        let mut step = reached_from[start];
        while step != start {
            path.push(step.clone());
            step = reached_from[step];
        }
        path.push(start.clone());
        path.reverse();
        return Err(Cycle(path));
    }
    Ok(())
}

/// All that a workspace comes after, directly or through others, the nearest first.
pub fn earlier<'a, T: Ord>(order: &'a Order<T>, workspace: &'a T) -> Vec<&'a T> {
    walk(order, workspace).into_iter().map(|(reached, _)| reached).collect()
}

/// Breadth first: each workspace that is reached, with the one that it was reached from.
fn walk<'a, T: Ord>(order: &'a Order<T>, start: &'a T) -> Vec<(&'a T, &'a T)> {
    let (mut reached, mut seen, mut to_visit) = (Vec::new(), BTreeSet::new(), VecDeque::from([start]));
    while let Some(from) = to_visit.pop_front() {
        for next in order.get(from).into_iter().flatten().filter(|next| seen.insert(*next)) {
            reached.push((next, from));
            to_visit.push_back(next);
        }
    }
    reached
}

/// An earlier workspace, as a waiting run sees it.
#[derive(Debug, Clone, Copy)]
pub struct Earlier<'a> {
    pub accepted: Option<Accepted<'a>>,
    /// The head and status of its newest run that covers its branch. A commit that does not concern it makes none.
    pub newest: Option<(&'a str, RunStatus)>,
    /// It tracks the waiting run's branch, and its record of that branch's head is another.
    pub awaits_fetch: bool,
    /// A commit that concerns it waits behind a reservation, and has no run yet.
    pub has_deferred_commit: bool,
}

/// The last accepted run of an earlier workspace.
#[derive(Debug, Clone, Copy)]
pub struct Accepted<'a> {
    pub commit: &'a str,
    /// The last commit that it stands for, since those after its own did not concern the workspace.
    pub head: &'a str,
    /// It was not queued before the waiting run, so it is of that run's commit or a later one.
    pub is_since: bool,
}

/// Why an earlier workspace keeps a run from planning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lag {
    AwaitsFetch,
    Reserved,
    /// Its newest run is not accepted.
    Behind,
}

impl Earlier<'_> {
    /// For a run of `commit`. An older commit that is not accepted there counts too, since this one holds it.
    pub fn lag(&self, commit: &str) -> Option<Lag> {
        let is_accepted = |commit: &str| self.accepted.is_some_and(|run| run.commit == commit || run.head == commit);
        let is_done = |(commit, status): (&str, RunStatus)| {
            is_accepted(commit) || matches!(status, RunStatus::Applied | RunStatus::NoChanges)
        };
        if is_accepted(commit) || self.accepted.is_some_and(|accepted| accepted.is_since) {
            None
        } else if self.awaits_fetch {
            Some(Lag::AwaitsFetch)
        } else if self.has_deferred_commit {
            Some(Lag::Reserved)
        } else {
            (!self.newest.is_some_and(is_done)).then_some(Lag::Behind)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(steps: &[(&str, &str)]) -> Order {
        let mut order = Order::new();
        for (workspace, after) in steps {
            order.entry((*workspace).to_owned()).or_default().insert((*after).to_owned());
        }
        order
    }

    fn cycle(steps: &[(&str, &str)], changed: &str) -> Option<String> {
        check(&order(steps), [&changed.to_owned()]).err().map(|cycle| cycle.0.join(" -> "))
    }

    #[test]
    fn a_cycle_is_named_from_the_workspace_that_closes_it() {
        assert_eq!(cycle(&[("a", "a")], "a").unwrap(), "a -> a");
        assert_eq!(cycle(&[("a", "b"), ("b", "a")], "a").unwrap(), "a -> b -> a");
        assert_eq!(cycle(&[("a", "b"), ("b", "c"), ("b", "x"), ("c", "a")], "c").unwrap(), "c -> a -> b -> c");
    }

    #[test]
    fn a_diamond_is_no_cycle_and_its_top_is_waited_for_once() {
        let diamond = order(&[("app", "cache"), ("app", "db"), ("cache", "network"), ("db", "network")]);
        assert_eq!(check(&diamond, diamond.keys()), Ok(()));
        assert_eq!(earlier(&diamond, &"app".to_owned()), ["cache", "db", "network"]);
    }

    fn at<'a>(accepted: &'a str, newest: &'a str, status: RunStatus) -> Earlier<'a> {
        Earlier {
            accepted: Some(Accepted { commit: accepted, head: accepted, is_since: false }),
            newest: Some((newest, status)),
            awaits_fetch: false,
            has_deferred_commit: false,
        }
    }

    #[test]
    fn a_run_plans_once_the_earlier_workspace_is_accepted_at_its_commit_or_later_or_is_not_concerned() {
        assert_eq!(at("c2", "c2", RunStatus::Applied).lag("c2"), None);
        assert_eq!(at("c2", "c3", RunStatus::AwaitingApproval).lag("c2"), None);
        assert_eq!(at("c1", "c1", RunStatus::NoChanges).lag("c2"), None);
        assert_eq!(at("c1", "c1", RunStatus::Rejected).lag("c2"), None);
        let later = Some(Accepted { commit: "c3", head: "c3", is_since: true });
        assert_eq!(Earlier { accepted: later, ..at("c3", "c4", RunStatus::Queued) }.lag("c2"), None);
    }

    #[test]
    fn an_accepted_run_stands_for_the_commits_that_passed_its_workspace_over() {
        let accepted = Some(Accepted { commit: "c1", head: "c2", is_since: false });
        assert_eq!(Earlier { accepted, ..at("c1", "c2", RunStatus::Cancelled) }.lag("c3"), None);
        let later_change = Earlier { accepted, ..at("c1", "c3", RunStatus::Rejected) };
        assert_eq!([later_change.lag("c2"), later_change.lag("c3")], [None, Some(Lag::Behind)]);
    }

    #[test]
    fn nothing_short_of_acceptance_lets_a_run_plan() {
        use RunStatus::*;
        for status in [Queued, Planning, AwaitingApproval, Approved, Applying, Rejected, Failed, Stale, Interrupted] {
            assert_eq!(at("c1", "c2", status).lag("c2"), Some(Lag::Behind), "{status}");
            assert_eq!(at("c1", "c2", status).lag("c3"), Some(Lag::Behind), "{status} at an older commit");
        }
        let at_rest = at("c1", "c1", Applied);
        assert_eq!(Earlier { accepted: None, newest: None, ..at_rest }.lag("c2"), Some(Lag::Behind));
        assert_eq!(Earlier { awaits_fetch: true, ..at_rest }.lag("c2"), Some(Lag::AwaitsFetch));
        assert_eq!(Earlier { has_deferred_commit: true, ..at_rest }.lag("c2"), Some(Lag::Reserved));
    }
}
