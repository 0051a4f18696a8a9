//! Reading the file's keys, with every mistake of form that it holds. Whether a value makes sense is for the server.

use std::collections::HashMap;
use std::str::FromStr;

use interlock_rules::declared::suggestion;

use super::tree::{self, Entry, Node, Value};
use super::{Declaration, DeclaredWorkspace, Drift, FORMAT_VERSION, MAX_FILE_BYTES, MAX_WORKSPACES, Mistake, Settings};

/// With mistakes, `declaration` holds what could be read.
#[derive(Debug, Default)]
pub struct Reading {
    pub declaration: Declaration,
    /// One for each of the declaration's workspaces.
    pub lines: Vec<Lines>,
    pub mistakes: Vec<Mistake>,
}

/// Where a workspace's keys stand, also those that it takes from the defaults.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    pub start: usize,
    keys: HashMap<&'static str, usize>,
}

impl Lines {
    /// The workspace's first line, for a key that is left out.
    pub fn of(&self, key: &str) -> usize {
        self.keys.get(key).copied().unwrap_or(self.start)
    }
}

pub fn read(text: &str) -> Reading {
    let mut reading = Reading::default();
    if let Err(mistake) = reading.file(text) {
        reading.mistakes.push(mistake);
    }
    Mistake::arrange(&mut reading.mistakes);
    reading
}

impl Reading {
    fn file(&mut self, text: &str) -> Result<(), Mistake> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Mistake::at(1, format!("The file exceeds {} MiB. Split it up.", MAX_FILE_BYTES >> 20)));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let begin = format!("Begin with `version: {FORMAT_VERSION}`, and list the workspaces under `workspaces:`.");
        let root = tree::parse(&text, &mut self.mistakes)?;
        let root = root.ok_or_else(|| Mistake::at(1, format!("The file is empty. {begin}")))?;
        let Value::Map(top) = &*root.value else {
            return Err(Mistake::at(root.line, format!("The file has no keys. {begin}")));
        };
        let find = |key: &str| top.iter().find(|entry| entry.key == key);
        match find("version") {
            Some(entry) if number(entry) == Ok(FORMAT_VERSION) => {}
            Some(entry) => {
                let message = format!(
                    "This Interlock reads version {FORMAT_VERSION} of the format. Correct `version`, or upgrade Interlock. `interlock discover` converts an atlantis.yaml."
                );
                return Err(Mistake::at(entry.line, message));
            }
            None => self.mistakes.push(Mistake::at(root.line, format!("`version` is missing. {begin}"))),
        }
        let known = ["version", "defaults", "workspaces"];
        let unknown = top.iter().filter(|entry| !known.contains(&&*entry.key) && !entry.key.starts_with("x-"));
        self.mistakes.extend(unknown.map(|entry| unknown_key(entry, &known)));

        let (mut inherited, mut weight_of_defaults) = (Lines::default(), 0);
        if let Some(defaults) = find("defaults") {
            let entries = self.keys(&defaults.node, "`defaults` takes keys and values, such as `repo: infra`.");
            self.declaration.defaults = self.settings(entries.iter(), &mut inherited);
            weight_of_defaults = defaults.node.weight;
        }
        let listed =
            find("workspaces").ok_or_else(|| Mistake::at(root.line, format!("`workspaces` is missing. {begin}")))?;
        let nodes = match &*listed.node.value {
            Value::List(nodes) => nodes.as_slice(),
            Value::Nothing => &[],
            _ => return Err(Mistake::at(listed.line, "`workspaces` takes a list. Begin each entry with `- name:`.")),
        };
        if let Some(surplus) = nodes.get(MAX_WORKSPACES) {
            let message = format!("A file holds at most {MAX_WORKSPACES} workspaces. Split it up.");
            return Err(Mistake::at(surplus.line, message));
        }
        if root.weight + weight_of_defaults.saturating_mul(nodes.len()) > tree::MAX_WEIGHT {
            return Err(tree::too_heavy(listed.line));
        }
        let mut named = HashMap::new();
        for node in nodes {
            self.workspace(node, Lines { start: node.line, ..inherited.clone() }, &mut named);
        }
        Ok(())
    }

    fn workspace(&mut self, node: &Node, mut lines: Lines, named: &mut HashMap<String, usize>) {
        let entries = self.keys(node, "A workspace takes keys and values. Begin it with `- name:`.");
        let settings = self.settings(entries.iter().filter(|entry| entry.key != "name"), &mut lines);
        let Some(entry) = entries.iter().find(|entry| entry.key == "name") else {
            if !matches!(*node.value, Value::Text(_) | Value::List(_)) {
                self.mistakes.push(Mistake::at(node.line, "This workspace has no `name`. Give it one."));
            }
            return;
        };
        let Some(name) = self.noted(text(entry)) else { return };
        if let Some(first) = named.get(&name) {
            let message = format!("The workspace {name:?} is also on line {first}. Rename or remove one of them.");
            return self.mistakes.push(Mistake::at(entry.line.max(node.line), message));
        }
        if !lines.keys.contains_key("repo") {
            let message = format!("The workspace {name:?} has no `repo`. Name one here, or under `defaults`.");
            self.mistakes.push(Mistake::at(node.line, message));
        }
        named.insert(name.clone(), entry.line);
        lines.keys.insert("name", entry.line);
        self.lines.push(lines);
        self.declaration.workspaces.push(DeclaredWorkspace { name, settings, notes: Vec::new() });
    }

    fn settings<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>, lines: &mut Lines) -> Settings {
        let mut settings = Settings::default();
        macro_rules! read_keys {
            ($($key:ident: $read:expr,)*) => {
                for entry in entries {
                    match entry.key.as_str() {
                        $(stringify!($key) => {
                            settings.$key = self.noted($read(entry));
                            lines.keys.insert(stringify!($key), entry.line);
                        })*
                        _ => self.mistakes.push(unknown_key(entry, &[$(stringify!($key),)* "name"])),
                    }
                }
            };
        }
        read_keys! {
            repo: text, dir: text, branch: text, engine: engine, engine_version: text_or_nothing, state: state,
            new: switch, labels: list, var_files: list, after: list, watch: list, ignore: list,
            always_plan: switch, previews: switch, drift: drift, pool: text, apply_pool: text, auto_apply: switch,
            self_sign_off: switch, plan_ttl: text_or_nothing, stateful: list, exemptions: list, signatures: number,
            forbid_exemptions: switch, two_if_unattributed: switch,
        }
        settings
    }

    fn keys<'a>(&mut self, node: &'a Node, otherwise: &str) -> &'a [Entry] {
        match &*node.value {
            Value::Map(entries) => return entries,
            Value::Nothing => {}
            _ => self.mistakes.push(Mistake::at(node.line, otherwise)),
        }
        &[]
    }

    fn noted<T>(&mut self, read: Result<T, Mistake>) -> Option<T> {
        read.map_err(|mistake| self.mistakes.push(mistake)).ok()
    }
}

