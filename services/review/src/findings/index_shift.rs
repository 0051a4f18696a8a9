//! Instances of a `count` that take over each other's values, because an item left or joined the middle of a list.
//!
//! The engines refuse a move from an index that the count still has. So the way out is `for_each`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use interlock_config::address;

use super::{Entries, moved_block};
use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::value::Value;
use crate::words::listed;
use crate::{Action, Attribute, Cause, Finding, FindingKind, Line, SENSITIVE};

/// Longer values make poor keys.
const LONGEST_KEY: usize = 100;

pub(super) struct Shift {
    /// The address of the resource or the module call that has the count.
    pub counted: String,
    /// The attribute that tells its instances apart.
    path: String,
    /// Each instance's index, and its value there. Empty where the values cannot serve as keys.
    keys: BTreeMap<u64, String>,
    /// The values that the plan wants.
    wanted: BTreeSet<String>,
}

/// The instances of one resource under one count: what stands before the index in their addresses, and after it.
type Family<'a> = (&'a str, &'a str);

pub(super) fn find(context: &Context, entries: &Entries, lines: &[Line]) -> Vec<Shift> {
    let mut families: BTreeMap<Family, Vec<(u64, &Line)>> = BTreeMap::new();
    for ((entry, _), line) in entries.iter().zip(lines).filter(|((entry, _), _)| entry.deposed.is_none()) {
        memberships(entry).for_each(|(family, index)| families.entry(family).or_default().push((index, line)));
    }
    let mut shifted: BTreeMap<&str, (Family, &str)> = BTreeMap::new();
    for (family, members) in &families {
        if let Some(path) = shifting_path(members).filter(|_| !shifted.contains_key(family.0)) {
            shifted.insert(family.0, (*family, path));
        }
    }
    let mut instances: HashMap<Family, Vec<(u64, &ResourceChange)>> =
        shifted.values().map(|(family, _)| (*family, Vec::new())).collect();
    for entry in context.plan.changes.iter().filter(|entry| !shifted.is_empty() && entry.deposed.is_none()) {
        memberships(entry).for_each(|(family, index)| {
            instances.get_mut(&family).into_iter().for_each(|all| all.push((index, entry)))
        });
    }
    shifted.into_values().map(|(family, path)| Shift::of(context, family.0, path, &instances[&family])).collect()
}

fn memberships<'a>(entry: &'a ResourceChange) -> impl Iterator<Item = (Family<'a>, u64)> {
    let address: &str = &entry.address;
    address::keys(address).filter_map(|key| {
        let index = address.get(key.start + 1..key.end - 1)?.parse().ok()?;
        Some(((&address[..key.start], &address[key.end..]), index))
    })
}

/// The attribute in which most instances are to get a value that another one has now, and only that one.
fn shifting_path<'l>(members: &[(u64, &'l Line)]) -> Option<&'l str> {
    let is_changed = |line: &Line| matches!(line.action, Action::Update | Action::Replace);
    // Numbers also take each other's place when they are counted up from a new start.
    let is_resized = members.iter().any(|(_, line)| matches!(line.action, Action::Create | Action::Delete));
    let can_tell = |found: &&Attribute| {
        found.cause == Cause::Config
            && (found.live.is_string() || found.live.is_array() || (found.live.is_number() && is_resized))
    };
    let changed = members.iter().filter(|(_, line)| is_changed(line)).flat_map(|(_, line)| &line.attributes);
    let paths: BTreeSet<&str> = changed.filter(can_tell).map(|found| found.path.as_str()).collect();
    let all = members.iter().flat_map(|(index, line)| line.attributes.iter().map(move |found| (*index, found)));
    let values: Vec<_> = all.filter(|(_, found)| paths.contains(found.path.as_str()) && !found.sensitive).collect();

    let mut holders: HashMap<(&str, String), Option<u64>> = HashMap::new();
    for (index, found) in values.iter().filter(|(_, found)| !found.live.is_null()) {
        holders
            .entry((&found.path, found.live.to_string()))
            .and_modify(|holder| *holder = None)
            .or_insert(Some(*index));
    }
    let mut votes: BTreeMap<&str, (usize, bool, Reverse<usize>)> = BTreeMap::new();
    for (index, found) in values {
        let planned = found.planned.to_string();
        let length = Some(planned.len()).filter(|_| !planned.contains(SENSITIVE));
        let holder = holders.remove(&(found.path.as_str(), planned)).flatten().filter(|holder| *holder != index);
        if let Some(length) = holder.and(length) {
            let vote = votes.entry(&found.path).or_default();
            *vote = (vote.0 + 1, vote.1 || found.forces_replacement, Reverse(length));
        }
    }
    votes.into_iter().max_by_key(|(path, vote)| (*vote, Reverse(*path))).map(|(path, _)| path)
}

