//! Constants, between HCL and the JSON of a plan.

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::template::Element;
use serde_json::Value;

use super::layout::INDENT;
use crate::address;

/// The provider gives these, and refuses them as arguments.
const ASSIGNED: [&str; 2] = ["id", "arn"];

/// None unless it is written out in full.
pub(super) fn constant(expression: &Expression) -> Option<Value> {
    Some(match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => Value::Bool(*flag.value()),
        Expression::Number(number) => serde_json::from_str(&number.value().to_string()).ok()?,
        Expression::String(text) => Value::from(text.as_str()),
        Expression::HeredocTemplate(heredoc) => {
            let parts = heredoc.template.iter().map(|part| Element::as_literal(part).map(|text| text.as_str()));
            Value::String(parts.collect::<Option<String>>()?)
        }
        Expression::Array(items) => items.iter().map(constant).collect::<Option<_>>()?,
        Expression::Object(items) => {
            let member = |(name, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                Some((key(name)?.to_owned(), constant(value.expr())?))
            };
            Value::Object(items.iter().map(member).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

pub(super) fn key(key: &ObjectKey) -> Option<&str> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str()),
        ObjectKey::Expression(expression) => expression.as_str(),
    }
}

/// Providers report an argument that is not set as null, or as its type's zero.
pub(super) fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// Equal, but for the spelling of what is unset, and of numbers and flags as text.
pub(super) fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
        }
        (Value::Object(_), Value::Object(_)) => names(one, other).all(|name| same(&one[name], &other[name])),
        (Value::String(text), plain @ (Value::Number(_) | Value::Bool(_)))
        | (plain @ (Value::Number(_) | Value::Bool(_)), Value::String(text)) => {
            serde_json::from_str::<Value>(text).is_ok_and(|read| read == *plain)
        }
        _ => one == other || (is_unset(one) && is_unset(other)),
    }
}

/// The members of two objects, each once.
pub(super) fn names<'a>(one: &'a Value, other: &'a Value) -> impl Iterator<Item = &'a str> {
    let of = |value: &'a Value| value.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    of(one).chain(of(other).filter(|name| one.get(name).is_none()))
}

pub(super) fn is_blocks(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_object))
}

pub(super) fn written(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", items.iter().map(written).collect::<Vec<_>>().join(", ")),
        Value::Object(members) if !members.is_empty() => {
            let members: Vec<String> = members.iter().map(|(name, value)| member(name, value)).collect();
            format!("{{ {} }}", members.join(", "))
        }
        other => other.to_string(),
    }
}

pub(super) fn member(name: &str, value: &Value) -> String {
    let is_bare = hcl_edit::Ident::try_new(name).is_ok() && !["for", "null", "true", "false"].contains(&name);
    format!("{} = {}", if is_bare { name.to_owned() } else { quoted(name) }, written(value))
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", address::escape(text))
}

pub(super) fn block(name: &str, value: &Value) -> String {
    let members = value.as_object().into_iter().flatten();
    let set = members.filter(|(name, value)| !is_unset(value) && !ASSIGNED.contains(&name.as_str()));
    let (nested, arguments): (Vec<_>, Vec<_>) = set.partition(|(_, value)| is_blocks(value));
    let width = arguments.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    let arguments = arguments.into_iter().map(|(name, value)| format!("{name:width$} = {}", written(value)));
    let nested = nested.into_iter().flat_map(|(name, all)| items(all).iter().map(|one| block(name, one)));
    let inside = arguments.chain(nested).collect::<Vec<_>>().join("\n");
    format!("{name} {{\n{}}}", inside.lines().map(|line| format!("{INDENT}{line}\n")).collect::<String>())
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
