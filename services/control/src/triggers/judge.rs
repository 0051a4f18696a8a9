//! Whether the difference between two commits concerns a workspace. It never fails: what it cannot read concerns.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use interlock_config::inputs::{Changes, Directory, Inputs, Root, Use, Watch, is_configuration};
use interlock_connectors::git::{GitError, Objects};
use interlock_protocol::api::triggers::{Cause, Concern};
use interlock_rules::triggers::Matcher;

use super::{Trees, Watcher};

const MAX_FILE_BYTES: usize = 8 << 20;
const MAX_LISTED: usize = 100;

/// Keeps the commits and differences that it has read, for the next workspace.
pub(super) struct Judge<'a> {
    pub objects: &'a Objects<'a>,
    trees: &'a Trees,
    tops: HashMap<String, Result<Arc<Directory>, GitError>>,
    differences: HashMap<(String, String), Rc<Changes>>,
}

#[derive(Default)]
pub(super) struct Verdict {
    /// None if it does not concern the workspace.
    pub cause: Option<Cause>,
    /// What would have concerned it but for an ignore pattern.
    pub ignored: Vec<String>,
    /// What it watches of those. An open run holds them as they were, so it must not outlast their change.
    pub against_open_run: Option<Cause>,
}

impl From<Cause> for Verdict {
    fn from(cause: Cause) -> Verdict {
        Verdict { cause: Some(cause), ..Verdict::default() }
    }
}

impl<'a> Judge<'a> {
    pub fn new(objects: &'a Objects<'a>, trees: &'a Trees) -> Judge<'a> {
        Judge { objects, trees, tops: HashMap::new(), differences: HashMap::new() }
    }

    pub fn top(&mut self, commit: &str) -> Result<Arc<Directory>, GitError> {
        self.tops.entry(commit.to_owned()).or_insert_with(|| self.trees.top(self.objects, commit)).clone()
    }

    pub fn inputs(&mut self, root: Root, commit: &str) -> Result<Inputs, GitError> {
        let top = self.top(commit)?;
        Ok(Inputs::of(root, &top, &|file| self.objects.content(file, MAX_FILE_BYTES).ok().flatten()))
    }

    /// Call after submodules were fetched.
    pub fn read_again(&mut self, commit: &str) {
        self.tops.remove(commit);
    }

    pub fn verdict(&mut self, watcher: &Watcher, old: &str, new: &str) -> Verdict {
        self.compare(watcher, old, new).unwrap_or_else(|error| {
            let why = match error {
                GitError::UnknownCommit(commit) => {
                    format!("commit {commit:.8} is not known, so any file may have changed")
                }
                _ => "the commits cannot be compared, so any file may have changed".to_owned(),
            };
            Cause::regardless(Some(old), why).into()
        })
    }

    fn compare(&mut self, watcher: &Watcher, old: &str, new: &str) -> Result<Verdict, GitError> {
        let changes = self.changes(old, new)?;
        let mut sides = vec![self.inputs(watcher.root(), new)?];
        if !sides[0].doubts.is_empty() || !sides[0].touched_by(&changes).is_empty() {
            sides.push(self.inputs(watcher.root(), old)?);
        }
        let matcher = watcher.patterns.matcher();
        let always = watcher.patterns.always || matcher.is_err();
        Ok(weigh(&sides, &changes, &matcher.unwrap_or_default(), always, old))
    }

    fn changes(&mut self, old: &str, new: &str) -> Result<Rc<Changes>, GitError> {
        let (before, after) = (self.top(old)?, self.top(new)?);
        let known = self.differences.entry((old.to_owned(), new.to_owned()));
        Ok(known.or_insert_with(|| Rc::new(Changes::between(&before, &after))).clone())
    }
}

/// `sides` are the workspace's inputs after the change and before it.
fn weigh(sides: &[Inputs], changes: &Changes, matcher: &Matcher, always: bool, since: &str) -> Verdict {
    let mut used: BTreeMap<&str, (Use, Option<&Watch>)> = BTreeMap::new();
    for touch in sides.iter().flat_map(|inputs| inputs.touched_by(changes)) {
        if used.get(touch.path).is_none_or(|(earlier, _)| touch.used_as < *earlier) {
            used.insert(touch.path, (touch.used_as, Some(touch.watch)));
        }
    }
    if matcher.has_paths() {
        for path in changes.paths().filter(|path| matcher.watches(path)) {
            used.entry(path).or_insert((Use::Pattern, None));
        }
    }
    let (mut ignored, mut counted) = (Vec::new(), Vec::new());
    for (path, (used_as, watch)) in used {
        match used_as.can_be_ignored() && matcher.ignores(path) {
            true => ignored.push((used_as, path, watch)),
            false => counted.push((used_as, path, watch)),
        }
    }
    counted.sort_by_key(|(used_as, ..)| *used_as);

    let against_open_run = (!ignored.is_empty()).then(|| cause(since, &ignored, None));
    let mut ignored: Vec<&str> = ignored.into_iter().map(|(_, path, _)| path).collect();

    let mut regardless = always.then(|| "the workspace plans every commit".to_owned());
    let doubt = sides.iter().flat_map(|inputs| &inputs.doubts).min_by_key(|doubt| !doubt.hides_modules);
    if let Some(doubt) = doubt.filter(|_| counted.is_empty() && !always) {
        let counts = |path: &&str| !matcher.ignores(path) || (doubt.hides_modules && is_configuration(path));
        match changes.paths().find(counts) {
            Some(path) => regardless = Some(format!("{path} changed, which it may use, since {}", doubt.why)),
            None => ignored = changes.paths().collect(),
        }
    }
    Verdict {
        cause: (!counted.is_empty() || regardless.is_some()).then(|| cause(since, &counted, regardless)),
        ignored: ignored.into_iter().take(MAX_LISTED).map(str::to_owned).collect(),
        against_open_run,
    }
}

fn cause(since: &str, changed: &[(Use, &str, Option<&Watch>)], regardless: Option<String>) -> Cause {
    let files = changed.iter().take(MAX_LISTED).map(|(used_as, path, watch)| concern(path, *used_as, *watch));
    let more_files = changed.len().saturating_sub(MAX_LISTED);
    Cause { since: Some(since.to_owned()), files: files.collect(), more_files, regardless }
}

pub(super) fn concern(path: &str, used_as: Use, watch: Option<&Watch>) -> Concern {
    Concern {
        path: path.to_owned(),
        used_as,
        module: watch.map(|watch| watch.module.clone()).filter(|module| !module.is_empty()),
        named_in: watch.and_then(|watch| watch.named_at.clone()),
    }
}
