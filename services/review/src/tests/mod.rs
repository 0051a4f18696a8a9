//! Whole reviews, and what their tests share.

mod causes;
mod drift;
mod engines;
mod findings;
mod guards;
mod lifecycle;
mod lines;
mod masking;
mod memory;
mod moves;
mod plans;
mod properties;
mod real_plans;
pub(crate) mod sandbox;
mod scenarios;
mod values;

use std::collections::BTreeSet;

use interlock_config::{Configuration, Engine, Files};
use serde_json::{Value as Json, json};

use crate::{History, Inputs, Plan, Review, Reviewed};

/// Everything that a review takes besides the plan, owned.
#[derive(Default)]
pub(crate) struct Case {
    pub base: Option<Configuration>,
    pub config: Option<Configuration>,
    pub patterns: Vec<String>,
    pub exemptions: Vec<String>,
    pub guarded_earlier: BTreeSet<String>,
    pub secrets: Vec<String>,
    pub history: History,
}

impl Case {
    pub fn run(&self, plan: &[u8]) -> Reviewed {
        let inputs = Inputs {
            config: self.config.as_ref(),
            base: self.base.as_ref(),
            stateful_patterns: &self.patterns,

            exemptions: &self.exemptions,
            known_secrets: &self.secrets,
            history: History { guarded: self.guarded_earlier.clone(), ..self.history.clone() },
            ..Inputs::default()
        };
        crate::review(&Plan::parse(plan).unwrap(), &inputs)
    }

    pub fn review(&self, plan: &Json) -> Review {
        self.run(plan.to_string().as_bytes()).review
    }
}

fn review(plan: &Json) -> Review {
    Case::default().review(plan)
}

fn configuration(entries: &[(&str, &str)]) -> Option<Configuration> {
    let mut files = Files::default();
    entries.iter().for_each(|(path, text)| files.insert(path, text.as_bytes().to_vec()));
    Some(Configuration::read(&files, "", Engine::Tofu))
}

fn plan(changes: &[Json]) -> Json {
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": changes})
}

fn entry(address: &str, actions: &[&str], before: Json, after: Json) -> Json {
    let block = interlock_config::address::block_of(address);
    json!({
        "address": address, "mode": "managed", "type": block.rsplit('.').nth(1),
        "change": {
            "actions": actions, "before": before, "after": after, "before_sensitive": {}, "after_sensitive": {},
        },
    })
}

/// A plan that updates `a.b`, after a refresh that found `live` in the place of `state`.
fn update(state: Json, live: Json, planned: Json) -> Json {
    let drift = entry("a.b", &["update"], state, live.clone());
    with(plan(&[entry("a.b", &["update"], live, planned)]), "resource_drift", json!([drift]))
}

fn data(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
}

fn bare(address: &str, actions: &[&str]) -> Json {
    entry(address, actions, json!({}), json!({}))
}

/// Sets the member at a dotted path.
fn with(mut json: Json, path: &str, value: Json) -> Json {
    *path.split('.').fold(&mut json, |json, key| &mut json[key]) = value;
    json
}

/// Each attribute of a line as `path cause: state | live | planned`.
fn attributes(line: &crate::Line) -> Vec<String> {
    line.attributes
        .iter()
        .map(|a| format!("{} {}: {} | {} | {}", a.path, a.cause, a.state, a.live, a.planned))
        .collect()
}

/// Each override as `kind address file:line`.
fn overrides(review: &Review) -> Vec<String> {
    let place =
        |found: &crate::Override| format!("{}:{}", found.file.as_deref().unwrap_or(""), found.line.unwrap_or(0));
    review.overrides.iter().map(|found| format!("{} {} {}", found.kind, found.address, place(found))).collect()
}

fn finding_kinds(review: &Review) -> Vec<String> {
    review.findings.iter().map(|finding| finding.kind.to_string()).collect()
}

fn shown(review: &Review) -> String {
    serde_json::to_string(review).unwrap()
}
