//! A commit's directories in memory. Two commits share what is equal in them, and with it what was read of its files.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::facts::{Facts, Syntax};
use super::{Use, is_configuration};
use crate::files::MAX_LINK_HOPS;

pub type ObjectId = [u8; 20];
/// Gives a file's bytes. None if they cannot be had, or are too many.
pub type Contents<'a> = &'a dyn Fn(&ObjectId) -> Option<Vec<u8>>;

pub struct Directory {
    pub(super) id: ObjectId,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) is_module: bool,
    /// A link or a submodule lies somewhere below.
    pub(super) leads_elsewhere: bool,
    size: usize,
    is_whole: bool,
}

#[derive(Clone)]
pub enum Entry {
    File(Arc<File>),
    Link(String),
    Directory(Arc<Directory>),
    /// Without content until its commit is fetched.
    Submodule {
        commit: ObjectId,
        content: Option<Arc<Directory>>,
    },
}

pub struct File {
    pub id: ObjectId,
    pub executable: bool,
    /// By [`Syntax`], since links can give one file several names.
    facts: [OnceLock<Box<Facts>>; 3],
}

/// Where a path leads.
#[derive(Clone, Copy)]
pub(super) enum Place<'t> {
    Directory(&'t Directory),
    File(&'t File),
    InMissingSubmodule,
    Nothing,
}

impl File {
    pub fn new(id: ObjectId, executable: bool) -> File {
        File { id, executable, facts: Default::default() }
    }

    pub(super) fn facts(&self, syntax: Syntax, contents: Contents) -> Option<&Facts> {
        let known = &self.facts[syntax as usize];
        if let Some(facts) = known.get() {
            return Some(facts);
        }
        let bytes = contents(&self.id)?;
        Some(known.get_or_init(|| Box::new(Facts::read(syntax, &bytes))))
    }
}

impl Entry {
    pub fn directory(&self) -> Option<&Arc<Directory>> {
        match self {
            Entry::Directory(directory) => Some(directory),
            Entry::Submodule { content, .. } => content.as_ref(),
            Entry::File(_) | Entry::Link(_) => None,
        }
    }

    /// For an entry through which a path goes on elsewhere.
    pub(super) fn gateway(&self) -> Option<Use> {
        match self {
            Entry::Link(_) => Some(Use::Link),
            Entry::Submodule { .. } => Some(Use::Submodule),
            Entry::File(_) | Entry::Directory(_) => None,
        }
    }
}

impl Directory {
    pub fn new(id: ObjectId, entries: BTreeMap<String, Entry>) -> Directory {
        let below = || entries.values().filter_map(Entry::directory);
        let is_missing = |entry: &Entry| matches!(entry, Entry::Submodule { content: None, .. });
        Directory {
            id,
            is_module: entries.iter().any(|(name, entry)| entry.directory().is_none() && is_configuration(name)),
            leads_elsewhere: entries.values().any(|entry| entry.gateway().is_some())
                || below().any(|directory| directory.leads_elsewhere),
            size: below().fold(entries.len(), |size, directory| size.saturating_add(directory.size)),
            is_whole: !entries.values().any(is_missing) && below().all(|directory| directory.is_whole),
            entries,
        }
    }

    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    /// The number of entries at every depth.
    pub fn size(&self) -> usize {
        self.size
    }

    /// No submodule in it is missing.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Walks `path` from here as the kernel would, and tells `passed` of each link and submodule on the way. Gives the
    /// path without links, or None if it leaves this directory or goes in circles.
    pub(super) fn resolve<'t>(
        &'t self,
        path: &str,
        mut passed: impl FnMut(String, &'t Entry),
    ) -> Option<(String, Place<'t>)> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let (mut names, mut places) = (Vec::new(), vec![Place::Directory(self)]);
        let mut hops = 0;
        while let Some(name) = ahead.pop() {
            match name {
                "" | "." => continue,
                ".." => {
                    names.pop()?;
                    places.pop();
                    continue;
                }
                _ => names.push(name),
            }
            let (entry, otherwise) = match *places.last()? {
                Place::Directory(directory) => (directory.get(name), Place::Nothing),
                Place::InMissingSubmodule => (None, Place::InMissingSubmodule),
                Place::File(_) | Place::Nothing => (None, Place::Nothing),
            };
            if let Some(gateway) = entry.filter(|entry| entry.gateway().is_some()) {
                passed(names.join("/"), gateway);
            }
            match entry {
                Some(Entry::Link(target)) if hops == MAX_LINK_HOPS || target.starts_with('/') => return None,
                Some(Entry::Link(target)) => {
                    hops += 1;
                    names.pop();
                    ahead.extend(target.rsplit('/'));
                }
                Some(Entry::File(file)) => places.push(Place::File(file)),
                Some(entry) => {
                    places.push(entry.directory().map_or(Place::InMissingSubmodule, |found| Place::Directory(found)))
                }
                None => places.push(otherwise),
            }
        }
        Some((names.join("/"), *places.last()?))
    }
}

pub(super) fn child(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}
