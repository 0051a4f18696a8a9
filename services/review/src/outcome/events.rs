//! Sorts the events of one address into operations.

use super::{ApplyEvent, Stage};

/// The last that was heard of one create, update or delete.
#[derive(Clone, Copy, Default)]
pub(super) struct Heard<'a> {
    pub stage: Option<Stage>,
    pub real_id: Option<&'a str>,
}

impl<'a> Heard<'a> {
    pub fn of(action: &str, events: &[&'a ApplyEvent]) -> Heard<'a> {
        events.iter().filter(|event| event.action == action).fold(Heard::default(), |heard, event| Heard {
            stage: Some(event.stage),
            real_id: event.real_id.as_deref().or(heard.real_id),
        })
    }
}

/// What was heard of the deletion of each of the objects at one address, given their identifiers.
///
/// A deposed object is deleted under the live address. Only the start of a delete names its object, so where deletes
/// overlap, their ends are known only once all have ended alike. Both engines can also drop one of those ends.
pub(super) fn deletions<'a>(ids: &[Option<&str>], events: &[&'a ApplyEvent], state_is_final: bool) -> Vec<Heard<'a>> {
    if ids.len() == 1 {
        return vec![Heard::of("delete", events)];
    }
    let mut heard = vec![Heard::default(); ids.len()];
    let (mut running, mut ends) = (Vec::new(), Vec::new());
    let mut all_named = true;
    for event in events.iter().filter(|event| event.action == "delete") {
        if event.stage == Stage::Started {
            let owner = owner_of(event, ids);
            all_named &= owner.is_some();
            owner.into_iter().for_each(|owner| heard[owner].stage = Some(Stage::Started));
            running.push(owner);
            continue;
        }
        all_named &= !running.is_empty();
        ends.push(event.stage);
        if ends.len() >= running.len() {
            let stage = common_end(&std::mem::take(&mut ends), state_is_final);
            running.drain(..).flatten().for_each(|owner| heard[owner].stage = Some(stage));
        }
    }
    if !all_named {
        heard.iter_mut().for_each(|heard| _ = heard.stage.get_or_insert(Stage::Started));
    }
    heard
}

fn owner_of(event: &ApplyEvent, ids: &[Option<&str>]) -> Option<usize> {
    let real_id = event.real_id.as_deref()?;
    let mut owners = (0..ids.len()).filter(|&owner| ids[owner] == Some(real_id));
    owners.next().filter(|_| owners.next().is_none())
}

fn common_end(ends: &[Stage], state_is_final: bool) -> Stage {
    match ends {
        [first, rest @ ..] if rest.iter().all(|end| end == first) => *first,
        // The final state shows which objects are gone, which outranks this. So it is the others that failed.
        _ if state_is_final => Stage::Errored,
        _ => Stage::Started,
    }
}
