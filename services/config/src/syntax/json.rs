//! JSON syntax, where any level of a block can be an array, `"//"` is a comment, and repeated keys all count.

use hcl_edit::expr::Expression;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Argument, Block, Body, Parsed};
use crate::raw_json::{Members, offset_in};
use crate::text::Lines;

/// JSON does not tell blocks from arguments. These are the blocks that are read, with their number of labels.
fn labels_of(parent: &str, kind: &str) -> Option<usize> {
    match (parent, kind) {
        ("", "resource" | "data") => Some(2),
        ("", "module" | "variable" | "output" | "provider")
        | ("terraform", "backend")
        | ("resource" | "data", "dynamic")
        | ("resource" | "removed", "provisioner") => Some(1),
        ("", "terraform" | "moved" | "removed" | "locals")
        | ("terraform", "cloud")
        | ("resource" | "data" | "removed", "lifecycle")
        | ("lifecycle" | "output", "precondition" | "postcondition") => Some(0),
        _ => None,
    }
}

/// `top` is the kind of block that the file is the body of. It is empty for configuration.
pub(super) fn parse(top: &str, text: &str) -> Parsed {
    let mut reader = Reader { text, lines: Lines::of(text), broken_at: None };
    match serde_json::from_str(text) {
        Ok(root) => Parsed { body: reader.body(top, root), broken_at: reader.broken_at },
        Err(error) => Parsed { body: Body::default(), broken_at: Some(u32::try_from(error.line()).unwrap_or(1)) },
    }
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
    broken_at: Option<u32>,
}

impl<'a> Reader<'a> {
    fn body(&mut self, parent: &str, raw: &'a RawValue) -> Body {
        let mut body = Body::default();
        for (name, value) in self.members(raw) {
            match labels_of(parent, &name) {
                Some(count) => self.blocks(&name, Vec::new(), count, value, &mut body.blocks),
                None if name == "//" => {}
                None => body.arguments.push(Argument {
                    name,
                    line: self.line(value),
                    source: value.get().to_owned(),
                    expression: serde_json::from_str(value.get()).ok().map(expression),
                }),
            }
        }
        body
    }

    fn blocks(&mut self, kind: &str, labels: Vec<String>, count: usize, raw: &'a RawValue, found: &mut Vec<Block>) {
        if labels.len() < count {
            for (label, value) in self.members(raw) {
                self.blocks(kind, [labels.clone(), vec![label]].concat(), count, value, found);
            }
            return;
        }
        for value in elements(raw) {
            let body = self.body(kind, value);
            found.push(Block { kind: kind.to_owned(), labels: labels.clone(), line: self.line(value), body });
        }
    }

    /// The members of an object, or of all the objects in an array.
    fn members(&mut self, raw: &'a RawValue) -> Vec<(String, &'a RawValue)> {
        let mut all = Vec::new();
        for object in elements(raw) {
            match serde_json::from_str(object.get()) {
                Ok(Members(members)) => all.extend(members.into_iter().map(|(key, value)| (key.into_owned(), value))),
                Err(_) => _ = self.broken_at.get_or_insert(self.line(object)),
            }
        }
        all
    }

    fn line(&self, raw: &RawValue) -> u32 {
        self.lines.at(offset_in(self.text, raw))
    }
}

fn elements(raw: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str::<Option<_>>(raw.get()).map_or_else(|_| vec![raw], Option::unwrap_or_default)
}

fn expression(value: Value) -> Expression {
    match value {
        Value::Null => Expression::null(),
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.as_f64().map_or_else(Expression::null, Expression::from),
        Value::String(text) => template(&text).unwrap_or_else(|| text.into()),
        Value::Array(items) => items.into_iter().map(expression).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, value)| (Expression::from(key), expression(value))).collect()
        }
    }
}

fn template(text: &str) -> Option<Expression> {
    let parsed =
        (text.contains("${") || text.contains("%{")).then(|| hcl_edit::parser::parse_template(text).ok())??;
    Some(Expression::StringTemplate(parsed.into_iter().collect()))
}
