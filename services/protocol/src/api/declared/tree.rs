//! YAML as a tree in which every node knows its line. Aliases and merge keys are resolved, and scalars stay text, so
//! that the version `1.10` does not become the number 1.1.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError};

use super::Mistake;

/// What a file may weigh with its aliases and defaults written out.
pub(super) const MAX_WEIGHT: usize = 16 << 20;
const NODE_WEIGHT: usize = 16;
const MAX_DEPTH: usize = 16;

#[derive(Clone)]
pub(super) struct Node {
    pub line: usize,
    /// About the bytes that it takes with its aliases written out.
    pub weight: usize,
    pub value: Rc<Value>,
}

pub(super) enum Value {
    Nothing,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub key: String,
    pub line: usize,
    pub node: Node,
}

/// A list or a map whose end has not come yet. A map's children are its keys and values in turn.
struct Open {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
}

/// `None` for a file without content. After an `Err` nothing can be read; `mistakes` takes those that leave the rest readable.
pub(super) fn parse(text: &str, mistakes: &mut Vec<Mistake>) -> Result<Option<Node>, Mistake> {
    let (mut anchors, mut open, mut root, mut weight) = (HashMap::new(), Vec::<Open>::new(), None, 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_mistake(text, &error))?;
        let line = span.start.line();
        if let Some(tag) = event.tag().filter(|tag| tag.is_custom()) {
            let message = format!("The tag {} means nothing here. Write the value itself.", tag.original());
            mistakes.push(Mistake::at(line, message));
        }
        let (node, anchor) = match &event {
            Event::Scalar { value, style, anchor_id, .. } => {
                if value.contains(char::REPLACEMENT_CHARACTER) {
                    mistakes.push(Mistake::at(line, "A character here is not UTF-8. Save the file as UTF-8."));
                }
                weight += NODE_WEIGHT + value.len();
                (scalar(line, value, *style), *anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let circular = || Mistake::at(line, "This alias stands inside its own anchor. Move it out.");
                let node: &Node = anchors.get(anchor_id).ok_or_else(circular)?;
                weight += node.weight;
                (Node { line, ..node.clone() }, 0)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if open.len() == MAX_DEPTH {
                    return Err(Mistake::at(line, "This is nested deeper than any setting. Check the indentation."));
                }
                weight += NODE_WEIGHT;
                open.push(Open { line, anchor: *anchor_id, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, children }) = open.pop() else { continue };
                let weight = NODE_WEIGHT + children.iter().map(|child| child.weight).sum::<usize>();
                let value = match event {
                    Event::MappingEnd { .. } => Value::Map(entries(&children, mistakes)),
                    _ => Value::List(children),
                };
                (Node { line, weight, value: Rc::new(value) }, anchor)
            }
            _ => continue,
        };
        if weight > MAX_WEIGHT {
            return Err(too_heavy(line));
        }
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if matches!(*node.value, Value::Nothing) => {}
            None if root.is_none() => root = Some(node),
            None => {
                return Err(Mistake::at(node.line, "A second document begins here. Join the two, and remove `---`."));
            }
        }
    }
    Ok(root)
}

pub(super) fn too_heavy(line: usize) -> Mistake {
    let limit = MAX_WEIGHT >> 20;
    Mistake::at(line, format!("With aliases and defaults written out, the file exceeds {limit} MiB. Split it up."))
}

fn scalar(line: usize, text: &str, style: ScalarStyle) -> Node {
    let is_nothing = matches!(style, ScalarStyle::Plain { .. }) && ["", "~", "null", "Null", "NULL"].contains(&text);
    let value = if is_nothing { Value::Nothing } else { Value::Text(text.to_owned()) };
    Node { line, weight: NODE_WEIGHT + text.len(), value: Rc::new(value) }
}

/// A map's own keys win over merged ones, and an earlier merge over a later.
fn entries(children: &[Node], mistakes: &mut Vec<Mistake>) -> Vec<Entry> {
    let (mut entries, mut merged, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
    for [key, node] in children.as_chunks::<2>().0 {
        let Value::Text(name) = &*key.value else {
            mistakes.push(Mistake::at(key.line, "A key must be one word, such as `dir`."));
            continue;
        };
        if name == "<<" {
            let sources = if let Value::List(several) = &*node.value { several } else { std::slice::from_ref(node) };
            for source in sources {
                match &*source.value {
                    Value::Map(theirs) => merged.extend(theirs),
                    _ => mistakes
                        .push(Mistake::at(key.line, "`<<` takes an alias of keys and values, or a list of such.")),
                }
            }
        } else if let Some(first) = lines.get(name) {
            mistakes
                .push(Mistake::at(key.line, format!("The key {name:?} is also on line {first}. Keep one of them.")));
        } else {
            lines.insert(name, key.line);
            entries.push(Entry { key: name.clone(), line: key.line, node: node.clone() });
        }
    }
    let mut taken: HashSet<&String> = lines.into_keys().collect();
    entries.extend(merged.into_iter().filter(|entry| taken.insert(&entry.key)).cloned());
    entries
}

fn syntax_mistake(text: &str, error: &ScanError) -> Mistake {
    let line = error.marker().line().min(text.lines().count()).max(1);
    if let Some((line, cause)) = interlock_config::wrong_space(text, line) {
        return Mistake::at(line, format!("This is not YAML: {cause}."));
    }
    let advice = match text.lines().nth(line - 1).unwrap_or_default() {
        source if source.contains(['*', '>', '!']) => {
            "Put quotes around a value that starts with `*`, `>` or `!`, and define an anchor before its alias."
        }
        _ => "Check the indentation, quotes and brackets here and just above.",
    };
    Mistake::at(line, format!("This is not YAML: {}. {advice}", error.info()))
}
