//! Weighs the evidence about one line.
//!
//! A line is one operation, or two for a replace. Each is judged by one rule, [`Evidence::progress`], from what the
//! state shows and what was heard.

use super::events::Heard;
use super::evidence::Evidence;
use super::{Effect, EffectKind, Progress, Stage};
use crate::Action;
use crate::state::StateObject;

/// What the later state says about an operation.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Happened,
    /// The state would look different had it happened.
    NotHappened,
    /// Nothing changed, but the operation need not have left a trace.
    Unchanged,
    /// Something changed, but a refresh could have done that.
    Unclear,
}

pub(super) fn judge(evidence: &Evidence) -> (Progress, Vec<Effect>) {
    let (progress, effects) = match evidence.line.action {
        Action::Create => evidence.creation(),
        Action::Update => evidence.updating(),
        Action::Delete => evidence.destruction(),
        Action::Replace => evidence.replacement(),
        Action::Forget => evidence.forgetting(),
        Action::Import | Action::Move => (evidence.progress(shown_if(evidence.now.is_some()), None), vec![]),
        Action::Unknown => evidence.whatever_happened(),
    };
    let mut all = evidence.arrival(&effects);
    all.extend(effects);
    (progress, all)
}

impl Evidence<'_> {
    fn progress(&self, shown: Shown, heard: Option<Stage>) -> Progress {
        match (shown, heard) {
            (Shown::Happened, _) => Progress::Done,
            (_, Some(Stage::Errored)) => Progress::Failed,
            (Shown::NotHappened, Some(Stage::Completed)) if self.state_is_final => Progress::Unknown,
            (_, Some(Stage::Completed)) => Progress::Done,
            (Shown::NotHappened | Shown::Unchanged, None) if self.state_is_final => Progress::NotStarted,
            _ => Progress::Unknown,
        }
    }

    fn creation(&self) -> (Progress, Vec<Effect>) {
        let shown = match self.now {
            None => Shown::NotHappened,
            Some(_) if self.old.is_none() && !self.line.importing => Shown::Happened,
            Some(_) if self.set_aside => Shown::Happened,
            // The object that was deleted outside is in the earlier state only. A refresh removes it.
            Some(now) if self.line.action == Action::Create && self.old != Some(now) => Shown::Happened,
            Some(_) => self.succession(),
        };
        let progress = self.progress(shown, self.create.stage);
        if progress != Progress::Done {
            return (progress, vec![]);
        }
        // Where the state lags, it still holds the old object.
        let new = self.now.filter(|_| shown == Shown::Happened || self.state_is_final);
        let progress = match self.create.stage {
            Some(Stage::Errored) => Progress::Failed,
            Some(Stage::Completed) => Progress::Done,
            _ if !new.is_some_and(|new| new.tainted) => Progress::Done,
            _ if self.state_is_final => Progress::Failed,
            _ => Progress::Unknown,
        };
        (progress, vec![effect(EffectKind::Created, new, self.create)])
    }

    fn updating(&self) -> (Progress, Vec<Effect>) {
        let changed = self.old.zip(self.now).is_some_and(|(old, now)| old.fingerprint != now.fingerprint);
        let progress = self.progress(if changed { Shown::Unclear } else { Shown::Unchanged }, self.update.stage);
        done_with(progress, effect(EffectKind::Updated, self.now.or(self.old), self.update))
    }

    fn destruction(&self) -> (Progress, Vec<Effect>) {
        let shown = match self.now {
            _ if self.unmoved || self.set_aside => Shown::NotHappened,
            None if self.old.is_some() => Shown::Happened,
            None => Shown::Unchanged,
            Some(_) if self.line.action == Action::Delete => Shown::NotHappened,
            // Unless it creates first, the engine gets to the create only by way of the delete.
            Some(_)
                if self.line.action == Action::Replace && !self.line.create_first && self.create.stage.is_some() =>
            {
                Shown::Happened
            }
            Some(_) => self.succession(),
        };
        done_with(self.progress(shown, self.delete.stage), effect(EffectKind::Destroyed, self.old, self.delete))
    }

    /// Whether another object has taken the old one's place. Many keep their identifier, such as a name.
    fn succession(&self) -> Shown {
        let Some((old, now)) = self.old.zip(self.now) else { return Shown::Unclear };
        let has_other_id = old.real_id.as_ref().zip(now.real_id.as_ref()).is_some_and(|(old, now)| old != now);
        if has_other_id || (old.tainted && !now.tainted) {
            Shown::Happened
        } else if old.fingerprint == now.fingerprint {
            Shown::Unchanged
        } else {
            Shown::Unclear
        }
    }

    fn replacement(&self) -> (Progress, Vec<Effect>) {
        let (first, second) = match (self.destruction(), self.creation()) {
            (destruction, creation) if self.line.create_first => (creation, destruction),
            in_order => in_order,
        };
        let progress = match (first.0, second.0) {
            (Progress::Failed, _) | (_, Progress::Failed) => Progress::Failed,
            (Progress::Unknown, _) | (_, Progress::Unknown) => Progress::Unknown,
            (first, second) if first == second => first,
            // The apply stopped between the two halves.
            _ => Progress::Failed,
        };
        (progress, [first.1, second.1].concat())
    }

    fn forgetting(&self) -> (Progress, Vec<Effect>) {
        let shown = if self.old.is_none() { Shown::Unclear } else { shown_if(self.now.is_none() && !self.unmoved) };
        done_with(self.progress(shown, None), effect(EffectKind::Forgotten, self.old, Heard::default()))
    }

    /// An unknown action may drop an object without destroying it, so here only an event proves a destroy.
    fn whatever_happened(&self) -> (Progress, Vec<Effect>) {
        let (destruction, destroyed) = self.destruction();
        let mut effects = match self.delete.stage {
            Some(Stage::Completed) => destroyed,
            None if destruction == Progress::Done => vec![effect(EffectKind::Forgotten, self.old, self.delete)],
            _ => vec![],
        };
        effects.extend(self.creation().1.into_iter().chain(self.updating().1));
        let failed = [self.create, self.update, self.delete].iter().any(|heard| heard.stage == Some(Stage::Errored));
        (if failed { Progress::Failed } else { Progress::Unknown }, effects)
    }

    /// An import or a move, which can come before any other action and has no event.
    fn arrival(&self, later: &[Effect]) -> Vec<Effect> {
        let destroyed = later.iter().find(|effect| effect.kind == EffectKind::Destroyed);
        if self.line.importing && (self.now.is_some() || !later.is_empty()) {
            let object = destroyed.cloned().unwrap_or_else(|| effect(EffectKind::Imported, self.now, self.update));
            vec![Effect { kind: EffectKind::Imported, ..object }]
        } else if self.line.previous_address.is_some() && self.now.is_some() && destroyed.is_none() {
            vec![effect(EffectKind::Moved, self.old.or(self.now), Heard::default())]
        } else {
            vec![]
        }
    }
}

fn shown_if(happened: bool) -> Shown {
    if happened { Shown::Happened } else { Shown::NotHappened }
}

fn done_with(progress: Progress, effect: Effect) -> (Progress, Vec<Effect>) {
    (progress, if progress == Progress::Done { vec![effect] } else { vec![] })
}

/// The state's identifier comes first, even if it has none: events also print those that are marked sensitive.
fn effect(kind: EffectKind, object: Option<&StateObject>, heard: Heard) -> Effect {
    Effect {
        kind,
        real_id: object.map_or_else(|| heard.real_id.map(str::to_owned), |object| object.real_id.clone()),
        arn: object.and_then(|object| object.arn.clone()),
    }
}
