//! A line's attributes as text.

use serde_json::Value;

use super::text::{count, names};
use crate::{Action, Attribute, Cause, DiffLine, Line, SENSITIVE, UNKNOWN};

/// An object that comes or goes as a whole has dozens of attributes, and a few are enough to recognise it.
const MAX_OF_WHOLE_OBJECT: usize = 5;
const IDENTIFYING: [&str; 5] = ["name", "identifier", "bucket", "id", "arn"];
/// What fits beside an address.
const MAX_BRIEF_CHARS: usize = 80;

/// The attributes to show of one line.
pub struct Listing<'a> {
    pub changes: Vec<Change<'a>>,
    left_out: usize,
}

pub struct Change<'a> {
    /// Such as `zone: "a" → "b"`. Where there is a diff, the path alone.
    pub text: String,
    pub forces_replacement: bool,
    /// Says that the value was changed outside, and from what.
    pub outside: Option<String>,
    /// Says where a cascade takes the value from.
    pub follows: Option<String>,
    pub diff: &'a [DiffLine],
}

impl<'a> Listing<'a> {
    pub fn in_full(line: &'a Line) -> Listing<'a> {
        Listing::at_most(line, usize::MAX)
    }

    /// Every change to an object that stays or is replaced, up to `most`, and a few values of any other.
    pub fn telling(line: &'a Line, most: usize) -> Listing<'a> {
        Listing::at_most(line, if is_whole_object(line) { most.min(MAX_OF_WHOLE_OBJECT) } else { most })
    }

    fn at_most(line: &'a Line, most: usize) -> Listing<'a> {
        let mut attributes: Vec<&Attribute> = line.attributes.iter().collect();
        attributes.sort_by_key(|attribute| {
            let identifies = is_whole_object(line) && IDENTIFYING.contains(&attribute.path.as_str());
            (!attribute.forces_replacement, !changed_outside(attribute), !identifies)
        });
        let changes = attributes.into_iter().take(most).map(|attribute| Change::of(attribute, line.action)).collect();
        Listing { changes, left_out: line.attributes.len().saturating_sub(most) }
    }

    /// Says how many attributes are not listed, if any.
    pub fn rest(&self) -> Option<String> {
        (self.left_out > 0).then(|| format!("and {}", count(self.left_out, "more attribute")))
    }
}

impl<'a> Change<'a> {
    fn of(attribute: &'a Attribute, action: Action) -> Change<'a> {
        let diff = attribute.diff.as_deref().filter(|_| !attribute.sensitive).unwrap_or_default();
        let show = |value: &Value| match value {
            Value::Null => value.to_string(),
            _ if attribute.sensitive || *value == SENSITIVE => SENSITIVE.to_owned(),
            _ => value.to_string(),
        };
        let planned = || if attribute.unknown { UNKNOWN.to_owned() } else { show(&attribute.planned) };
        let path = &attribute.path;
        let text = match action {
            _ if !diff.is_empty() => format!("{path}:"),
            Action::Create => format!("{path}: {}", planned()),
            Action::Delete | Action::Forget => format!("{path}: {}", show(&attribute.live)),
            _ => format!("{path}: {} → {}", show(&attribute.live), planned()),
        };
        // A line that makes a vanished object again says so once, not for each attribute.
        let outside = (changed_outside(attribute) && action != Action::Create).then(|| match attribute.cause {
            Cause::Drift => "reverts a change made outside".to_owned(),
            _ if !diff.is_empty() => "also changed outside".to_owned(),
            _ => format!("also changed outside, from {}", show(&attribute.state)),
        });
        let follows = attribute.follows.as_ref().map(|source| format!("follows {source}"));
        Change { text, forces_replacement: attribute.forces_replacement, outside, follows, diff }
    }
}

/// What a routine line changes, short enough to stand beside its address: the values if they fit, else the paths.
pub fn in_brief(line: &Line) -> String {
    if is_whole_object(line) {
        return String::new();
    }
    let mut brief = String::new();
    for attribute in &line.attributes {
        brief += if brief.is_empty() { "" } else { ", " };
        brief += &Change::of(attribute, line.action).text;
        if attribute.diff.is_some() || brief.chars().nth(MAX_BRIEF_CHARS).is_some() {
            return names(line.attributes.iter().map(|attribute| attribute.path.as_str()));
        }
    }
    brief
}

fn is_whole_object(line: &Line) -> bool {
    matches!(line.action, Action::Create | Action::Delete | Action::Forget)
}

fn changed_outside(attribute: &Attribute) -> bool {
    matches!(attribute.cause, Cause::Drift | Cause::Both)
}
