//! Brings a block from the values that it asks for to the live ones.
//!
//! Positions in a plan's sets say nothing about the order in a file, so items and nested blocks are found by content.

use hcl_edit::expr::{Array, Expression, Object};
use hcl_edit::structure::Block;
use serde_json::{Value, json};

use super::layout::{Edit, Item, Source, range};
use super::values::{self, constant, is_unset, items, same, written};
use super::{Difference, Obstacle, Step};

#[derive(Clone, Copy)]
struct Change<'a> {
    wanted: &'a Value,
    live: &'a Value,
    /// For this many levels, the two values hold only the way to what has drifted.
    sketched: usize,
}

impl<'a> Change<'a> {
    fn inner(self, wanted: &'a Value, live: &'a Value) -> Change<'a> {
        Change { wanted, live, sketched: self.sketched.saturating_sub(1) }
    }

    fn members(self) -> impl Iterator<Item = (&'a str, Change<'a>)> {
        let differs = move |name: &&str| self.wanted.get(name) != self.live.get(name);
        let member = move |name| (name, self.inner(&self.wanted[name], &self.live[name]));
        values::names(self.wanted, self.live).filter(differs).map(member)
    }

    /// The items that only the configuration has, and those that only the live value has.
    fn gone_and_new(self) -> (Vec<&'a Value>, Vec<&'a Value>) {
        let mut new: Vec<&Value> = items(self.live).iter().collect();
        let mut is_gone =
            |item: &&Value| new.iter().position(|live| same(live, item)).map(|at| new.remove(at)).is_none();
        (items(self.wanted).iter().filter(&mut is_gone).collect(), new)
    }

    /// Whether the items that both lists have stand in another order. In a set of plain values, they never do.
    fn is_reordered(self) -> bool {
        let mut live = items(self.live).iter();
        let mut kept = items(self.wanted).iter().filter(|item| items(self.live).iter().any(|other| same(item, other)));
        !kept.all(|item| live.any(|other| same(item, other)))
    }

    /// Whether each item can be found by its content.
    fn goes_by_content(self) -> bool {
        let has_twins = |all: &[Value]| (0..all.len()).any(|at| all[..at].iter().any(|other| same(&all[at], other)));
        // A list that is not known until the apply is given as a text.
        let is_known = self.wanted.is_array() || is_unset(self.wanted);
        is_known && !has_twins(items(self.wanted)) && !has_twins(items(self.live))
    }
}

pub(super) fn edits(source: &Source<'_>, resource: &Block, difference: &Difference) -> Result<Vec<Edit>, Obstacle> {
    let wrap = |inner, step: &Step| match step {
        Step::Key(key) => json!({key: inner}),
        Step::Only => json!([inner]),
    };
    let [wanted, live] =
        [&difference.wanted, &difference.live].map(|value| difference.path.iter().rfold(value.clone(), wrap));
    in_block(source, resource, Change { wanted: &wanted, live: &live, sketched: difference.path.len() }.members())
}

fn in_block<'a>(
    source: &Source<'_>,
    block: &Block,
    changes: impl Iterator<Item = (&'a str, Change<'a>)>,
) -> Result<Vec<Edit>, Obstacle> {
    let (mut edits, mut arguments, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
    for (name, change) in changes {
        if block.body.get_blocks("dynamic").any(|dynamic| dynamic.has_exact_labels(&[name])) {
            return Err(Obstacle::Dynamic);
        }
        let nested: Vec<&Block> = block.body.get_blocks(name).collect();
        if let Some(argument) = block.body.get_attribute(name) {
            let (text, value) = (rewritten(source, &argument.value, change)?, range(&argument.value));
            edits.push(match text.as_str() {
                "null" => source.removal(range(&argument.key).start..value.end),
                _ => Edit { range: value, text },
            });
        } else if !nested.is_empty() || values::is_blocks(change.live) {
            let new = in_nested_blocks(source, &nested, change, &mut edits)?;
            blocks.extend(new.into_iter().map(|value| values::block(name, value)));
        } else if change.sketched > 0 && change.members().any(|(_, member)| !member.wanted.is_null()) {
            return Err(Obstacle::NotSet);
        } else if !change.live.is_null() {
            arguments.push((name.to_owned(), written(change.live)));
        }
    }
    source.add_to_block(block, &arguments, &blocks, &mut edits);
    Ok(edits)
}

/// Gives the values that need a block of their own.
fn in_nested_blocks<'a>(
    source: &Source<'_>,
    blocks: &[&Block],
    change: Change<'a>,
    edits: &mut Vec<Edit>,
) -> Result<Vec<&'a Value>, Obstacle> {
    let (gone, mut new) = change.gone_and_new();
    // The order alone proves no list, since a plan's nulls can sort a set's blocks otherwise than the live zeros.
    if !change.goes_by_content() || (gone.is_empty() && new.is_empty() && change.is_reordered()) {
        return Err(Obstacle::UnknownBlock);
    }
    let is_alone = blocks.len() == 1 && items(change.wanted).len() == 1;
    for wanted in gone {
        let fitting: Vec<&&Block> = blocks.iter().filter(|block| is_alone || describes(block, wanted)).collect();
        let [block] = fitting[..] else { return Err(Obstacle::UnknownBlock) };
        let differing = |live| change.inner(wanted, live).members().filter(|(_, one)| !same(one.wanted, one.live));
        match (0..new.len()).min_by_key(|at| differing(new[*at]).count()) {
            Some(nearest) => edits.extend(in_block(source, block, differing(new.remove(nearest)))?),
            None => edits.push(source.removal_of_block(block)),
        }
    }
    // A commit since the check may have added it.
    new.retain(|value| !blocks.iter().any(|block| spells_out(block, value)));
    Ok(new)
}

