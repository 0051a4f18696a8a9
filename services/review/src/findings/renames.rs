//! Objects that are deleted at one address and created at another, where a `moved` block would keep them.

mod blocks;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use interlock_config::{Configuration, Expression, address};

use super::collisions::{in_other_scopes, unique_name};
use super::index_shift::Shift;
use super::{Entries, moved_block};
use crate::causes::{Cascades, Wiring};
use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::value::Value;
use crate::words::listed;
use crate::{Action, Cause, Finding, FindingKind, Line, Reading};

/// Every provider changes these in place, and they often repeat the block's name.
const LABELS: [&str; 5] = ["tags", "tags_all", "labels", "effective_labels", "terraform_labels"];
/// Each way in which the new objects of a type leave values unknown takes a pass over the old ones.
const MAX_SHAPES: usize = 16;

/// Positions among the lines: of a create, and of the delete that it seems to stand for.
type Pairs = BTreeMap<usize, usize>;

pub(super) fn finding(context: &Context, entries: &Entries, lines: &[Line], shifts: &[Shift]) -> Option<Finding> {
    let mut by_type: BTreeMap<&str, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
    let shifted: HashSet<&str> = shifts.iter().map(|shift| shift.counted.as_str()).collect();
    for (position, ((entry, action), line)) in entries.iter().zip(lines).enumerate() {
        let is_shifted = address::keys(&entry.address).any(|key| shifted.contains(&entry.address[..key.start]));
        // An address that holds a secret cannot be written into a block.
        if line.causes == [Cause::Config]
            && !is_shifted
            && line.address == entry.address
            && entry.moved_from().is_none()
        {
            let (deletes, creates) = by_type.entry(&entry.resource_type).or_default();
            match action {
                Action::Delete => deletes.push(position),
                Action::Create => creates.push(position),
                _ => {}
            }
        }
    }
    let (mut pairs, mut differing) = (Pairs::new(), Pairs::new());
    for (deletes, creates) in by_type.values().filter(|(deletes, creates)| !deletes.is_empty() && !creates.is_empty()) {
        let mut unmatched: BTreeSet<usize> = deletes.iter().copied().collect();
        pairs.extend(same_values(context, entries, &mut unmatched, creates));
        let rest: Vec<usize> = creates.iter().copied().filter(|create| !pairs.contains_key(create)).collect();
        differing.extend(same_names(entries, &unmatched, &rest));
    }
    drop_those_fed_by_new_objects(context, entries, &mut pairs, &differing);
    let differing_names = listed(differing.keys().map(|create| lines[*create].address.clone()));
    pairs.append(&mut differing);

    let moves = blocks::collapse(
        context.plan,
        pairs.iter().map(|(create, delete)| (&*lines[*delete].address, &*lines[*create].address)),
    );
    let mut message = format!(
        "What is deleted is created again under another address, as after a rename: {}. To keep the objects, add \
         these moved blocks to the root module.",
        listed(moves.iter().map(|(from, to)| format!("{from} becomes {to}")))?
    );
    if let Some(names) = differing_names {
        message +=
            &format!(" Arguments change too, for {names}: the next plan shows whether that forces a replacement.");
    }
    let written: BTreeSet<String> =
        context.inputs.config.into_iter().flat_map(Configuration::moves).map(|moved| moved.to).collect();
    if let Some(taken) = listed(moves.iter().filter(|(_, to)| written.contains(*to)).map(|(_, to)| (*to).to_owned())) {
        message +=
            &format!(" A moved block ends at {taken} already, and two cannot: point that one at the old address.");
    }
    let hcl = moves.iter().map(|(from, to)| moved_block(from, to)).collect::<Vec<_>>().join("\n");
    Some(Finding { hcl: Some(hcl), ..super::finding(FindingKind::LooksLikeRename, "", message) })
}

/// Pairs each create with a delete that has all of its known values. Those deletes leave `unmatched`.
fn same_values(context: &Context, entries: &Entries, unmatched: &mut BTreeSet<usize>, creates: &[usize]) -> Pairs {
    let mut by_shape: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for &create in creates {
        by_shape.entry(entries[create].0.change.after_unknown.map_or("", |mask| mask.get())).or_default().push(create);
    }
    let mut pairs = Pairs::new();
    for creates in by_shape.into_values().take(MAX_SHAPES) {
        let mut unknown = Value::parse_or_null(entries[creates[0]].0.change.after_unknown);
        // Labels only choose among objects that are otherwise the same.
        let mut passes = vec![unknown.clone()];
        LABELS.into_iter().for_each(|name| unknown.set(name, Value::Bool(true)));
        passes.push(unknown);
        for unknown in &passes {
            let mut alike: BTreeMap<u64, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
            for &create in creates.iter().filter(|create| !pairs.contains_key(*create)) {
                alike.entry(entries[create].0.change.after().likeness(unknown)).or_default().1.push(create);
            }
            for &delete in unmatched.iter().filter(|_| !alike.is_empty()).collect::<Vec<_>>() {
                alike
                    .get_mut(&entries[delete].0.before().likeness(unknown))
                    .into_iter()
                    .for_each(|(deletes, _)| deletes.push(delete));
            }
            for (likeness, (deletes, creates)) in alike {
                let mut found = pair_alike(entries, deletes, creates, likeness != 0);
                found.retain(|create, delete| {
                    let (old, new) = (entries[*delete].0, entries[*create].0);
                    (likeness != 0 || provision_alike(context, old, new)) && !is_another_member(context, old, new)
                });
                found.values().for_each(|delete| _ = unmatched.remove(delete));
                pairs.extend(found);
            }
        }
    }
    pairs
}

