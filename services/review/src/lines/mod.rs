//! One line for each object that the plan touches.
//!
//! `attributes` says what changes and by which cause, `because` puts the reason into words, and `show` hides secrets.

mod attributes;
mod because;
mod show;

use std::collections::BTreeSet;
use std::sync::Arc;

use interlock_config::{Configuration, Expression, address};

use self::attributes::Explained;
pub(crate) use self::attributes::drop_repeated_tags;
pub use self::show::UNKNOWN;
use crate::causes::{self, Cascades, Site, Source, Trace, Wiring};
use crate::guards::{self, Changes};
use crate::pattern::Patterns;
use crate::plan::{Plan, ResourceChange, Values};
use crate::stateful::{self, Statefulness};
use crate::versions::Versions;
use crate::{Action, Cause, Inputs, Line, Link, Masker, Summary, id, parallel};

/// What the lines of one review share.
pub(crate) struct Context<'a> {
    pub plan: &'a Plan<'a>,
    pub inputs: &'a Inputs<'a>,
    pub masker: &'a Masker,
    pub wiring: &'a Wiring<'a>,
    pub cascades: &'a Cascades<'a>,
    pub statefulness: &'a Statefulness<'a>,
    pub versions: &'a Versions,
}

impl Context<'_> {
    /// With what the last accepted run intended in the place of what a refresh has absorbed since.
    pub fn values_as_intended<'v>(&'v self, entry: &ResourceChange<'v>) -> Values<'v> {
        let mut values = entry.values(self.plan.drift_of(entry));
        self.read_as_intended(entry, &mut values);
        values
    }

    fn read_as_intended<'v>(&'v self, entry: &ResourceChange<'v>, values: &mut Values<'v>) {
        if self.inputs.history.memory.as_ref().is_some_and(|memory| memory.read_as_intended(entry, values)) {
            entry.mark(values, self.plan.drift_of(entry));
        }
    }
}

/// One entry of a plan, with what it takes to explain it.
struct Subject<'s> {
    context: &'s Context<'s>,
    /// Among the lines.
    position: usize,
    entry: &'s ResourceChange<'s>,
    action: Action,
    block: &'s str,
    earlier_block: &'s str,
    /// The block in the files, and in the plan's copy of them.
    written: [Option<&'s Expression>; 2],
    values: &'s Values<'s>,
    /// The object was deleted outside, and the plan makes it again.
    is_recreation: bool,
}

/// The entries that become lines, in the order of their addresses.
pub(crate) fn entries<'p>(plan: &'p Plan<'p>) -> Vec<(&'p ResourceChange<'p>, Action)> {
    let mut entries: Vec<_> = plan.changes.iter().filter_map(|entry| Some((entry, entry.action()?))).collect();
    entries.sort_by_key(|(entry, action)| (&entry.address, &entry.deposed, *action as u8));
    entries
}

/// The lines, and the site of each one's edit. Changes to guarding attributes are added to `guard_changes`.
pub(crate) fn lines(
    context: &Context,
    entries: &[(&ResourceChange, Action)],
    guard_changes: &mut Changes,
) -> (Vec<Line>, Vec<(usize, Site)>) {
    let exemptions = Patterns::new(context.inputs.exemptions);
    let shares = parallel::in_shares(entries, |first, share| {
        let mut changes = Changes::default();
        let line = |(position, &(entry, action))| line(context, position, entry, action, &exemptions, &mut changes);
        ((first..).zip(share).map(line).collect::<Vec<_>>(), changes)
    });
    let (mut lines, mut sites, mut follows) = (Vec::with_capacity(entries.len()), Vec::new(), Vec::new());
    for (made, changes) in shares {
        guard_changes.merge(changes);
        for (line, site, behind) in made {
            sites.extend(site.map(|site| (lines.len(), site)));
            lines.push(line);
            follows.push(behind);
        }
    }
    id::make_unique(lines.iter_mut().map(|line| &mut line.id));
    link(&mut lines, &follows);
    (lines, sites)
}

/// A line, the site of its edit where a server will look for the commit, and the lines that it follows from.
type Made = (Line, Option<Site>, Vec<usize>);

fn line(
    context: &Context,
    position: usize,
    entry: &ResourceChange,
    action: Action,
    exemptions: &Patterns,
    changes: &mut Changes,
) -> Made {
    let memory = context.inputs.history.memory.as_ref();
    let drift = context.plan.drift_of(entry);
    let mut values = entry.values(drift);
    guards::note_switches(context.wiring, entry, &values, changes);
    context.read_as_intended(entry, &mut values);
    let has_vanished =
        drift.is_some_and(ResourceChange::is_delete) || memory.is_some_and(|memory| memory.has_vanished(entry));
    let (block, earlier_block) = (entry.block(), entry.earlier_block());
    let subject = Subject {
        context,
        position,
        entry,
        action,
        block: &block,
        earlier_block: &earlier_block,
        written: [context.wiring.declaration(&block), context.plan.configuration.declaration(&block)],
        values: &values,
        is_recreation: action == Action::Create && has_vanished,
    };
    let (line, site, follows) = subject.line(exemptions);
    (line, site.filter(|_| memory.is_some()), follows)
}

