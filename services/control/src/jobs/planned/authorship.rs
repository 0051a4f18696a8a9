//! Finds the commit that made an edit.

use std::collections::{BTreeSet, HashMap};

use interlock_connectors::git::Mirror;
use interlock_protocol::api::Commit;
use interlock_review::{Authorship, Probe, ProbedFile};

use crate::Result;

/// An edit that lies further back, or behind more text than this, goes without its commit.
const MAX_COMMITS: usize = 200;
const MAX_BYTES_READ: usize = 32 << 20;

pub(super) struct Authors<'a> {
    mirror: &'a Mirror,
    /// Newest first.
    commits: &'a [Commit],
    /// By path: for each commit, the file's version there and then in each parent.
    versions: HashMap<String, Vec<Vec<Option<String>>>>,
    /// By path and version.
    files: HashMap<(String, String), Option<ProbedFile>>,
    bytes_left: usize,
}

impl<'a> Authors<'a> {
    pub fn among(mirror: &'a Mirror, commits: &'a [Commit]) -> Authors<'a> {
        let commits = &commits[..commits.len().min(MAX_COMMITS)];
        Authors { mirror, commits, versions: HashMap::new(), files: HashMap::new(), bytes_left: MAX_BYTES_READ }
    }

    /// The newest commit in which the probes find something else than in each of its parents. So a merge counts only
    /// for what it changed itself, and neither does moving a block to another of the probed files.
    pub fn of(&mut self, probes: &BTreeSet<Probe>) -> Result<Option<Authorship>> {
        let ids: Vec<&str> = self.commits.iter().map(|commit| commit.id.as_str()).collect();
        for probe in probes {
            if !self.versions.contains_key(&probe.file) {
                self.versions.insert(probe.file.clone(), self.mirror.file_versions(&ids, &probe.file)?);
            }
        }
        for (position, commit) in self.commits.iter().enumerate() {
            let versions: Vec<_> = probes.iter().map(|probe| self.versions[&probe.file][position].clone()).collect();
            let parents = 1..versions.first().map_or(0, Vec::len);
            if parents.clone().any(|parent| versions.iter().all(|sides| sides[parent] == sides[0])) {
                continue;
            }
            let found = (0..parents.end).map(|side| self.find(probes, versions.iter().map(|sides| &sides[side])));
            let Some(found) = found.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
            if found.split_first().is_some_and(|(own, parents)| !parents.contains(own)) {
                let Commit { id, author, subject, .. } = commit.clone();
                return Ok(Some(Authorship { id, author, subject }));
            }
        }
        Ok(None)
    }

    /// None once too much has been read.
    fn find<'v>(
        &mut self,
        probes: &BTreeSet<Probe>,
        versions: impl Iterator<Item = &'v Option<String>>,
    ) -> Result<Option<Vec<u64>>> {
        let mut found = Vec::new();
        for (probe, version) in probes.iter().zip(versions) {
            let Some(version) = version else { continue };
            let key = (probe.file.clone(), version.clone());
            if !self.files.contains_key(&key) {
                let content = self.mirror.file_content(version, self.bytes_left)?;
                self.bytes_left -= content.as_ref().map_or(0, Vec::len);
                self.files.insert(key.clone(), content.map(|content| ProbedFile::read(&probe.file, &content)));
            }
            let Some(file) = &self.files[&key] else { return Ok(None) };
            found.extend(probe.find(file));
        }
        found.sort_unstable();
        Ok(Some(found))
    }
}
