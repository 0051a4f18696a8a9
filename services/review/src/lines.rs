//! One line for each object that the plan touches, the engine's summary, and what changed outside.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::Configuration;

use crate::attributes::Subject;
use crate::plan::{Plan, ResourceChange};
use crate::stateful::Statefulness;
use crate::{Action, Attribute, Cause, Drift, DriftKind, Inputs, Line, Masker, Summary, id};

/// The lines in the order of their addresses.
pub(crate) fn lines(plan: &Plan, inputs: &Inputs, statefulness: &mut Statefulness, masker: &Masker) -> Vec<Line> {
    let mut entries: Vec<_> = plan.changes.iter().filter_map(|entry| Some((entry, entry.action()?))).collect();
    entries.sort_by_key(|(entry, action)| (&entry.address, &entry.deposed, *action as u8));
    let mut lines = Vec::with_capacity(entries.len());
    for (entry, action) in entries {
        let values = entry.values(plan.drift_of(entry));
        let block = entry.block();
        let (module, name) = interlock_config::address::split(&block);
        let written = inputs.config.and_then(|config| config.declarations(module)?.get(name));
        let dynamic_blocks: &Vec<String> =
            &written.iter().flat_map(|block| block.members()).map(|(name, _)| name.to_owned()).collect();
        let subject = Subject { plan, entry, action, values: &values, dynamic_blocks, masker };
        lines.push(line(&subject, statefulness.judge(entry, &values), inputs));
    }
    id::make_unique(lines.iter_mut().map(|line| &mut line.id));
    lines
}

fn line(subject: &Subject, stateful_because: Option<String>, inputs: &Inputs) -> Line {
    let &Subject { entry, action, masker, .. } = subject;
    let attributes = subject.attributes();
    let causes = causes(subject, &attributes);
    let find = |config: Option<&Configuration>, block: &str| Some(config?.resource(block)?.location.clone());
    let location = find(inputs.config, &entry.block()).or_else(|| find(inputs.base, &entry.earlier_block()));
    Line {
        id: id::of_line(&entry.address, entry.deposed.as_deref(), action),
        needs_sign_off: action.is_destructive() || action == Action::Unknown || causes.contains(&Cause::Drift),
        address: masker.mask_address(&entry.address),
        deposed: entry.deposed.clone(),
        previous_address: entry.moved_from().map(|address| masker.mask_address(address)),
        resource_type: entry.resource_type.to_string(),
        action,
        create_first: entry.change.creates_first(),
        importing: entry.change.importing.is_some(),
        stateful: stateful_because.is_some(),
        stateful_because,
        forced_by: subject.forced_by(),
        causes,
        attributes,
        line: location.as_ref().map(|location| location.line),
        file: location.map(|location| location.file),
        because: String::new(),
        follows: Vec::new(),
        origins: Vec::new(),
        edit: None,
        snapshot: None,
        lost_guard: None,
        exempted_by: None,
    }
}

fn causes(subject: &Subject, attributes: &[Attribute]) -> Vec<Cause> {
    let reason = subject.entry.action_reason.as_deref();
    if subject.is_recreation() {
        return vec![Cause::Drift];
    }
    if subject.action == Action::Delete && reason.is_none() {
        // A deposed object, or a destroy plan: the configuration asks for neither.
        let is_configured = subject.plan.configuration.has_block(&subject.entry.block());
        return if is_configured || subject.entry.deposed.is_some() { vec![] } else { vec![Cause::Config] };
    }
    let mut causes = BTreeSet::from_iter(match reason {
        Some("replace_because_tainted") => Some(Cause::Tainted),
        Some("replace_by_request") => Some(Cause::Requested),
        Some("replace_by_triggers") => Some(Cause::Cascade),
        _ => None,
    });
    for attribute in attributes {
        match attribute.cause {
            Cause::Both => causes.extend([Cause::Config, Cause::Drift]),
            cause => _ = causes.insert(cause),
        }
    }
    if causes.is_empty() && subject.action != Action::Unknown {
        causes.insert(Cause::Config);
    }
    causes.into_iter().collect()
}

pub(crate) fn summary(lines: &[Line]) -> Summary {
    let count = |actions: &[Action]| lines.iter().map(|line| u32::from(actions.contains(&line.action))).sum();
    Summary {
        add: count(&[Action::Create, Action::Replace]),
        change: count(&[Action::Update]),
        destroy: count(&[Action::Delete, Action::Replace]),
    }
}

pub(crate) fn drift(plan: &Plan, lines: &[Line], masker: &Masker) -> Vec<Drift> {
    // A change that looks like noise is drift all the same when the plan undoes it.
    let reverted = lines.iter().filter(|line| line.causes.contains(&Cause::Drift));
    let mut kinds: BTreeMap<_, _> = reverted.map(|line| (line.address.clone(), DriftKind::Changed)).collect();
    for entry in plan.drift.iter().filter(|entry| entry.is_managed() && entry.deposed.is_none()) {
        if let Some(kind) = drift_kind(entry) {
            let known = kinds.entry(masker.mask_address(&entry.address)).or_insert(kind);
            if kind == DriftKind::Deleted {
                *known = kind;
            }
        }
    }
    kinds.into_iter().map(|(address, kind)| Drift { address, kind }).collect()
}

fn drift_kind(entry: &ResourceChange) -> Option<DriftKind> {
    if entry.change.action()? == Action::Delete {
        return Some(DriftKind::Deleted);
    }
    // In a drift entry, "before" is the state and "after" is what the refresh found.
    let values = entry.change.values(None);
    (!values.state.survives_refresh_as(&values.planned)).then_some(DriftKind::Changed)
}
