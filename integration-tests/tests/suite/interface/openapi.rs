//! Reading the OpenAPI description. The routes of runners are left out: their protocol has versions of its own.

use std::collections::{BTreeMap, BTreeSet};

use interlock_integration_tests::Json;
use serde_json::{Value, json};

use super::facts::{Facts, OPTIONAL, REQUIRED};

pub struct Api(pub Value);

pub struct Operation<'a> {
    pub method: String,
    pub path: &'a str,
    pub details: &'a Value,
}

pub struct Field<'a> {
    pub schema: &'a Value,
    pub is_required: bool,
}

impl<'a> Operation<'a> {
    pub fn query(&self) -> impl Iterator<Item = &'a Value> {
        items(&self.details["parameters"]).filter(|parameter| parameter["in"] == "query")
    }

    pub fn body(&self) -> Option<(&'a str, &'a Value)> {
        content(&self.details["requestBody"])
    }

    /// By status. Every failure is a `Problem`.
    pub fn replies(&self) -> impl Iterator<Item = (&'a str, (&'a str, &'a Value))> {
        let own = entries(&self.details["responses"]).filter(|(status, _)| *status != "default");
        own.filter_map(|(status, reply)| Some((status, content(reply)?)))
    }
}

impl Api {
    pub fn operations(&self) -> Vec<Operation<'_>> {
        let all = entries(&self.0["paths"]).flat_map(|(path, item)| {
            entries(item).map(move |(method, details)| Operation { method: method.to_uppercase(), path, details })
        });
        all.filter(|operation| operation.details["tags"][0] != "runner").collect()
    }

    pub fn schema(&self, name: &str) -> &Value {
        &self.0["components"]["schemas"][name]
    }

    /// The names of the schemas that callers send, and of those that they get.
    pub fn sent_and_received(&self) -> (BTreeSet<&str>, BTreeSet<&str>) {
        let (mut sent, mut received) = (BTreeSet::new(), BTreeSet::new());
        for Operation { details, .. } in self.operations() {
            self.reach(&details["parameters"], &mut sent);
            self.reach(&details["requestBody"], &mut sent);
            self.reach(&details["responses"], &mut received);
        }
        (sent, received)
    }

    fn reach<'a>(&'a self, value: &'a Value, found: &mut BTreeSet<&'a str>) {
        if let Some(name) = referred(value).filter(|name| found.insert(*name)) {
            self.reach(self.schema(name), found);
        }
        items(value).chain(entries(value).map(|(_, part)| part)).for_each(|part| self.reach(part, found));
    }

    /// An object's fields, with those of the objects that are flattened into it.
    pub fn fields<'a>(&'a self, schema: &'a Value) -> BTreeMap<&'a str, Field<'a>> {
        let own = entries(&schema["properties"]).map(|(name, field)| {
            (name, Field { schema: field, is_required: items(&schema["required"]).any(|required| required == name) })
        });
        let parts = items(&schema["allOf"]).map(|part| referred(part).map_or(part, |name| self.schema(name)));
        parts.flat_map(|part| self.fields(part)).chain(own).collect()
    }

    /// The forms that a value of `schema` can take, each with the word that tells it from the others.
    pub fn variants<'a>(&'a self, schema: &'a Value) -> Vec<(String, &'a Value)> {
        let label = |variant: &'a Value| {
            let fields = self.fields(variant);
            let tag = fields.values().find(|field| field.schema["enum"].as_array().is_some_and(|all| all.len() == 1));
            let word = tag.map_or(variant, |tag| tag.schema)["enum"][0].as_str().or(fields.keys().next().copied());
            word.map_or_else(|| kind(variant), str::to_owned)
        };
        let parts = items(&schema["allOf"]).map(|part| referred(part).map_or(part, |name| self.schema(name)));
        let forms = std::iter::once(schema).chain(parts).flat_map(|part| items(&part["oneOf"]));
        forms.filter(|variant| variant["type"] != "null").map(|variant| (label(variant), variant)).collect()
    }

    pub fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for operation in self.operations() {
            let id = operation.details["operationId"].text();
            facts.add(id, &format!("{} {}", operation.method, operation.path));
            for parameter in operation.query() {
                let name = format!("{id} ?{}", parameter["name"].text());
                facts.add_marked(&name, &kind(&parameter["schema"]), &[(REQUIRED, parameter["required"] == true)]);
                self.add_parts(&mut facts, &name, inner(&parameter["schema"]), (true, false));
            }
            if let Some(body) = operation.body() {
                // An empty body reads as `{}`.
                let fields = self.fields(referred(body.1).map_or(body.1, |name| self.schema(name)));
                let is_required = fields.is_empty() || fields.values().any(|field| field.is_required);
                facts.add_marked(format!("{id} takes"), &kind_of_body(body), &[(REQUIRED, is_required)]);
            }
            for (status, body) in operation.replies() {
                facts.add_marked(format!("{id} {status}"), &kind_of_body(body), &[(OPTIONAL, is_nullable(body.1))]);
            }
        }
        let (sent, received) = self.sent_and_received();
        for name in sent.union(&received) {
            self.add_parts(&mut facts, name, self.schema(name), (sent.contains(name), received.contains(name)));
        }
        facts
    }

    fn add_parts(&self, facts: &mut Facts, owner: &str, schema: &Value, ways @ (is_sent, is_received): (bool, bool)) {
        items(&schema["enum"]).for_each(|word| facts.add(format!("{owner} = {}", word.text()), ""));
        for (name, Field { schema, is_required }) in self.fields(schema) {
            let may_lack = !is_required || is_nullable(schema);
            let marks = [(REQUIRED, is_sent && is_required), (OPTIONAL, is_received && may_lack)];
            facts.add_marked(format!("{owner}.{name}"), &kind(schema), &marks);
            self.add_parts(facts, &format!("{owner}.{name}"), inner(schema), ways);
        }
        for (label, variant) in self.variants(schema) {
            facts.add(format!("{owner} = {label}"), "");
            if variant["enum"].is_null() {
                self.add_parts(facts, &format!("{owner}({label})"), variant, ways);
            } else {
                self.add_parts(facts, owner, variant, ways);
            }
        }
    }

    /// A made-up value with every field.
    pub fn sample(&self, schema: &Value, depth: usize) -> Value {
        let schema = present(schema);
        if let Some(name) = referred(schema) {
            return self.sample(self.schema(name), depth);
        }
        let variant = self.variants(schema).first().map(|(_, variant)| self.sample(variant, depth));
        let fields = self.fields(schema);
        if !fields.is_empty() {
            let mut object = variant.unwrap_or_else(|| json!({}));
            fields.into_iter().for_each(|(name, field)| object[name] = self.sample(field.schema, depth + 1));
            return object;
        }
        variant.unwrap_or_else(|| match kind(schema).as_str() {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            "date-time" => json!("2030-01-31T12:00:00Z"),
            "date" => json!("2030-01-31"),
            "integer" | "number" => json!(1),
            "boolean" => json!(true),
            "string" | "any" => json!("x"),
            // A type may hold a list of itself.
            list if list.starts_with('[') && depth > 8 => json!([]),
            list if list.starts_with('[') => json!([self.sample(&schema["items"], depth + 1)]),
            _ => json!({}),
        })
    }
}

