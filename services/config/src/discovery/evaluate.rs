//! Works out the expressions that name states: constants, templates, variables and locals. All else is null.

use std::cell::Cell;
use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::parser::parse_expr;
use hcl_edit::template::Element;
use serde_json::Value;

use super::outline::{Outline, Written};

/// For one expression. Locals can refer to each other in a circle, or double at each step.
const MAX_LOOKUPS: u32 = 64;

pub(super) struct Scope<'a> {
    outline: &'a Outline,
    /// They win over the defaults, also where they are null.
    inputs: BTreeMap<String, Value>,
    pub cli_workspace: &'a str,
    lookups: Cell<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(outline: &'a Outline, inputs: BTreeMap<String, Value>, cli_workspace: &'a str) -> Scope<'a> {
        Scope { outline, inputs, cli_workspace, lookups: Cell::new(0) }
    }

    pub fn block(&self, written: &Written) -> BTreeMap<String, Value> {
        let arguments = written.arguments.iter().map(|(name, source)| (name.clone(), self.value(source)));
        let blocks = written.blocks.iter().map(|(name, block)| (name.clone(), self.block(block).into_iter().collect()));
        arguments.chain(blocks).collect()
    }

    pub fn value(&self, source: &str) -> Value {
        self.lookups.set(0);
        self.parsed(source).unwrap_or_default()
    }

    fn parsed(&self, source: &str) -> Option<Value> {
        self.lookups.set(self.lookups.get() + 1);
        if self.lookups.get() > MAX_LOOKUPS {
            return None;
        }
        self.evaluate(&parse_expr(source.trim()).ok()?)
    }

    fn evaluate(&self, expression: &Expression) -> Option<Value> {
        Some(match expression {
            Expression::String(text) => text.as_str().into(),
            Expression::Number(number) => number.value().to_string().into(),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner())?,
            Expression::StringTemplate(template) => {
                template.iter().map(|element| self.piece(element)).collect::<Option<String>>()?.into()
            }
            // A nested block of JSON syntax can be a list of one.
            Expression::Array(items) if items.len() == 1 => self.evaluate(items.get(0)?)?,
            Expression::Object(object) => {
                let members = object.iter().map(|(key, value)| (self.key(key), self.evaluate(value.expr())));
                members.filter_map(|(key, value)| Some((key?, value.unwrap_or_default()))).collect()
            }
            Expression::Traversal(traversal) => self.follow(traversal)?,
            _ => return None,
        })
    }

    fn text(&self, expression: &Expression) -> Option<String> {
        self.evaluate(expression)?.as_str().map(str::to_owned)
    }

    fn piece(&self, element: &Element) -> Option<String> {
        match element {
            Element::Literal(text) => Some(text.value().clone()),
            Element::Interpolation(interpolation) => self.text(&interpolation.expr),
            Element::Directive(_) => None,
        }
    }

    fn key(&self, key: &ObjectKey) -> Option<String> {
        match key {
            ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
            ObjectKey::Expression(key) => self.text(key),
        }
    }

    fn follow(&self, traversal: &Traversal) -> Option<Value> {
        let mut steps = traversal.operators.iter().map(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
            TraversalOperator::Index(key) => self.text(key),
            _ => None,
        });
        let name = steps.next()??;
        let start = match (traversal.expr.as_variable()?.as_str(), name.as_str()) {
            ("var", _) => match self.inputs.get(&name) {
                Some(input) => input.clone(),
                None => self.parsed(self.outline.variables.get(&name)?.as_deref()?)?,
            },
            ("local", _) => self.parsed(self.outline.locals.get(&name)?)?,
            ("terraform" | "tofu", "workspace") => self.cli_workspace.into(),
            ("path", "root" | "module" | "cwd") => ".".into(),
            _ => return None,
        };
        steps.try_fold(start, |value, step| value.get(step?).cloned())
    }
}
