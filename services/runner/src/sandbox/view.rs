//! Which of the host's files a job sees. It does no I/O.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// Each path is free of links, and decides for all below it that no longer path does. The rest is hidden.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct View(BTreeMap<PathBuf, Access>);

/// All that one job sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sight {
    pub view: View,
    /// Other names of paths in the view, and what they stand for.
    pub links: BTreeMap<PathBuf, PathBuf>,
    pub slot: PathBuf,
    /// Where the job sees its slot.
    pub slot_seen_at: PathBuf,
    /// What the runner shares among jobs, and none can change.
    pub shared: Vec<PathBuf>,
}

impl Sight {
    /// Whether what the job writes here is still there when it has ended.
    pub fn outlasts_the_job(&self, path: &Path) -> bool {
        self.view.access(path) == Access::Write
    }

    /// The job's name for a path of the host.
    pub fn seen(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.slot).map_or(path.to_owned(), |rest| self.slot_seen_at.join(rest))
    }
}

impl View {
    pub fn set(&mut self, path: PathBuf, access: Access) {
        self.0.insert(path, access);
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.0.get(above).copied()).unwrap_or(Access::Hidden)
    }
}

#[cfg(any(target_os = "linux", test))]
impl View {
    /// The paths at which the access changes, each after those above it.
    pub fn changes(&self) -> impl Iterator<Item = (&Path, Access)> {
        let entries = self.0.iter().map(|(path, access)| (path.as_path(), *access));
        entries.filter(|(path, access)| path.parent().is_some_and(|parent| self.access(parent) != *access))
    }

    /// What to mount, in order. A mount point cannot be renamed, so each writable directory above a guarded path
    /// becomes one: otherwise a job could move the path to where the next job finds it unguarded.
    pub fn mounts(&self) -> BTreeMap<&Path, Access> {
        let mut mounts: BTreeMap<_, _> = self.changes().collect();
        for (path, _) in self.changes() {
            let writable = path.ancestors().skip(1).take_while(|above| self.access(above) == Access::Write);
            mounts.extend(writable.map(|above| (above, Access::Write)));
        }
        mounts
    }

    /// Whether `access` holds for this path and for everything below it.
    pub fn holds_throughout(&self, path: &Path, access: Access) -> bool {
        let mut below = self.0.range(path.to_owned()..).take_while(|(other, _)| other.starts_with(path));
        self.access(path) >= access && below.all(|(_, other)| *other >= access)
    }
}

#[cfg(test)]
mod tests {
    use super::Access::{Hidden, Read, Write};
    use super::*;

    fn view() -> View {
        let paths =
            [("/tmp", Write), ("/tmp/a/data", Hidden), ("/tmp/a/data/cache", Read), ("/tmp/a/data/key", Hidden)];
        View(paths.into_iter().chain([("/usr", Read), ("/usr/bin", Read)]).map(|(at, it)| (at.into(), it)).collect())
    }

    #[test]
    fn p9_the_longest_path_decides() {
        let access = |path: &str| view().access(Path::new(path));
        let found = ["/tmp/a/database", "/tmp/a/data/x", "/tmp/a/data/cache/x", "/home"].map(access);
        assert_eq!(found, [Write, Hidden, Read, Hidden]);
        let holds = |path: &str| view().holds_throughout(Path::new(path), Read);
        assert_eq!(["/tmp", "/tmp/a", "/tmp/a-b", "/tmp/a/data/cache"].map(holds), [false, false, true, true]);
    }

    #[test]
    fn p9_nothing_above_a_hidden_path_can_be_renamed() {
        let view = view();
        let mounts: Vec<_> = view.mounts().into_iter().map(|(path, it)| (path.to_str().unwrap(), it)).collect();
        let below_tmp = [("/tmp", Write), ("/tmp/a", Write), ("/tmp/a/data", Hidden), ("/tmp/a/data/cache", Read)];
        assert_eq!(mounts, [&below_tmp[..], &[("/usr", Read)]].concat());
    }
}