fn spells_out(block: &Block, value: &Value) -> bool {
    let is_written = |name: &str| block.body.get_attribute(name).is_some_and(|one| constant(&one.value).is_some());
    describes(block, value) && values::names(value, value).all(|name| is_unset(&value[name]) || is_written(name))
}

/// Whether each constant of the block is in the value.
fn describes(block: &Block, value: &Value) -> bool {
    let holds = |written: &Value, held: &Value| match (written, held) {
        (Value::Array(_), Value::Array(_)) => {
            Change { wanted: written, live: held, sketched: 0 }.gone_and_new() == (vec![], vec![])
        }
        _ => same(written, held),
    };
    let mut arguments = block.body.attributes();
    arguments.all(|one| constant(&one.value).is_none_or(|written| holds(&written, &value[one.key.as_str()])))
}

fn rewritten(source: &Source<'_>, expression: &Expression, change: Change<'_>) -> Result<String, Obstacle> {
    let is_like = |is_kind: fn(&Value) -> bool| is_kind(change.live) || is_unset(change.live);
    let in_part = match expression {
        Expression::Object(object) if is_like(Value::is_object) => {
            return in_object(source, range(expression), object, change);
        }
        Expression::Array(list) if change.sketched > 0 => {
            let only = list.get(0).filter(|_| list.len() == 1).ok_or(Obstacle::UnknownBlock)?;
            let text = rewritten(source, only, change.inner(&change.wanted[0], &change.live[0]))?;
            return source
                .splice(range(expression), vec![Edit { range: range(only), text }])
                .ok_or(Obstacle::Expression);
        }
        Expression::Array(list) if is_like(Value::is_array) => in_list(source, range(expression), list, change),
        _ => None,
    };
    if let Some(text) = in_part {
        return Ok(text);
    }
    let old = constant(expression).filter(|old| change.sketched == 0 || old.is_null()).ok_or(Obstacle::Expression)?;
    let is_hashed = is_checksum(change.wanted) && is_checksum(change.live) && !is_checksum(&old);
    if is_hashed { Err(Obstacle::Checksum) } else { Ok(written(change.live)) }
}

/// SHA-1 or SHA-256, as some providers keep in the place of a script.
fn is_checksum(value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn in_object(
    source: &Source<'_>,
    whole: std::ops::Range<usize>,
    object: &Object,
    change: Change<'_>,
) -> Result<String, Obstacle> {
    let mut changes: Vec<(&str, Change<'_>)> = change.members().collect();
    let mut all = Vec::new();
    for (key, value) in object.iter() {
        let (start, old) = (range(key).start, range(value.expr()));
        let at = changes.iter().position(|(name, _)| values::key(key) == Some(name));
        let text = match at.map(|at| changes.remove(at).1) {
            None => Some(source.text[old.clone()].to_owned()),
            Some(member) if member.live.is_null() => None,
            Some(member) => Some(rewritten(source, value.expr(), member)?),
        };
        all.push(Item {
            range: start..old.end,
            text: text.map(|text| format!("{}{text}", &source.text[start..old.start])),
        });
    }
    let has_computed_key = object.iter().any(|(key, _)| values::key(key).is_none());
    if has_computed_key && changes.iter().any(|(_, member)| !member.wanted.is_null()) {
        return Err(Obstacle::Expression);
    }
    let new = changes.into_iter().filter(|(_, member)| !member.live.is_null());
    let additions: Vec<_> = new.map(|(name, member)| (all.len(), values::member(name, member.live))).collect();
    source.collection(whole, &all, &additions).ok_or(Obstacle::Expression)
}

/// None if content alone does not tell the items apart, or an item that must go is not written out.
fn in_list(source: &Source<'_>, whole: std::ops::Range<usize>, list: &Array, change: Change<'_>) -> Option<String> {
    let (gone, mut new) = change.gone_and_new();
    if !change.goes_by_content() || change.is_reordered() || (gone.is_empty() && new.is_empty()) {
        return None;
    }
    let mut values: Vec<Option<Value>> = list.iter().map(constant).collect();
    let keep = |item| Item { range: range(item), text: Some(source.text[range(item)].to_owned()) };
    let mut all: Vec<Item> = list.iter().map(keep).collect();
    let place = |values: &[Option<Value>], item: &Value| {
        values.iter().position(|value| value.as_ref().is_some_and(|value| same(value, item)))
    };
    let wanted = items(change.wanted);
    let is_in_order = values.len() == wanted.len()
        && values.iter().zip(wanted).all(|(value, item)| value.as_ref().is_none_or(|value| same(value, item)));
    for item in gone {
        let at = place(&values, item)?;
        (all[at].text, values[at]) = (None, None);
    }
    // A new item may belong before one that is an expression.
    for at in (0..values.len()).filter(|at| is_in_order && all[*at].text.is_some()) {
        values[at] = Some(wanted[at].clone());
    }

    // A commit since the check may have added it.
    new.retain(|item| place(&values, item).is_none());
    let live = items(change.live);
    let addition = |item: &Value| {
        let mut followers = live.iter().skip_while(|other| !std::ptr::eq(*other, item));
        (followers.find_map(|follower| place(&values, follower)).unwrap_or(all.len()), written(item))
    };
    source.collection(whole, &all, &new.into_iter().map(addition).collect::<Vec<_>>())
}
