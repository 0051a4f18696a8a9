//! Which workspaces come after which: by `depends_on`, by the states that they read, and by Atlantis's groups.

use std::collections::BTreeMap;

use interlock_config::Location;
use interlock_config::discovery::{Outlines, StateAddress};
use interlock_protocol::api::StateMode;

use super::candidate::Candidate;
use super::gaps::Kind;

/// Between two groups. More would make a file that nobody can read.
const MAX_GROUP_STEPS: usize = 5000;

/// Candidates are known by their place in the list.
struct Step {
    later: usize,
    earlier: usize,
    location: Location,
}

pub fn arrange(candidates: &mut [Candidate], outlines: &Outlines) {
    let steps = [declared(candidates), of_readers(candidates, outlines), of_groups(candidates)];
    let mut after = vec![Vec::new(); candidates.len()];
    for Step { later, earlier, location } in steps.into_iter().flatten() {
        if later == earlier || after[later].contains(&earlier) {
            continue;
        }
        if leads_to(&after, earlier, later) {
            let problem = format!("coming after {} would close a cycle", candidates[earlier].name);
            candidates[later].report(Kind::Order, &location, problem);
        } else {
            after[later].push(earlier);
        }
    }
    for (later, earlier) in after.iter().enumerate() {
        candidates[later].after = earlier.iter().map(|at| candidates[*at].name.clone()).collect();
        candidates[later].after.sort();
    }
}

fn leads_to(after: &[Vec<usize>], start: usize, goal: usize) -> bool {
    let (mut seen, mut ahead) = (vec![false; after.len()], vec![start]);
    while let Some(next) = ahead.pop() {
        if next == goal {
            return true;
        }
        ahead.extend(after[next].iter().copied().filter(|at| !std::mem::replace(&mut seen[*at], true)));
    }
    false
}

fn declared(candidates: &mut [Candidate]) -> Vec<Step> {
    let mut named: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, name) in candidates.iter().enumerate().filter_map(|(at, it)| Some((at, it.project_name()?))) {
        named.entry(name.to_owned()).or_default().push(at);
    }
    let mut steps = Vec::new();
    for (later, candidate) in candidates.iter_mut().enumerate() {
        for (name, location) in candidate.project.as_ref().map(|it| it.depends_on.clone()).unwrap_or_default() {
            match named.get(&name) {
                Some(all) => {
                    steps.extend(all.iter().map(|&earlier| Step { later, earlier, location: location.clone() }))
                }
                None => candidate.report(Kind::Order, &location, format!("depends on `{name}`, which is no workspace")),
            }
        }
    }
    steps
}

fn of_readers(candidates: &mut [Candidate], outlines: &Outlines) -> Vec<Step> {
    let mut writers: BTreeMap<StateAddress, Vec<usize>> = BTreeMap::new();
    for (at, address) in candidates.iter().enumerate().filter_map(|(at, it)| Some((at, it.address.clone()?))) {
        writers.entry(address).or_default().push(at);
    }
    let mut steps = Vec::new();
    for later in 0..candidates.len() {
        for reader in outlines.states_read(&candidates[later].invocation) {
            let sharing = reader.state.as_ref().and_then(StateAddress::sharing_workspace);
            if let Some(earlier) = sharing.and_then(|name| candidates.iter().position(|it| it.name == name)) {
                steps.push(Step { later, earlier, location: reader.location });
                continue;
            }
            let Some(&[earlier]) = reader.state.as_ref().and_then(|state| writers.get(state)).map(Vec::as_slice) else {
                let why = if reader.state.is_some() {
                    "matches no single workspace"
                } else {
                    "names its state by an expression"
                };
                candidates[later].report(Kind::UnknownWriter, &reader.location, format!("{} {why}", reader.address));
                continue;
            };
            if candidates[earlier].state == Some(StateMode::Managed) {
                let problem = format!("{} reads the state of {}", reader.address, candidates[earlier].name);
                candidates[later].report(Kind::ReaderOfMovedState, &reader.location, problem);
            }
            steps.push(Step { later, earlier, location: reader.location });
        }
    }
    steps
}

/// Order carries on through workspaces, so each group needs to name only the one before it.
fn of_groups(candidates: &mut [Candidate]) -> Vec<Step> {
    let mut groups: BTreeMap<i64, Vec<(usize, Location)>> = BTreeMap::new();
    for (at, project) in candidates.iter().enumerate().filter_map(|(at, it)| Some((at, it.project.as_ref()?))) {
        groups.entry(project.order_group).or_default().push((at, project.location.clone()));
    }
    let mut steps = Vec::new();
    for (before, (number, group)) in groups.values().zip(groups.iter().skip(1)) {
        for (later, location) in group {
            if before.len() * group.len() > MAX_GROUP_STEPS {
                let problem = format!("group {number} comes after {} projects, too many to list", before.len());
                candidates[*later].report(Kind::Order, location.file.as_str(), problem);
            } else {
                let step =
                    |(earlier, _): &(usize, _)| Step { later: *later, earlier: *earlier, location: location.clone() };
                steps.extend(before.iter().map(step));
            }
        }
    }
    steps
}