pub(crate) fn summary(lines: &[Line]) -> Summary {
    let count = |actions: &[Action]| lines.iter().map(|line| u32::from(actions.contains(&line.action))).sum();
    Summary {
        add: count(&[Action::Create, Action::Replace]),
        change: count(&[Action::Update]),
        destroy: count(&[Action::Delete, Action::Replace]),
    }
}

fn link(lines: &mut [Line], follows: &[Vec<usize>]) {
    for (position, origins) in causes::origins(lines, follows).into_iter().enumerate() {
        let links = |positions: &[usize]| -> Vec<Link> {
            positions.iter().map(|&at| Link { id: lines[at].id.clone(), address: lines[at].address.clone() }).collect()
        };
        let (follows, origins) = (links(&follows[position]), links(&origins));
        let line = &mut lines[position];
        line.because += &because::began_with(&follows, &origins);
        (line.follows, line.origins) = (follows, origins);
    }
}

impl Subject<'_> {
    fn line(&self, exemptions: &Patterns) -> Made {
        let &Subject { context: Context { inputs, masker, statefulness, .. }, entry, action, values, .. } = self;
        let explained = self.attributes();
        let triggers = self.triggers();
        let causes = self.causes(&explained);
        let (because, site) = self.because(&explained, &triggers);
        let follows: BTreeSet<usize> =
            explained.iter().flat_map(|found| &found.follows).chain(&triggers).copied().collect();

        let stateful_because = statefulness.judge(entry, values);
        let (stateful, undoes_drift) = (stateful_because.is_some(), causes.contains(&Cause::Drift));
        // What an import replaces was never under review.
        let is_routine = action == Action::Replace && !stateful && !undoes_drift && entry.change.importing.is_none();
        let exempted_by =
            is_routine.then(|| exemptions.matching(&[&entry.address, self.block, &entry.resource_type])).flatten();
        let destroys_data = stateful && matches!(action, Action::Delete | Action::Replace);
        let find = |config: Option<&Configuration>, block: &str| Some(config?.resource(block)?.location.clone());
        let location = find(inputs.config, self.block).or_else(|| find(inputs.base, self.earlier_block));
        let mut attributes: Vec<_> = explained.into_iter().map(|found| found.attribute).collect();
        attributes.shrink_to_fit();
        let line = Line {
            id: id::of_line(&entry.address, entry.deposed.as_deref(), action),
            needs_sign_off: (action.is_destructive() && exempted_by.is_none())
                || action == Action::Unknown
                || undoes_drift,
            address: masker.mask_address(&entry.address),
            deposed: entry.deposed.clone(),
            previous_address: entry.moved_from().map(|address| masker.mask_address(address)),
            resource_type: entry.resource_type.to_string(),
            action,
            create_first: entry.change.creates_first(),
            importing: entry.change.importing.is_some(),
            stateful,
            stateful_because,
            forced_by: self.forced_by(),
            causes,
            attributes,
            line: location.as_ref().map(|location| location.line),
            file: location.map(|location| location.file),
            because,
            follows: Vec::new(),
            origins: Vec::new(),
            edit: site.as_ref().map(Site::edit),
            snapshot: destroys_data.then(|| stateful::snapshot(entry, values, masker)),
            lost_guard: None,
            exempted_by: exempted_by.map(str::to_owned),
        };
        (line, site, follows.into_iter().collect())
    }

    fn causes(&self, explained: &[Explained]) -> Vec<Cause> {
        let reason = self.entry.action_reason.as_deref();
        if self.is_recreation {
            return vec![Cause::Drift];
        }
        if self.action == Action::Delete && (self.entry.deposed.is_some() || self.is_destroy_plan()) {
            return Vec::new();
        }
        let mut causes = BTreeSet::from_iter(match reason {
            Some("replace_because_tainted") => Some(Cause::Tainted),
            Some("replace_by_request") => Some(Cause::Requested),
            Some("replace_by_triggers") => Some(Cause::Cascade),
            _ => None,
        });
        for found in explained {
            match found.attribute.cause {
                Cause::Both => causes.extend([Cause::Config, Cause::Drift]),
                cause => _ = causes.insert(cause),
            }
        }
        if causes.is_empty() && self.action != Action::Unknown {
            causes.insert(Cause::Config);
        }
        causes.into_iter().collect()
    }

    /// A delete without a reason, of a block that is still there.
    fn is_destroy_plan(&self) -> bool {
        let plan = self.context.plan;
        self.entry.action_reason.is_none() && plan.configuration.has_block(self.block) && plan.only_deletes()
    }

    /// The lines that set off the block's `replace_triggered_by`. Only the files name them.
    fn triggers(&self) -> Vec<usize> {
        let is_triggered = self.entry.action_reason.as_deref() == Some("replace_by_triggers");
        let resource =
            self.context.inputs.config.filter(|_| is_triggered).and_then(|config| config.resource(self.block));
        let module = address::split(self.block).0;
        let sources =
            resource.iter().flat_map(|resource| &resource.triggers).filter_map(|written| Source::of(module, written));
        sources.flat_map(|source| self.context.cascades.triggering(self.position, &source)).collect()
    }

    fn trace(&self, path: &[&str]) -> Arc<Trace> {
        self.context.wiring.trace(self.earlier_block, self.block, path)
    }

    fn can_compare(&self) -> bool {
        self.context.wiring.can_compare(self.earlier_block, self.block)
    }
}
