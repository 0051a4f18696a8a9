//! One line of the engine's `-json` output.

use interlock_review::outcome::{ApplyEvent, Stage};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
pub struct Message {
    #[serde(rename = "@message")]
    pub text: String,
    #[serde(rename = "type", default)]
    pub kind: String,
    #[serde(default)]
    pub hook: Hook,
    pub diagnostic: Option<Diagnostic>,
    pub state: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Hook {
    pub resource: Resource,
    pub provisioner: String,
    pub output: String,
    action: String,
    pub id_value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub addr: String,
    /// The address within its module.
    resource: String,
}

/// Its snippet of source is left out, since a line of configuration or tfvars can hold a secret that nobody marked.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Diagnostic {
    severity: String,
    summary: String,
    detail: String,
    address: Option<String>,
    range: Option<Range>,
}

#[derive(Deserialize)]
struct Range {
    filename: String,
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u64,
}

impl Message {
    /// What the message says of a managed resource, if anything. It is not masked.
    pub fn apply_event(&self) -> Option<ApplyEvent> {
        let stage = match self.kind.as_str() {
            "apply_start" => Stage::Started,
            "apply_complete" => Stage::Completed,
            "apply_errored" => Stage::Errored,
            _ => return None,
        };
        let Hook { resource, action, id_value, .. } = &self.hook;
        let is_managed = !["data.", "ephemeral."].iter().any(|mode| resource.resource.starts_with(mode));
        let real_id = id_value.clone().filter(|id| !id.is_empty());
        is_managed.then(|| ApplyEvent { address: resource.addr.clone(), stage, action: action.clone(), real_id })
    }
}

impl Diagnostic {
    /// The provider was asked to change an object, and never answered.
    pub fn is_unanswered_change(&self) -> bool {
        // Which of the two a dead provider causes is a race inside the engine.
        let is_unanswered = matches!(self.summary.as_str(), "Plugin did not respond" | "Request cancelled");
        is_unanswered && self.detail.contains("ApplyResourceChange")
    }

    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    pub fn describe(&self) -> String {
        let heading = format!("{}: {}", if self.is_error() { "Error" } else { "Warning" }, self.summary);
        let address = self.address.as_ref().map(|address| format!("  with {address}"));
        let place = self.range.as_ref().map(|range| format!("  on {} line {}", range.filename, range.start.line));
        let detail = Some(self.detail.trim_end().to_owned()).filter(|detail| !detail.is_empty());
        [Some(heading), address, place, detail].into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn p7_either_wording_of_a_dead_provider_leaves_a_change_unanswered_and_a_read_does_not() {
        let is_unanswered = |summary: &str, call: &str| {
            let detail = format!("The plugin.(*GRPCProvider).{call} request got no reply.");
            let diagnostic = json!({"severity": "error", "summary": summary, "detail": detail});
            serde_json::from_value::<Diagnostic>(diagnostic).expect("a diagnostic").is_unanswered_change()
        };
        for summary in ["Plugin did not respond", "Request cancelled"] {
            assert!(is_unanswered(summary, "ApplyResourceChange") && !is_unanswered(summary, "ReadResource"));
        }
        assert!(!is_unanswered("Invalid value", "ApplyResourceChange"));
    }
}
