//! Puts a review together, and gives its verdict.

use std::collections::BTreeSet;

use interlock_config::Configuration;

use crate::causes::{Cascades, Edits, Wiring};
use crate::guards::{Changes, Moves};
use crate::lines::Context;

use crate::stateful::{self, Statefulness};
use crate::versions::Versions;
use crate::{
    Authorship, Check, Drifted, FORMAT_VERSION, HeldBack, Hold, Masker, Memory, OutputChange, OverrideKind, Plan,
    Probe, Review, Secrets, Verdict, drift, findings, guards, lines,
};

/// What a review knows besides the plan.
#[derive(Clone, Default)]
pub struct Inputs<'a> {
    /// The configuration that was planned.
    pub config: Option<&'a Configuration>,
    /// The configuration of the last accepted run.
    pub base: Option<&'a Configuration>,
    /// Where the engine is not known: the same two as the other engine reads them.
    pub other_reading: Option<Reading<'a>>,
    /// Matched against each line's address, block address and type.
    pub stateful_patterns: &'a [String],
    /// Likewise. A replacement that matches needs no signature, unless it is stateful or undoes an outside change.
    pub exemptions: &'a [String],
    pub known_secrets: &'a [String],
    pub history: History,
}

/// Two configurations, as one engine reads them.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    pub config: Option<&'a Configuration>,
    pub base: Option<&'a Configuration>,
}

/// What only the server knows.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// The workspace's name, for the commands in messages.
    pub workspace: Option<String>,
    /// States that runners delivered, and that nobody has yet adopted or rejected.
    pub candidates: Vec<String>,
    /// The last apply, if its outcome is unknown and no run was accepted since.
    pub interrupted_run: Option<String>,
    pub first_run: bool,
    /// There is a last accepted run, but its configuration cannot be read any more.
    pub base_lost: bool,
    pub targeted: bool,
    /// The plan's JSON does not always tell.
    pub refresh_only: bool,
    /// The engine exited with this error, so the plan is errored whatever its JSON says.
    pub engine_error: Option<String>,
    /// The last commit whose apply started, if this one does not descend from it.
    pub history_rewritten: Option<String>,
    /// Managed state is still the empty one that the workspace began with, and nobody declared the workspace new.
    pub state_never_written: bool,
    /// How the state was lost, and the ways out.
    pub state_lost: Option<String>,
    /// The infrastructure may have been built elsewhere, and no run here has yet been accepted or applied.
    pub state_moved_in: bool,
    /// The first version since the last accepted run that did not come through Interlock.
    pub written_outside: Option<String>,
    /// What the state held before such a write, or before it was accepted as found.
    pub former_objects: Option<FormerObjects>,
    /// The run is to show, by an empty plan, that the state can move between managed and external.
    pub proves_move: bool,
    /// [`Reviewed::guarded`] of an earlier review.
    pub guarded: BTreeSet<String>,
    /// [`Reviewed::memory`] of the last run that was accepted or applied, or an empty one.
    pub memory: Option<Memory>,
    /// The run's id, for the commands in messages.
    pub run: Option<String>,
    pub holds: Vec<Hold>,
    /// Set for a drift check, whose commit is the accepted one.
    pub check: Option<Check>,
}

#[derive(Debug, Clone)]
pub enum FormerObjects {
    At(BTreeSet<String>),
    /// That version cannot be read.
    Unknown,
}

