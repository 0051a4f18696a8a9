//! Stateful objects that nothing guards, and the lines that would.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Setting, address};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::entries::{Entry, Inventory};
use crate::catalogue::Known;
use crate::pattern::Patterns;
use crate::stateful::{WAS_STATEFUL, by_name};
use crate::value::Value;

/// A block with objects whose destruction would lose data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Unguarded {
    /// The block's, with its module path and no instance keys.
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    /// How many of its objects have no guard.
    pub objects: usize,
    pub stateful_because: String,
    /// Where the block is, or its `prevent_destroy` if it has one.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Where `lines` go.
    pub advice: String,
    pub lines: String,
}

/// The provider's own deletion protection.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Protection {
    On,
    /// With the path of its switch.
    Off(String),
    Absent,
}

/// What the configuration says of a block.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Site {
    file: String,
    line: u32,
    standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Guarded,
    Downloaded,
    /// `prevent_destroy` is false, or not a constant.
    NotTrue,
    HasLifecycle,
    Bare,
}

impl Protection {
    pub fn of(resource_type: &str, values: &Value) -> Protection {
        let switches = || Known::of(resource_type).protections();
        if switches().any(|(path, test)| test.holds(values, path) == Some(true)) {
            return Protection::On;
        }
        switches()
            .find(|(path, _)| values.at(path).is_some())
            .map_or(Protection::Absent, |(path, _)| Protection::Off(path.clone()))
    }
}

impl Site {
    pub fn of(config: &Configuration, block: &str) -> Option<Site> {
        let (resource, (module, name)) = (config.resource(block)?, address::split(block));
        let has_lifecycle = resource.create_before_destroy.is_some()
            || resource.ignore_changes.is_some()
            || !resource.triggers.is_empty()
            || config.conditions(module).and_then(|all| all.get(name)).is_some_and(|own| !own.is_empty());
        let standing = match &resource.prevent_destroy {
            Some(guard) if guard.setting == Setting::On => Standing::Guarded,
            _ if resource.location.is_downloaded() => Standing::Downloaded,
            Some(_) => Standing::NotTrue,
            None if has_lifecycle => Standing::HasLifecycle,
            None => Standing::Bare,
        };
        let location = resource.guard_location();
        Some(Site { file: location.file.clone(), line: location.line, standing })
    }
}

impl Inventory {
    /// `guarded_earlier` has the blocks that any plan has seen guarded.
    pub fn unguarded(&self, stateful_patterns: &[String], guarded_earlier: &BTreeSet<String>) -> Vec<Unguarded> {
        let patterns = Patterns::new(stateful_patterns);
        let mut blocks: BTreeMap<String, Unguarded> = BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| entry.deposed.is_none()) {
            let block = address::block_of(&entry.address).into_owned();
            let site = self.sites.get(&block);
            if matches!(entry.protection, Protection::On) || site.is_some_and(|site| site.standing == Standing::Guarded)
            {
                continue;
            }
            let because = by_name(&entry.resource_type, &[&entry.address, &block, &entry.resource_type], &patterns)
                .or_else(|| guarded_earlier.contains(&block).then(|| WAS_STATEFUL.to_owned()));
            if let Some(because) = because {
                blocks.entry(block.clone()).or_insert_with(|| describe(block, entry, site, because)).objects += 1;
            }
        }
        blocks.into_values().collect()
    }
}

fn describe(address: String, entry: &Entry, site: Option<&Site>, stateful_because: String) -> Unguarded {
    let (setting, lifecycle) = match site {
        Some(site) if site.file.ends_with(".json") => {
            (r#""prevent_destroy": true"#, r#""lifecycle": {"prevent_destroy": true}"#)
        }
        _ => ("prevent_destroy = true", "lifecycle {\n  prevent_destroy = true\n}"),
    };
    let (advice, lines) = match site.map(|site| site.standing) {
        None => (
            "Interlock has not read its block in an applied configuration. Add this to it, if it is to stay.",
            lifecycle,
        ),
        Some(Standing::Downloaded) => {
            ("Its module is downloaded. Add this to the block in the module's source.", lifecycle)
        }
        Some(Standing::NotTrue) => ("Its prevent_destroy is not plainly true. Replace it with this.", setting),
        Some(Standing::HasLifecycle) => ("Add this to its lifecycle block.", setting),
        Some(Standing::Bare | Standing::Guarded) => ("Add this to its block.", lifecycle),
    };
    let other_way = match &entry.protection {
        Protection::Off(path) => format!(" Its own switch, {path}, would guard it too."),
        Protection::On | Protection::Absent => String::new(),
    };
    Unguarded {
        address,
        resource_type: entry.resource_type.clone(),
        objects: 0,
        stateful_because,
        file: site.map(|site| site.file.clone()),
        line: site.map(|site| site.line),
        advice: format!("{advice}{other_way}"),
        lines: lines.to_owned(),
    }
}