/// Such as `string`, `Run`, `[Run]` for a list, or `{string}` for an object with any keys.
pub fn kind(schema: &Value) -> String {
    let schema = present(schema);
    let plain = schema["type"].as_str().or_else(|| items(&schema["type"]).map(Json::text).find(|kind| *kind != "null"));
    match referred(schema).or(plain) {
        Some("array") => format!("[{}]", kind(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => {
            format!("{{{}}}", kind(&schema["additionalProperties"]))
        }
        Some("string") if schema["format"].is_string() => schema["format"].text().to_owned(),
        Some(kind) => kind.to_owned(),
        None if schema["allOf"].is_array() => "object".to_owned(),
        None => "any".to_owned(),
    }
}

pub fn kind_of_body((media_type, schema): (&str, &Value)) -> String {
    if media_type == "application/json" { kind(schema) } else { media_type.to_owned() }
}

pub fn is_nullable(schema: &Value) -> bool {
    items(&schema["type"]).chain(items(&schema["oneOf"]).map(|form| &form["type"])).any(|kind| kind == "null")
}

/// The schema of a value that is not null.
pub fn present(schema: &Value) -> &Value {
    match items(&schema["oneOf"]).collect::<Vec<_>>()[..] {
        [null, other] | [other, null] if null["type"] == "null" => other,
        _ => schema,
    }
}

/// The schema of a value, or of each value in a list.
pub fn inner(schema: &Value) -> &Value {
    present(schema).get("items").map_or(present(schema), inner)
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn referred(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn content(body: &Value) -> Option<(&str, &Value)> {
    entries(&body["content"]).next().map(|(media_type, content)| (media_type, &content["schema"]))
}