fn unknown_key(entry: &Entry, known: &[&str]) -> Mistake {
    let key = entry.key.as_str();
    let advice = match suggestion(key, known.iter().copied()) {
        _ if ["variables", "vars", "env", "secrets", "token", "password"].contains(&key) => {
            "The file holds no values and no secrets. Use `var_files`, or `interlock var set`.".to_owned()
        }
        Some(meant) if meant == key => "Each workspace has its own.".to_owned(),
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("The keys are: {}.", known.join(", ")),
    };
    Mistake::at(entry.line, format!("There is no key {key:?} here. {advice}"))
}

fn takes(entry: &Entry, what: &str) -> Mistake {
    let found = match &*entry.node.value {
        Value::Nothing => "but has no value".to_owned(),
        Value::Text(text) => format!("not {text:?}"),
        Value::List(_) => "not this list".to_owned(),
        Value::Map(_) => "not keys and values".to_owned(),
    };
    Mistake::at(entry.line, format!("`{}` takes {what}, {found}.", entry.key))
}

fn parsed<T: FromStr>(entry: &Entry, what: &str) -> Result<T, Mistake> {
    match &*entry.node.value {
        Value::Text(text) => text.trim().parse().map_err(|_| takes(entry, what)),
        _ => Err(takes(entry, what)),
    }
}

fn text(entry: &Entry) -> Result<String, Mistake> {
    parsed(entry, "one value")
}

fn text_or_nothing(entry: &Entry) -> Result<String, Mistake> {
    if matches!(*entry.node.value, Value::Nothing) { Ok(String::new()) } else { text(entry) }
}

fn number(entry: &Entry) -> Result<u32, Mistake> {
    parsed(entry, "a whole number")
}

fn engine(entry: &Entry) -> Result<crate::api::Engine, Mistake> {
    parsed(entry, "`tofu` or `terraform`")
}

fn state(entry: &Entry) -> Result<crate::api::StateMode, Mistake> {
    parsed(entry, "`managed` or `external`")
}

fn switch(entry: &Entry) -> Result<bool, Mistake> {
    match text(entry).unwrap_or_default().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(takes(entry, "`true` or `false`")),
    }
}

/// One value stands for a list of one.
fn list(entry: &Entry) -> Result<Vec<String>, Mistake> {
    let item = |node: &Node| match &*node.value {
        Value::Text(text) => Ok(text.trim().to_owned()),
        _ => Err(Mistake::at(node.line, format!("Each entry of `{}` is one value, such as `- a`.", entry.key))),
    };
    match &*entry.node.value {
        Value::Nothing => Ok(Vec::new()),
        Value::Text(_) => Ok(vec![item(&entry.node)?]),
        Value::List(nodes) => nodes.iter().map(item).collect(),
        Value::Map(_) => Err(takes(entry, "a list, such as `[a, b]`")),
    }
}

fn drift(entry: &Entry) -> Result<Drift, Mistake> {
    const FORMS: &str = "a cron expression, `{cron: …, time_zone: …}` or `false`";
    match (&*entry.node.value, switch(entry)) {
        (Value::Nothing, _) | (_, Ok(false)) => Ok(Drift::Off),
        (Value::Text(_), Err(_)) => Ok(Drift::Scheduled { cron: text(entry)?, time_zone: None }),
        (Value::Map(entries), _) => {
            let known = ["cron", "time_zone"];
            if let Some(other) = entries.iter().find(|entry| !known.contains(&&*entry.key)) {
                return Err(unknown_key(other, &known));
            }
            let find = |key: &str| entries.iter().find(|entry| entry.key == key).map(text).transpose();
            let cron = find("cron")?.ok_or_else(|| Mistake::at(entry.line, "`drift` has no `cron`. Give one."))?;
            Ok(Drift::Scheduled { cron, time_zone: find("time_zone")? })
        }
        _ => Err(takes(entry, FORMS)),
    }
}
