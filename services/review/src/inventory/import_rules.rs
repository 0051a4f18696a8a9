//! The identifier by which each resource type is imported.
//!
//! A rule lists templates, and the first whose attributes are all set counts. In a template, `{a}` is an attribute,
//! `{a:last}` what follows its last slash, and `{a+b|_}` all that lists and flags hold, with `_` between.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use super::rebuild::Obstacle;
use crate::value::Value;

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/imports.json")).expect("the rules are checked by a test")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    #[serde(rename = "format_version")]
    _format_version: u32,
    not_importable: HashSet<String>,
    /// The identifier is the secret itself.
    secret: HashSet<String>,
    by_id: HashSet<String>,
    /// For types that no other rule names: how the type's name begins, and how its `id` must.
    by_id_prefix: HashMap<String, String>,
    templates: HashMap<String, Vec<String>>,
}

/// The identifier is not masked, though none is made of a marked value.
pub(super) fn import_id(resource_type: &str, values: &Value) -> Result<String, Obstacle> {
    let rules = &*RULES;
    let id = values.unmarked().get("id").unmarked().text().unwrap_or_default();
    let fits = |(name, start): (&String, &String)| resource_type.starts_with(name) && id.starts_with(start);
    let by_id = ["{id}".to_owned()];
    let templates = match rules.templates.get(resource_type) {
        Some(templates) => &templates[..],
        None if rules.not_importable.contains(resource_type) => return Err(Obstacle::NotImportable),
        None if rules.secret.contains(resource_type) => return Err(Obstacle::SecretIdentifier),
        None if rules.by_id.contains(resource_type) || rules.by_id_prefix.iter().any(fits) => &by_id[..],
        None => return Err(Obstacle::UnknownRule),
    };
    let mut filled = templates.iter().map(|template| fill(template, values));
    filled.find(|filled| *filled != Err(Obstacle::Incomplete)).unwrap_or(Err(Obstacle::Incomplete))
}

fn fill(template: &str, values: &Value) -> Result<String, Obstacle> {
    let mut filled = String::new();
    for (position, part) in template.split(['{', '}']).enumerate() {
        filled += &if position % 2 == 0 { part.to_owned() } else { placeholder(part, values)? };
    }
    Ok(filled)
}

fn placeholder(written: &str, values: &Value) -> Result<String, Obstacle> {
    let text = if let Some((paths, separator)) = written.split_once('|') {
        let mut texts = Vec::new();
        for path in paths.split('+') {
            match attribute(values, path)? {
                Value::Bool(true) => texts.push(path),
                value => value.texts(&mut texts),
            }
        }
        texts.join(separator)
    } else if let Some(path) = written.strip_suffix(":last") {
        attribute(values, path)?.text().and_then(|text| text.rsplit('/').next()).unwrap_or_default().to_owned()
    } else {
        match attribute(values, written)? {
            Value::Bool(flag) => flag.to_string(),
            value => value.text().unwrap_or_default().to_owned(),
        }
    };
    if text.is_empty() { Err(Obstacle::Incomplete) } else { Ok(text) }
}

/// A path is dotted, and a nested block stands for its first element.
fn attribute<'v, 'a>(values: &'v Value<'a>, path: &str) -> Result<&'v Value<'a>, Obstacle> {
    let is_marked = |value: &Value| matches!(value, Value::Sensitive(_));
    let mut value = values;
    for name in path.split('.') {
        value = value.items().first().unwrap_or(value);
        if is_marked(value) {
            return Err(Obstacle::SecretIdentifier);
        }
        value = value.get(name);
    }
    if is_marked(value) || value.has_secret_text() { Err(Obstacle::SecretIdentifier) } else { Ok(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_has_one_rule_and_each_template_is_well_formed() {
        let Rules { not_importable, secret, by_id, templates, .. } = &*RULES;
        let names: Vec<_> = not_importable.iter().chain(secret).chain(by_id).chain(templates.keys()).collect();
        assert_eq!(names.len(), names.iter().collect::<HashSet<_>>().len());
        for template in templates.values().flatten() {
            let braces: String = template.chars().filter(|character| "{}".contains(*character)).collect();
            assert!(!braces.is_empty() && braces.replace("{}", "").is_empty(), "{template}");
        }
    }
}
