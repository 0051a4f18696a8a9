//! Outside changes that the plan undoes, and objects that only seem to be gone.

use std::collections::BTreeMap;

use crate::lines::Context;
use crate::words::listed;
use crate::{Action, Cause, Finding, FindingKind, Line};

/// So many objects of one provider are a mass when they are also more than half of its objects.
const FEWEST_IN_A_MASS: usize = 3;
/// So many are a mass in any case.
const ALWAYS_A_MASS: usize = 20;

pub(super) fn finding(context: &Context, lines: &[Line], target_changed: bool) -> Option<Finding> {
    mass_disappearance(context, target_changed).or_else(|| reverts_drift(lines))
}

fn mass_disappearance(context: &Context, target_changed: bool) -> Option<Finding> {
    let plan = context.plan;
    let mut vanished: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for entry in plan.drift.iter().filter(|entry| entry.is_managed() && entry.is_delete()) {
        vanished.entry(entry.provider()).or_default().push(&entry.address);
    }
    let fewest = if target_changed { FEWEST_IN_A_MASS - 1 } else { FEWEST_IN_A_MASS };
    let (provider, mut gone, all) = vanished.into_iter().find_map(|(provider, gone)| {
        let in_plan = plan.changes.iter().filter(|entry| entry.is_managed() && entry.provider() == provider);
        let in_plan = in_plan.filter(|entry| entry.action() != Some(Action::Create)).count();
        let all = gone.len() + in_plan.max(plan.prior_state.objects_of(provider));
        let is_mass = gone.len() >= ALWAYS_A_MASS || (gone.len() >= fewest && (gone.len() * 2 > all || target_changed));
        is_mass.then_some((provider, gone, all))
    })?;
    gone.sort_unstable();
    let message = format!(
        "{} of {all} objects of the provider {provider} read as gone at once: {}. More likely, it looks in the wrong \
         account or region, or has lost the permission to read. The apply would drop the real objects from the \
         state, and make empty copies of those that are configured. Check the provider's settings and credentials \
         before you sign.",
        gone.len(),
        listed(gone.iter().map(|address| context.masker.mask_address(address)))?
    );
    Some(super::finding(FindingKind::MassDisappearance, "", message))
}

fn reverts_drift(lines: &[Line]) -> Option<Finding> {
    let reverting = lines.iter().filter(|line| line.causes.contains(&Cause::Drift));
    let message = format!(
        "The apply undoes what was changed or deleted outside: {}. \
         Find out why that was done. To keep it, put it into the configuration first.",
        listed(reverting.map(|line| line.address.clone()))?
    );
    Some(super::finding(FindingKind::RevertsDrift, "", message))
}
