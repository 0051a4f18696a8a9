//! An in-memory tree of files and symbolic links.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::paths::{self, clean, file_name};

/// Where `init` lists the modules that it installed, relative to a root.
pub(crate) const MODULE_MANIFEST: &str = ".terraform/modules/modules.json";
/// Where `init` records the providers that it chose, relative to a root.
pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";
/// As many as Linux follows.
pub(crate) const MAX_LINK_HOPS: usize = 40;

/// Part of a repository. Paths are relative to its top, and separated by `/`.
///
/// Insert every file that [`Files::wants`] and every symbolic link, then the [`Files::missing_link_targets`].
#[derive(Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Files {
    entries: BTreeMap<String, Entry>,
}

#[derive(Clone, PartialEq, Eq)]
enum Entry {
    File(Vec<u8>),
    Link(String),
}

impl Files {
    pub const FORMAT_VERSION: u32 = 1;

    pub fn insert(&mut self, path: &str, bytes: Vec<u8>) {
        self.entries.insert(clean(path), Entry::File(bytes));
    }

    /// `target` is what the link holds: a path relative to the link's directory.
    pub fn insert_link(&mut self, path: &str, target: &str) {
        self.entries.insert(clean(path), Entry::Link(target.to_owned()));
    }

    /// Whether the file at this path can be part of a configuration, for either engine.
    pub fn wants(path: &str) -> bool {
        let is_manifest = path.strip_suffix(MODULE_MANIFEST).is_some_and(|root| root.is_empty() || root.ends_with('/'));
        is_manifest
            || file_name(path) == LOCK_FILE
            || is_loaded_tfvars(path)
            || crate::versions::is_version_file(file_name(path))
            || Engine::ALL.iter().any(|engine| engine.reads(file_name(path)))
    }

    /// The paths that links with a configuration file's name lead to, where nothing is inserted yet.
    pub fn missing_link_targets(&self) -> Vec<String> {
        let links = self.entries.iter().filter(|(path, entry)| matches!(entry, Entry::Link(_)) && Files::wants(path));
        let targets: BTreeSet<_> = links.filter_map(|(path, _)| self.resolve(path, &mut BTreeSet::new())).collect();
        targets.into_iter().filter(|path| !self.has(path)).collect()
    }

    /// The file at `path`. Every entry that it takes to get there is added to `used`.
    pub(crate) fn read(&self, path: &str, used: &mut BTreeSet<String>) -> Option<&[u8]> {
        let path = self.resolve(path, used)?;
        let Entry::File(bytes) = self.entries.get(&path)? else { return None };
        used.insert(path);
        Some(bytes)
    }

    /// The same path without links. None when a link is absolute or goes in circles.
    pub(crate) fn resolve(&self, path: &str, used: &mut BTreeSet<String>) -> Option<String> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let mut walked = Vec::new();
        let mut hops = 0;
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." if walked.last().is_some_and(|last| *last != "..") => _ = walked.pop(),
                name => walked.push(name),
            }
            if let Some((link, Entry::Link(target))) = self.entries.get_key_value(&walked.join("/")) {
                used.insert(link.clone());
                hops += 1;
                if hops > MAX_LINK_HOPS || target.starts_with('/') {
                    return None;
                }
                walked.pop();
                ahead.extend(target.rsplit('/'));
            }
        }
        Some(walked.join("/"))
    }

    /// The names of the files and links in a resolved directory, in byte order.
    pub(crate) fn names_in(&self, directory: &str) -> impl Iterator<Item = &str> {
        self.below(directory).filter(|rest| !rest.contains('/'))
    }

    /// Whether there is a file, a link or a directory at a path whose parent is resolved.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path) || self.below(path).next().is_some()
    }

    /// Whether any file holds this text, which is much faster to learn than what the files say.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(word);
        self.entries.values().any(|entry| matches!(entry, Entry::File(bytes) if holds(bytes)))
    }

    pub(crate) fn subset(&self, paths: &BTreeSet<String>) -> Files {
        let kept = paths.iter().filter_map(|path| Some((path.clone(), self.entries.get(path)?.clone())));
        Files { entries: kept.collect() }
    }

    fn below(&self, directory: &str) -> impl Iterator<Item = &str> {
        let prefix = paths::prefix_of(directory);
        self.entries.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

/// Lists paths only, since configuration can hold credentials.
impl std::fmt::Debug for Files {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.entries.keys()).finish()
    }
}

/// Whether the engines load this file of variables unasked.
pub(crate) fn is_loaded_tfvars(path: &str) -> bool {
    let name = file_name(path);
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    format_version: u32,
    #[serde(default)]
    texts: BTreeMap<String, String>,
    /// Files that are not UTF-8, in Base64.
    #[serde(default)]
    binaries: BTreeMap<String, String>,
    #[serde(default)]
    links: BTreeMap<String, String>,
}

impl From<Files> for Stored {
    fn from(files: Files) -> Stored {
        let mut stored = Stored { format_version: Files::FORMAT_VERSION, ..Stored::default() };
        for (path, entry) in files.entries {
            match entry {
                Entry::Link(target) => stored.links.insert(path, target),
                Entry::File(bytes) => match String::from_utf8(bytes) {
                    Ok(text) => stored.texts.insert(path, text),
                    Err(error) => stored.binaries.insert(path, BASE64_STANDARD.encode(error.as_bytes())),
                },
            };
        }
        stored
    }
}

impl TryFrom<Stored> for Files {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Files, String> {
        if stored.format_version != Files::FORMAT_VERSION {
            let version = stored.format_version;
            return Err(format!("this configuration is stored in format {version}; upgrade Interlock to read it"));
        }
        let mut entries = BTreeMap::new();
        entries.extend(stored.texts.into_iter().map(|(path, text)| (path, Entry::File(text.into_bytes()))));
        entries.extend(stored.links.into_iter().map(|(path, target)| (path, Entry::Link(target))));
        for (path, encoded) in stored.binaries {
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| format!("the stored copy of {path} is damaged"))?;
            entries.insert(path, Entry::File(bytes));
        }
        Ok(Files { entries })
    }
}
