//! Decides which elements of three lists are the same block.
//!
//! A set arrives as a list, in which one new element shifts all that follow it. So equal elements are matched first,
//! wherever they stand. Of the rest, the most similar are paired.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::Sides;
use crate::value::{NULL, Value};

/// Past this many pairs to compare, elements are paired in order.
const MAX_COMPARISONS: usize = 10_000;

type Element<'v> = (usize, &'v Value<'v>);

/// The elements that the plan adds, removes or changes, by their planned position or else their live one.
pub(super) fn changed_elements<'v>(sides: Sides<'v>) -> Vec<(usize, Sides<'v>)> {
    if sides.each().all(|list| list.items().len() <= 1) {
        return vec![(0, sides.map(|list| list.items().first().unwrap_or(&NULL)))];
    }
    // What is left of `recorded` was changed or removed outside, and what is left of `wanted` is new in the plan.
    let (mut recorded, mut wanted) = (Pool::of(sides.state), Pool::of(sides.planned));
    let (mut leaving, mut drifted, mut drift_kept) = (Vec::new(), Vec::new(), Vec::new());
    for (position, live) in sides.live.items().iter().enumerate() {
        let in_state = recorded.take(live, |state| state.survives_refresh_as(live)).is_some();
        // Providers plan null where they store a zero, in every element of a set that changes.
        let stays = wanted
            .take(live, |planned| planned.same(live))
            .or_else(|| wanted.take(live, |planned| planned.survives_refresh_as(live)));
        match (in_state, stays.is_some()) {
            (true, true) => {}
            (true, false) => leaving.push((position, Sides { state: live, live, planned: &NULL })),
            (false, false) => drifted.push((position, live)),
            (false, true) => drift_kept.push((position, live)),
        }
    }

    // Each element that was changed or removed outside joins what became of it, unless the plan keeps that.
    let mut vanished = recorded.rest();
    let successors: Vec<Element> = drifted.iter().chain(&drift_kept).copied().collect();
    let mut origins = pair(&values(&successors), &values(&vanished));
    let is_restored = |origin: &usize| wanted.holds(vanished[*origin].1);
    origins.iter_mut().skip(drifted.len()).for_each(|origin| _ = origin.take_if(|origin| is_restored(origin)));
    for (&(position, live), origin) in drifted.iter().zip(&origins) {
        leaving
            .push((position, Sides { state: origin.map_or(&NULL, |origin| vanished[origin].1), live, planned: &NULL }));
    }
    let mut is_explained = vec![false; vanished.len()];
    origins.into_iter().flatten().for_each(|origin| is_explained[origin] = true);
    let mut explained = is_explained.into_iter();
    vanished.retain(|_| explained.next() == Some(false));
    leaving
        .extend(vanished.into_iter().map(|(position, state)| (position, Sides { state, live: &NULL, planned: &NULL })));

    for (position, sides) in &mut leaving {
        if let Some(restored) = wanted
            .take(sides.state, |planned| planned.survives_refresh_as(sides.state) || sides.state.equivalent(planned))
        {
            (*position, sides.planned) = restored;
        }
    }
    // What was added outside is simply removed: nothing in the configuration is a new version of it.
    let (mut pairs, mut open): (Vec<_>, Vec<_>) =
        leaving.into_iter().partition(|(_, sides)| *sides.planned != NULL || *sides.state == NULL);
    let earlier: Vec<_> = open.iter().map(|(_, sides)| sides.state).collect();
    let wanted = wanted.rest();
    for (&(position, planned), partner) in wanted.iter().zip(pair(&values(&wanted), &earlier)) {
        match partner {
            Some(partner) => open[partner] = (position, Sides { planned, ..open[partner].1 }),
            None => pairs.push((position, Sides { state: &NULL, live: &NULL, planned })),
        }
    }
    pairs.extend(open);
    pairs.sort_by_key(|(position, _)| *position);
    pairs
}

fn values<'v>(elements: &[Element<'v>]) -> Vec<&'v Value<'v>> {
    elements.iter().map(|(_, value)| *value).collect()
}

/// For each of `new`, its partner in `old`. As many are paired as can be, the most similar first.
fn pair(new: &[&Value], old: &[&Value]) -> Vec<Option<usize>> {
    if new.len() * old.len() > MAX_COMPARISONS {
        return (0..new.len()).map(|position| (position < old.len()).then_some(position)).collect();
    }
    let mut candidates: Vec<_> = (0..new.len()).flat_map(|n| (0..old.len()).map(move |o| (n, o))).collect();
    let shared = |n: usize, o: usize| new[n].zip(old[o]).filter(|(_, new, old)| new.equivalent(old)).count();
    candidates.sort_by_cached_key(|&(n, o)| Reverse(shared(n, o)));
    let (mut partners, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for (n, o) in candidates {
        if partners[n].is_none() && !std::mem::replace(&mut is_taken[o], true) {
            partners[n] = Some(o);
        }
    }
    partners
}

/// The elements of a list that are not matched yet, by their likeness.
struct Pool<'v>(HashMap<u64, VecDeque<Element<'v>>>);

impl<'v> Pool<'v> {
    fn of(list: &'v Value<'v>) -> Pool<'v> {
        let mut elements: HashMap<_, VecDeque<_>> = HashMap::new();
        for (position, item) in list.items().iter().enumerate() {
            elements.entry(item.likeness(&NULL)).or_default().push_back((position, item));
        }
        Pool(elements)
    }

    fn take(&mut self, like: &Value, is_it: impl Fn(&Value) -> bool) -> Option<Element<'v>> {
        let alike = self.0.get_mut(&like.likeness(&NULL))?;
        alike.remove(alike.iter().take(MAX_ALIKE).position(|(_, value)| is_it(value))?)
    }

    fn holds(&self, value: &Value) -> bool {
        self.0.get(&value.likeness(&NULL)).is_some_and(|alike| !alike.is_empty())
    }

    fn rest(self) -> Vec<Element<'v>> {
        let mut rest: Vec<_> = self.0.into_values().flatten().collect();
        rest.sort_by_key(|(position, _)| *position);
        rest
    }
}

/// Elements that are alike and yet not equal differ only in zeros or in order, so few need a look.
const MAX_ALIKE: usize = 64;