impl FormerObjects {
    pub(crate) fn may_include(&self, address: &str) -> bool {
        match self {
            FormerObjects::At(addresses) => addresses.contains(address),
            FormerObjects::Unknown => true,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Reviewed {
    pub review: Review,
    /// The addresses of the blocks that are or were guarded, to be kept for the next review.
    pub guarded: BTreeSet<String>,
    /// Follows [`History::memory`], where that was given.
    pub memory: Option<Memory>,
    /// The earlier weakenings that the plan undoes, by block address.
    pub restored: Vec<(String, OverrideKind)>,
    /// Where [`History::memory`] was given. Only a check looks for what moved with no commit.
    pub drifted: Vec<Drifted>,
    pub held_back: Option<HeldBack>,
    /// Of the objects that this plan's own refresh found gone, and that it makes again.
    pub vanished_types: Vec<String>,
    edits: Edits,
}

impl Reviewed {
    /// Names the commit behind each edit. `find` gives the newest one that changed what the probes find.
    pub fn credit<E>(&mut self, find: impl FnMut(&BTreeSet<Probe>) -> Result<Option<Authorship>, E>) -> Result<(), E> {
        std::mem::take(&mut self.edits).credit(&mut self.review, find)
    }
}

pub fn review(plan: &Plan, inputs: &Inputs) -> Reviewed {
    let masker = masker(plan, inputs);
    let reading = Reading { config: inputs.config, base: inputs.base };
    let (wiring, versions) = (Wiring::new(plan, reading), Versions::compare(reading, &masker));
    let mut guarded = guards::guarded(plan, inputs);
    guarded.extend(stateful::inherited(plan, inputs));
    let mut guard_changes = guard_changes(plan, inputs, &wiring);

    let entries = lines::entries(plan);
    let cascades = Cascades::new(plan, &entries, inputs.base.is_some());
    let statefulness = Statefulness::new(inputs, &guarded);
    let context = Context {
        plan,
        inputs,
        masker: &masker,
        wiring: &wiring,
        cascades: &cascades,
        statefulness: &statefulness,
        versions: &versions,
    };
    let (mut lines, line_sites) = lines::lines(&context, &entries, &mut guard_changes);
    let outputs = outputs(plan);
    let findings = findings::findings(&context, &entries, &lines, &outputs);

    let held_back = drift::held_back(&context, &entries, &lines);

    let earlier = inputs.history.memory.as_ref();
    let drifted = earlier.map(|_| drift::survey(&context, &entries, &lines)).unwrap_or_default();
    if let Some(memory) = earlier {
        guard_changes.show_lost_guards(memory, &entries, &mut lines, inputs.config);
    }
    let moves = Moves::new(inputs.config.into_iter().flat_map(Configuration::moves));
    let successors = |block: &str| moves.reachable_from(block).into_iter().collect();
    let mut memory = earlier.map(|memory| memory.after(plan, inputs, &masker, successors));
    let restored = memory.iter_mut().flat_map(|memory| guard_changes.restored(memory, reading)).collect();
    let (overrides, override_sites) = guard_changes.take_overrides();
    guarded.append(&mut guard_changes.protected);

    let mut review = Review {
        format_version: FORMAT_VERSION,
        verdict: Verdict::Blocked,
        summary: lines::summary(&lines),
        drift: drift::drift(plan, &lines, &masker),
        overrides,
        findings,
        lines,
        outputs,
        versions: versions.into_changes(),
    };
    if inputs.history.proves_move
        && matches!(verdict(&review, plan, &inputs.history), Verdict::Safe | Verdict::NeedsSignOff)
    {
        review.findings.insert(0, findings::move_unproven());
    }
    review.verdict = verdict(&review, plan, &inputs.history);
    let vanished = entries.iter().filter(|(entry, _)| plan.has_vanished(entry));
    let vanished_types = vanished.map(|(entry, _)| entry.resource_type.to_string()).collect();
    let edits = Edits::new(line_sites, override_sites);
    Reviewed { review, guarded, memory, restored, drifted, held_back, vanished_types, edits }
}

/// All but those in the attributes of lines, which are noted while each line's values are at hand.
fn guard_changes(plan: &Plan, inputs: &Inputs, wiring: &Wiring) -> Changes {
    let mut changes = Changes::default();
    changes.compare(plan, wiring);
    if let Some(reading) = inputs.other_reading {
        let mut others = Changes::default();
        others.compare(plan, &Wiring::new(plan, reading));
        changes.add_weakenings_of(others);
    }
    for entry in plan.changes.iter().filter(|entry| entry.is_managed() && entry.action().is_none()) {
        if let Some(drift) = plan.drift_of(entry) {
            guards::note_switches(wiring, entry, &entry.values(Some(drift)), &mut changes);
        }
    }
    changes
}

fn masker(plan: &Plan, inputs: &Inputs) -> Masker {
    let mut secrets = Secrets::default();
    secrets.add_from_plan(plan);
    let written = inputs.config.into_iter().chain(inputs.base).flat_map(Configuration::secret_texts);
    inputs.known_secrets.iter().map(String::as_str).chain(written).for_each(|secret| secrets.add(secret));
    secrets.masker()
}

fn outputs(plan: &Plan) -> Vec<OutputChange> {
    let changed = plan.outputs.iter().filter_map(|(name, change)| Some((name.clone(), change.action()?)));
    changed.map(|(name, action)| OutputChange { name, action }).collect()
}

fn verdict(review: &Review, plan: &Plan, history: &History) -> Verdict {
    // A refresh-only plan has no lines, yet applying it is what brings drift and moves into the state.
    let records_drift = (history.refresh_only || plan.is_refresh_only())
        && (!review.drift.is_empty() || plan.drift.iter().any(|entry| entry.moved_from().is_some()));
    if review.findings.iter().any(|finding| finding.blocks) {
        Verdict::Blocked
    } else if review.lines.iter().any(|line| line.needs_sign_off) || !review.items().is_empty() {
        Verdict::NeedsSignOff
    } else if !review.lines.is_empty() || !review.outputs.is_empty() || records_drift {
        Verdict::Safe
    } else {
        Verdict::NoChanges
    }
}
