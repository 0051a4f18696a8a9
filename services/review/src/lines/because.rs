//! Says why a line is in the plan, and finds the edit that led to it.

use std::collections::BTreeSet;

use interlock_config::{Configuration, address};

use super::Subject;
use super::attributes::Explained;
use crate::causes::Site;
use crate::words::listed;
use crate::{Action, Cause, Link, stateful};

type Reason = (String, Option<Site>);

impl Subject<'_> {
    pub(super) fn because(&self, explained: &[Explained], triggers: &[usize]) -> Reason {
        let (mut sentences, site) = match self.action {
            Action::Create => self.why_created(),
            Action::Delete => self.why_deleted(),
            Action::Update | Action::Replace => self.why_changed(explained, triggers),
            Action::Forget => plain("A removed block takes it out of the state. It goes on existing, unmanaged."),
            Action::Import => plain("An import block brings it into the state as it is."),
            Action::Move => plain("It gets a new address, and nothing else changes."),
            Action::Unknown => {
                plain("Interlock does not know this action. Read the engine's own plan before you sign.")
            }
        };
        if matches!(self.action, Action::Delete | Action::Replace) {
            if self.entry.change.importing.is_some() {
                sentences += " The object that is imported is the one that is destroyed.";
            }
            if let Some(switch) = stateful::protection(self.entry, &self.values.live) {
                sentences += &format!(" While {switch} is on, the destroy will be refused.");
            }
        }
        if !self.entry.change.has_masks() && !explained.is_empty() {
            sentences += " This old format of plan marks no secrets, so every value is hidden.";
        }
        (sentences, site)
    }

    fn why_created(&self) -> Reason {
        if self.is_recreation {
            return plain(
                "It reads as deleted outside, and the configuration still declares it. Nothing that it held comes back.",
            );
        }
        let Some(base) = self.context.inputs.base.filter(|_| self.context.inputs.config.is_some()) else {
            return plain("The configuration declares it, and the state does not hold it.");
        };
        if let Some((call, site)) = self.call_missing_from(base) {
            return (format!("The call {call} is new."), site);
        }
        if self.can_compare() && base.resource(self.block).is_none() {
            return self.whole_block("Its block is new.", "adds it");
        }
        match self.edited_repetition() {
            Some(site) => (format!("An edit to {} adds this instance.", site.declaration), Some(site)),
            None if self.entry.address != self.block => {
                plain("Its count or for_each has this instance, and the state does not.")
            }
            None => plain("The last applied configuration declared it too, yet the state does not hold it."),
        }
    }

    fn why_deleted(&self) -> Reason {
        let inputs = self.context.inputs;
        let repetition = |sentence: &str| (sentence.to_owned(), self.edited_repetition());
        match self.entry.action_reason.as_deref() {
            _ if self.entry.deposed.is_some() => plain("It is left over from a replacement that did not finish."),
            _ if self.is_destroy_plan() => {
                plain("The plan was asked to destroy it. The configuration still declares it.")
            }
            Some("delete_because_no_move_target") => plain("A moved block sends it to a block that does not exist."),
            Some("delete_because_count_index") => repetition("Its count no longer reaches this index."),
            Some("delete_because_each_key") => repetition("Its for_each no longer has this key."),
            Some("delete_because_wrong_repetition") => {
                repetition("Its block changed between count, for_each and neither, so this key is gone.")
            }
            Some("delete_because_enabled_false") => repetition("Its block is no longer enabled."),
            _ if self.context.plan.configuration.has_block(self.block) => {
                repetition("The configuration no longer has this instance.")
            }
            _ => match inputs.base.zip(inputs.config) {
                Some((base, config)) if base.resource(self.earlier_block).is_some() => {
                    match self.call_missing_from(config) {
                        Some((call, site)) => (format!("The call {call} is gone."), site),
                        None => self.whole_block("Its block is gone.", "drops it"),
                    }
                }
                Some((base, _)) if base.unreadable().is_empty() => plain(
                    "The state holds it, but neither this configuration nor the last applied one declares it. \
                     It may have been applied from another branch.",
                ),
                _ => plain("The configuration no longer declares it."),
            },
        }
    }

    /// The outermost call around the block that `side` lacks.
    fn call_missing_from(&self, side: &Configuration) -> Option<(&str, Option<Site>)> {
        let is_missing = |call: &&str| !side.has_module(call) && side.declarations(address::split(call).0).is_some();
        let call = address::modules_around(self.block).find(is_missing)?;
        Some((call, Site::of(self.context.wiring.reading, call, call, &["source"])))
    }

    fn whole_block(&self, sentence: &str, deed: &str) -> Reason {
        let site = Site::of(self.context.wiring.reading, self.earlier_block, self.block, &[] as &[&str]);
        match site.as_ref().and_then(|site| self.context.versions.of_module(&site.declaration)) {
            Some(moved) => (format!("{moved}, which {deed}."), site),
            None => (sentence.to_owned(), site),
        }
    }

    /// The edit behind the `count` or `for_each` of the block, or of a call around it.
    fn edited_repetition(&self) -> Option<Site> {
        let paths: [&[&str]; 3] = [&["count"], &["for_each"], &["lifecycle", "enabled"]];
        let declarations = [self.block].into_iter().chain(address::modules_around(self.block));
        let mut traces =
            declarations.flat_map(|address| paths.map(|path| self.context.wiring.trace(address, address, path)));
        traces.find_map(|trace| trace.edit.clone())
    }

    fn why_changed(&self, explained: &[Explained], triggers: &[usize]) -> Reason {
        // What forces a replacement is its reason, whatever else changes with it.
        let is_forced = explained.iter().any(|found| found.attribute.forces_replacement);
        let telling = || explained.iter().filter(move |found| found.attribute.forces_replacement || !is_forced);
        let paths = |cause| named(telling(), cause);
        let mut sentences = Vec::from_iter(self.why_replaced(triggers));
        sentences
            .extend(listed(self.forced_by().into_iter()).map(|names| format!("{names} cannot be changed in place.")));
        let (asked, site) = paths(Cause::Config).map(|paths| self.why_configured(&paths, telling().collect())).unzip();
        sentences.extend(asked);
        let followed: BTreeSet<&str> = telling().filter_map(|found| found.attribute.follows.as_deref()).collect();
        if let (Some(paths), Some(followed)) = (paths(Cause::Cascade), listed(followed.into_iter().map(str::to_owned)))
        {
            sentences.push(format!("The change to {paths} follows from {followed}."));
        }
        let drifted = |cause| named(explained.iter(), cause);
        sentences.extend(
            drifted(Cause::Drift).map(|paths| format!("Someone changed {paths} outside, and the apply undoes that.")),
        );
        sentences
            .extend(drifted(Cause::Both).map(|paths| {
                format!("Someone changed {paths} outside, and the configuration asks for a third value.")
            }));
        if sentences.is_empty() {
            sentences.push(
                "No value that is shown changes: only a sensitive mark does, or what the provider computes.".to_owned(),
            );
        }
        let site = site.flatten().or_else(|| telling().find_map(|found| found.trace.as_ref()?.edit.clone()));
        (sentences.join(" "), site)
    }

    fn why_replaced(&self, triggers: &[usize]) -> Option<String> {
        let triggers =
            triggers.iter().map(|line| self.context.masker.mask_address(self.context.cascades.address(*line)));
        Some(match self.entry.action_reason.as_deref()? {
            "replace_because_tainted" => "It is tainted: its creation failed halfway, or someone marked it.".to_owned(),
            "replace_by_request" => "Whoever started the plan asked for its replacement.".to_owned(),
            "replace_by_triggers" => {
                format!(
                    "Its replace_triggered_by is set off by {}.",
                    listed(triggers).unwrap_or_else(|| "another change".to_owned())
                )
            }
            _ => return None,
        })
    }

    fn why_configured(&self, paths: &str, telling: Vec<&Explained>) -> Reason {
        let asked: Vec<_> = telling.into_iter().filter(|found| found.attribute.cause == Cause::Config).collect();
        let traces = || asked.iter().filter_map(|found| found.trace.as_deref());
        let is_left_to_provider = asked.iter().any(|found| !found.is_set);
        let edit = traces().find_map(|trace| trace.edit.clone());
        if let Some(site) = edit.or_else(|| is_left_to_provider.then(|| self.edited_provider()).flatten()) {
            let moved = self.context.versions.of_module(&site.declaration).filter(|_| self.is_downloaded());
            let sentence = match moved {
                Some(moved) => format!("{moved}, which changes {paths}."),
                None if site.declaration == self.block => format!("An edit to its block changes {paths}."),
                None => format!("An edit to {} changes {paths}.", site.declaration),
            };
            return (sentence, Some(site));
        }
        if !self.can_compare() {
            return (format!("The configuration asks for the change to {paths}."), None);
        }
        let inputs: BTreeSet<&String> = traces().flat_map(|trace| &trace.inputs).collect();
        let unedited = format!("No edit explains the change to {paths}");
        match (self.context.versions.of_provider(self.entry.provider()), listed(inputs.into_iter().cloned())) {
            (Some((moved, site)), None) => (format!("{unedited}: only {moved}."), Some(site.clone())),
            (Some((moved, _)), Some(inputs)) => (format!("{unedited}: it reads {inputs}, and {moved}."), None),
            (None, Some(inputs)) => (
                format!("Its files are unchanged there, so the change to {paths} comes from the value of {inputs}."),
                None,
            ),
            (None, None) => {
                (format!("{unedited}. Look at the files that it reads, and at what was last applied."), None)
            }
        }
    }

    /// A provider's block gives values, such as default tags, to arguments that a resource leaves out.
    fn edited_provider(&self) -> Option<Site> {
        let provider = crate::plan::provider_address(self.context.plan.configuration.provider_key(self.block)?);
        self.context.wiring.trace(&provider, &provider, &[]).edit.clone()
    }

    fn is_downloaded(&self) -> bool {
        let resource = self.context.inputs.config.and_then(|config| config.resource(self.block));
        resource.is_some_and(|resource| resource.location.is_downloaded())
    }
}

/// Nothing where the lines that are followed directly are also the origins.
pub(super) fn began_with(follows: &[Link], origins: &[Link]) -> String {
    let further = origins.iter().filter(|origin| !follows.contains(origin)).map(|origin| origin.address.clone());
    listed(further).map(|origins| format!(" The cascade begins at {origins}.")).unwrap_or_default()
}

/// The attributes with this cause. A list of blocks is named once, by itself.
fn named<'e>(explained: impl Iterator<Item = &'e Explained>, cause: Cause) -> Option<String> {
    let paths = explained.filter(|found| found.attribute.cause == cause).map(|found| found.attribute.path.as_str());
    let up_to_position =
        |path: &str| path.split('.').take_while(|step| step.parse::<usize>().is_err()).collect::<Vec<_>>().join(".");
    listed(paths.map(up_to_position).collect::<BTreeSet<_>>().into_iter())
}

fn plain(sentence: &str) -> Reason {
    (sentence.to_owned(), None)
}
