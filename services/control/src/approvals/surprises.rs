//! How a plan differs from the preview that people read before they merged.

use std::collections::HashSet;

use interlock_protocol::api::approvals::{Difference, Divergence};
use interlock_review::Review;

use super::difference;

pub(crate) struct Surprises {
    /// The surprises come first, led by those that put data at stake.
    pub differences: Vec<Difference>,
    /// How many take a signature, and are new or changed.
    pub count: usize,
    pub identical: usize,
}

impl Surprises {
    pub fn between(preview: &Review, plan: &Review) -> Surprises {
        let found = difference::between(preview, plan);
        let at_stake = plan.lines.iter().filter(|line| line.puts_data_at_stake());
        let at_stake: HashSet<&str> = at_stake.map(|line| line.id.as_str()).collect();
        let is_surprise =
            |one: &Difference| one.needs_sign_off && matches!(one.how, Divergence::New | Divergence::Changed);
        let mut differences = found.list;
        differences.sort_by_key(|one| match one.how {
            _ if is_surprise(one) => u8::from(!at_stake.contains(one.id.as_str())),
            Divergence::New | Divergence::Changed => 2,
            Divergence::Gone => 3,
            Divergence::Uncertain => 4,
        });
        let count = differences.iter().filter(|one| is_surprise(one)).count();
        Surprises { differences, count, identical: found.identical.len() }
    }

    /// It names no address and no value.
    pub fn summary(&self) -> String {
        let those = |how: Divergence| self.differences.iter().filter(|one| one.how == how).count();
        let counts = [(Divergence::New, "new"), (Divergence::Changed, "changed"), (Divergence::Gone, "gone")];
        let counts = counts.into_iter().filter(|(how, _)| those(*how) > 0);
        let counts = counts.map(|(how, word)| format!("{} {word}", those(how))).collect::<Vec<_>>().join(", ");
        match self.count {
            0 if self.differences.is_empty() => "The plan is the same as the preview.".to_owned(),
            0 if counts.is_empty() => "The plan reads like the preview, but hidden values may differ.".to_owned(),
            0 => format!("The plan differs from the preview: {counts}."),
            1 => format!("The plan differs from the preview: {counts}. 1 difference takes a signature."),
            count => format!("The plan differs from the preview: {counts}. {count} differences take a signature."),
        }
    }
}
