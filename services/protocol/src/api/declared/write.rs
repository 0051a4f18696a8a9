//! Writing the file, in the form in which a person would.

use serde_json::Value;

use super::{Declaration, Drift, FORMAT_VERSION, Settings};

const LINE_WIDTH: usize = 100;

impl Declaration {
    /// `heading` and each workspace's notes become comments.
    pub fn to_yaml(&self, heading: &[String]) -> String {
        let mut yaml = format!("{}version: {FORMAT_VERSION}\n", comments(heading, ""));
        if self.defaults != Settings::default() {
            yaml += &format!("\ndefaults:\n{}", keys(&self.defaults, "  "));
        }
        yaml += if self.workspaces.is_empty() { "\nworkspaces: []\n" } else { "\nworkspaces:" };
        for workspace in &self.workspaces {
            let (notes, name) = (comments(&workspace.notes, "  "), scalar(&workspace.name));
            yaml += &format!("\n{notes}  - name: {name}\n{}", keys(&workspace.settings, "    "));
        }
        yaml
    }

    /// Moves to the defaults what all of several workspaces say alike.
    pub fn gather_defaults(&mut self) {
        macro_rules! gather {
            ($($key:ident),*) => {$(
                if let [first, others @ ..] = self.workspaces.as_slice()
                    && !others.is_empty()
                    && first.settings.$key.is_some()
                    && others.iter().all(|other| other.settings.$key == first.settings.$key)
                {
                    self.defaults.$key = first.settings.$key.clone();
                    self.workspaces.iter_mut().for_each(|workspace| workspace.settings.$key = None);
                }
            )*};
        }
        // What opens a gate stays with each workspace, so that one added later does not ask for it unawares.
        gather! {
            repo, branch, engine, engine_version, state, labels, var_files, watch, ignore, always_plan, previews, drift,
            plan_ttl, stateful, signatures, forbid_exemptions, two_if_unattributed
        }
    }
}

fn keys(settings: &Settings, indent: &str) -> String {
    let mut yaml = String::new();
    macro_rules! write_keys {
        ($($key:ident),*) => {$(
            if let Some(value) = &settings.$key {
                yaml += &entry(stringify!($key), &serde_json::json!(value), indent);
            }
        )*};
    }
    write_keys! {
        repo, dir, branch, engine, engine_version, state, new, labels, var_files, after, watch, ignore, always_plan,
        previews, pool, apply_pool, auto_apply, self_sign_off, plan_ttl, stateful, exemptions, signatures,
        forbid_exemptions, two_if_unattributed
    }
    let drift = match &settings.drift {
        None => return yaml,
        Some(Drift::Off) => "false".to_owned(),
        Some(Drift::Scheduled { cron, time_zone: None }) => scalar(cron),
        Some(Drift::Scheduled { cron, time_zone: Some(zone) }) => {
            format!("{{cron: {}, time_zone: {}}}", scalar(cron), scalar(zone))
        }
    };
    format!("{yaml}{indent}drift: {drift}\n")
}

fn entry(key: &str, value: &Value, indent: &str) -> String {
    let Value::Array(items) = value else {
        return format!("{indent}{key}: {}\n", value.as_str().map_or_else(|| value.to_string(), scalar));
    };
    let items: Vec<String> = items.iter().filter_map(Value::as_str).map(scalar).collect();
    let one_line = format!("{indent}{key}: [{}]\n", items.join(", "));
    if one_line.len() <= LINE_WIDTH {
        return one_line;
    }
    items.iter().fold(format!("{indent}{key}:\n"), |yaml, item| format!("{yaml}{indent}  - {item}\n"))
}

/// Bare only where every reader of YAML takes it for that text.
fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !["true", "false", "yes", "no", "on", "off", "y", "n", "null"].contains(&&*text.to_ascii_lowercase());
    if is_word {
        return text.to_owned();
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn comments(notes: &[String], indent: &str) -> String {
    let line = |line: &str| format!("{indent}# {line}").trim_end().to_owned() + "\n";
    notes.iter().flat_map(|note| note.split(is_unprintable)).map(line).collect()
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || ['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'].contains(&c)
}
