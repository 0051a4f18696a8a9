//! Decides which elements of three lists are the same block.
//!
//! A set arrives as a list, in which one new element shifts all that follow it. So equal elements are matched first,
//! wherever they stand, and only the rest is paired in order.

use std::collections::VecDeque;

use super::Sides;
use crate::value::{NULL, Value};

type Element<'v> = (usize, &'v Value<'v>);
type Elements<'v> = VecDeque<Element<'v>>;

/// The elements that the plan adds, removes or changes, by their planned position or else their live one.
pub(super) fn changed_elements<'v>(sides: Sides<'v>) -> Vec<(usize, Sides<'v>)> {
    let numbered = |list: &'v Value<'v>| -> Elements<'v> { list.items().iter().enumerate().collect() };
    // What is left of `vanished` was changed or removed outside, and what is left of `wanted` is new in the plan.
    let (mut vanished, mut wanted) = (numbered(sides.state), numbered(sides.planned));
    let (mut leaving, mut leaving_drifted, mut drift_kept) = (Elements::new(), Elements::new(), 0);
    for (position, live) in numbered(sides.live) {
        let in_state = take(&mut vanished, |state| state.survives_refresh_as(live)).is_some();
        let stays = take(&mut wanted, |planned| planned.same(live)).is_some();
        match (in_state, stays) {
            (true, true) => {}
            (true, false) => leaving.push_back((position, live)),
            (false, false) => leaving_drifted.push_back((position, live)),
            (false, true) => drift_kept += 1,
        }
    }

    let mut pairs = Vec::new();
    wanted.retain(|&(position, planned)| {
        let Some(state) = take(&mut vanished, |state| state.equivalent(planned)) else { return true };
        pairs.push((position, Sides { state, live: next(&mut leaving_drifted), planned }));
        false
    });
    // An outside edit that the plan keeps accounts for one vanished element, unless each has another successor.
    vanished.truncate(vanished.len().saturating_sub(drift_kept).max(leaving_drifted.len()));
    for (position, planned) in wanted {
        let (state, live) = match leaving.front() {
            Some(&(_, live)) if vanished.is_empty() => (live, next(&mut leaving)),
            _ => (next(&mut vanished), next(&mut leaving_drifted)),
        };
        pairs.push((position, Sides { state, live, planned }));
    }
    pairs.extend(leaving.into_iter().map(|(position, live)| (position, Sides { state: live, live, planned: &NULL })));
    for (position, live) in leaving_drifted {
        pairs.push((position, Sides { state: next(&mut vanished), live, planned: &NULL }));
    }
    pairs.sort_by_key(|(position, _)| *position);
    pairs
}

fn take<'v>(elements: &mut Elements<'v>, wanted: impl Fn(&Value) -> bool) -> Option<&'v Value<'v>> {
    let index = elements.iter().position(|(_, value)| wanted(value))?;
    elements.remove(index).map(|(_, value)| value)
}

fn next<'v>(elements: &mut Elements<'v>) -> &'v Value<'v> {
    elements.pop_front().map_or(&NULL, |(_, value)| value)
}