impl Shift {
    fn of(context: &Context, counted: &str, path: &str, instances: &[(u64, &ResourceChange)]) -> Shift {
        let names = path.split('.').filter(|step| step.parse::<u64>().is_err()).collect::<Vec<_>>().join(".");
        let texts = |object: &Value| -> Option<Vec<String>> {
            let mut texts = Vec::new();
            object.at(&names).into_iter().for_each(|value| value.texts(&mut texts));
            (*object != Value::Null).then(|| texts.into_iter().map(str::to_owned).collect())
        };
        let (mut live, mut planned) = (Vec::new(), Vec::new());
        for (index, entry) in instances {
            let values = entry.values(None);
            live.extend(texts(&values.live).map(|texts| (*index, texts)));
            planned.extend(texts(&values.planned));
        }
        // Of a list, the items that all instances share say nothing.
        let all = || live.iter().map(|(_, texts)| texts).chain(&planned);
        let shared: Vec<&String> =
            all().next().into_iter().flatten().filter(|text| all().all(|texts| texts.contains(text))).collect();
        let key = |texts: &[String]| {
            texts.iter().filter(|text| !shared.contains(text)).cloned().collect::<Vec<_>>().join("-")
        };
        let mut keys: BTreeMap<u64, String> = live.iter().map(|(index, texts)| (*index, key(texts))).collect();
        let wanted: BTreeSet<String> = planned.iter().map(|texts| key(texts)).collect();

        let is_fit = |key: &String| (1..=LONGEST_KEY).contains(&key.len());
        let is_open = |text: &String| context.masker.mask(text) == *text;
        let shown = context.masker.mask_address(counted);
        let are_distinct = keys.values().collect::<BTreeSet<_>>().len() == keys.len();
        if !(keys.values().chain(&wanted).all(is_fit)
            && all().flatten().all(is_open)
            && are_distinct
            && shown == counted)
        {
            keys.clear();
        }
        Shift { counted: shown, path: path.to_owned(), keys, wanted }
    }

    pub fn finding(&self) -> Finding {
        let Shift { counted, path, keys, wanted } = self;
        let quoted = |key: &String| format!("\"{}\"", address::escape(key));
        let next_step = match listed(wanted.iter().map(quoted)).filter(|_| !keys.is_empty()) {
            Some(keys) => format!("over the keys {keys}, and add these moved blocks"),
            None => "and add a moved block from each index to its key".to_owned(),
        };
        let message = format!(
            "The instances of {counted} take over each other's {path}, as when an item leaves or joins the middle of \
             a list. Objects that should stay are changed or destroyed. Turn its count into a for_each {next_step}."
        );
        let kept = keys.iter().filter(|(_, key)| wanted.contains(*key));
        let blocks: Vec<_> = kept
            .map(|(index, key)| moved_block(&format!("{counted}[{index}]"), &format!("{counted}[{}]", quoted(key))))
            .collect();
        Finding {
            hcl: (!blocks.is_empty()).then(|| blocks.join("\n")),
            ..super::finding(FindingKind::IndexShift, counted, message)
        }
    }
}