/// Among objects with the same values, prefers those whose addresses end alike. Where they have no known value at
/// all, only the addresses can tell.
fn pair_alike(entries: &Entries, mut deletes: Vec<usize>, mut creates: Vec<usize>, have_values: bool) -> Pairs {
    let steps = |line: usize| address::steps(&entries[line].0.address).collect::<Vec<_>>();
    let mut pairs = Pairs::new();
    let is_only_choice =
        deletes.len() == 1 && creates.len() == 1 && entries[deletes[0]].0.block() != entries[creates[0]].0.block();
    for shared in [6, 4, 3, 2, 1, 0].into_iter().filter(|shared| *shared > 0 || have_values || is_only_choice) {
        let ending = |line: usize| steps(line).into_iter().rev().take(shared).collect::<Vec<_>>();
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        deletes.iter().for_each(|delete| waiting.entry(ending(*delete)).or_default().push_back(*delete));
        creates.retain(|create| {
            let delete = waiting.get_mut(&ending(*create)).and_then(VecDeque::pop_front);
            delete.map(|delete| pairs.insert(*create, delete)).is_none()
        });
        deletes = waiting.into_values().flatten().collect();
        deletes.sort_unstable();
    }
    pairs
}

/// One key leaves a `for_each` and another joins. Where no value depends on the key, all instances look alike, and
/// a move would hand one person's password to the next.
fn is_another_member(context: &Context, old: &ResourceChange, new: &ResourceChange) -> bool {
    let shape = |entry: &ResourceChange| {
        address::replace_keys(&entry.address, |key| key.chars().take(2).filter(|first| *first == '"').collect())
    };
    let block = new.block();
    let mut declarations = [&*block]
        .into_iter()
        .chain(address::modules_around(&block))
        .filter_map(|address| context.wiring.declaration(address));
    shape(old) == shape(new)
        && !declarations.any(|declaration| {
            declaration
                .references()
                .iter()
                .any(|reference| reference.starts_with("each.") || reference.starts_with("count."))
        })
}

/// An object without values exists for its provisioners, which a move would keep from running.
fn provision_alike(context: &Context, old: &ResourceChange, new: &ResourceChange) -> bool {
    let provisioners = |side: Option<&Configuration>, entry: &ResourceChange| {
        Some(side?.declaration(&entry.block())?.find(&["provisioner"]).map(Expression::digest))
    };
    match provisioners(context.inputs.base, old).zip(provisioners(context.inputs.config, new)) {
        Some((old, new)) => old == new,
        None => context.plan.configuration.provisioners(&new.block()).next().is_none(),
    }
}

/// Two objects with one unique name are the same object, whatever else differs.
fn same_names(entries: &Entries, deletes: &BTreeSet<usize>, creates: &[usize]) -> Pairs {
    let name = |line: usize, object: Value| unique_name(entries[line].0, &object).map(|(_, name)| name.to_owned());
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for &delete in deletes.iter().filter(|_| !creates.is_empty()) {
        name(delete, entries[delete].0.before())
            .into_iter()
            .for_each(|name| by_name.entry(name).or_default().push(delete));
    }
    let paired = creates.iter().filter_map(|&create| {
        let object = entries[create].0.change.after();
        let deletes = by_name.get_mut(&name(create, object.clone())?).filter(|deletes| deletes.len() == 1)?;
        let delete = deletes.pop_if(|delete| !in_other_scopes(&entries[*delete].0.before(), &object))?;
        Some((create, delete))
    });
    paired.collect()
}

/// An unknown value matched anything. That was right only if it comes from objects that are themselves renamed.
fn drop_those_fed_by_new_objects(context: &Context, entries: &Entries, pairs: &mut Pairs, differing: &Pairs) {
    if pairs.is_empty() {
        return;
    }
    // All of a new block is an edit, so it is traced without the base.
    let wiring = Wiring::new(context.plan, Reading { base: None, ..context.wiring.reading });
    let cascades = Cascades::new(context.plan, entries, true);
    let mut feeds: HashMap<usize, Vec<usize>> = HashMap::new();
    for (&create, &delete) in pairs.iter() {
        let (block, old) = (entries[create].0.block(), entries[delete].0.before());
        let values = entries[create].0.values(None);
        let unknown =
            values.planned.members().filter(|(name, planned)| planned.has_unknown() && !LABELS.contains(name));
        for (name, planned) in unknown {
            let trace = wiring.trace(&block, &block, &[name]);
            let behind = cascades.behind(create, &trace, old.get(name), planned);
            behind.into_iter().for_each(|(line, _)| feeds.entry(line).or_default().push(create));
        }
    }
    let mut new: Vec<usize> =
        feeds.keys().copied().filter(|line| !pairs.contains_key(line) && !differing.contains_key(line)).collect();
    while let Some(line) = new.pop() {
        new.extend(feeds.remove(&line).into_iter().flatten().filter(|fed| pairs.remove(fed).is_some()));
    }
}
