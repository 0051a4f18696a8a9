//! Finds the places where the planned value of an object differs from its live value.

mod pairing;
pub(crate) mod text;

use crate::Masker;
use crate::plan::Values;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step<'v> {
    Key(&'v str),
    Position(usize),
}

/// What state, reality and plan hold at one place.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'v> {
    pub state: &'v Value<'v>,
    pub live: &'v Value<'v>,
    pub planned: &'v Value<'v>,
}

pub(crate) struct Difference<'v> {
    /// Begins with the name of an attribute.
    pub path: Vec<Step<'v>>,
    pub sides: Sides<'v>,
    /// The values are secret, and the path goes no deeper.
    pub hidden: bool,
}

/// With `hide_all`, every attribute is treated as one secret.
pub(crate) fn differences<'v>(values: &'v Values<'v>, masker: &Masker, hide_all: bool) -> Vec<Difference<'v>> {
    let object = Sides { state: &values.state, live: &values.live, planned: &values.planned };
    let hide_all = hide_all || object.each().any(|value| matches!(value, Value::Sensitive(_)));
    let holds_secrets = object.each().any(Value::has_secret_text);
    let mut walk = Walk { masker, hide_all, holds_secrets, path: Vec::new(), found: Vec::new() };
    walk.members(object.map(Value::unmarked));
    walk.found
}

impl<'v> Sides<'v> {
    pub fn each(self) -> impl Iterator<Item = &'v Value<'v>> {
        [self.state, self.live, self.planned].into_iter()
    }

    pub fn map(self, part: impl Fn(&'v Value<'v>) -> &'v Value<'v>) -> Sides<'v> {
        Sides { state: part(self.state), live: part(self.live), planned: part(self.planned) }
    }
}

impl<'v> Difference<'v> {
    /// The path without its list positions.
    pub fn keys(&self) -> Vec<&'v str> {
        self.path.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None }).collect()
    }
}

struct Walk<'v, 'm> {
    masker: &'m Masker,
    hide_all: bool,
    holds_secrets: bool,
    path: Vec<Step<'v>>,
    found: Vec<Difference<'v>>,
}

impl<'v> Walk<'v, '_> {
    fn members(&mut self, sides: Sides<'v>) {
        for (key, live, planned) in sides.live.zip(sides.planned).filter(|(_, live, planned)| !live.same(planned)) {
            self.visit(Step::Key(key), Sides { state: sides.state.get(key), live, planned });
        }
    }

    fn visit(&mut self, step: Step<'v>, sides: Sides<'v>) {
        self.path.push(step);
        let hidden = self.hide_all
            || sides.each().any(|value| self.masker.hides(value) || (self.holds_secrets && is_checksum(value)));
        let found_before = self.found.len();
        if !hidden {
            self.descend(sides);
        }
        // Scalars end up here, and so does a list whose blocks only changed places.
        if self.found.len() == found_before {
            self.found.push(Difference { path: self.path.clone(), sides, hidden });
        }
        self.path.pop();
    }

    fn descend(&mut self, sides: Sides<'v>) {
        let is_map = |value: &Value| matches!(value, Value::Map(_));
        let is_blocks = |value: &Value| matches!(value, Value::List(items) if items.iter().all(is_map));
        if sides.each().all(|value| is_map(value) || *value == Value::Null) {
            self.members(sides);
        } else if sides.each().all(|value| is_blocks(value) || *value == Value::Null) {
            let elements = pairing::changed_elements(sides).into_iter();
            for (position, element) in elements.filter(|(_, element)| !element.live.same(element.planned)) {
                self.visit(Step::Position(position), element);
            }
        }
    }
}

/// Providers leave the checksums of secret content unmarked, and anyone could test guesses against them.
pub(crate) fn is_checksum(value: &Value) -> bool {
    let Value::Text(text) = value else { return false };
    match text.len() {
        32 | 40 | 64 | 128 => text.bytes().all(|byte| byte.is_ascii_hexdigit()),
        24 | 28 | 44 | 88 => {
            text.ends_with('=') && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
        }
        _ => false,
    }
}
