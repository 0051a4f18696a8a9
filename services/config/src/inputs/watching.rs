//! Notes watched paths, with the links and submodules on the way to them and below them.

use std::collections::HashSet;

use super::tree::{Directory, Entry, Place, child};
use super::{Doubt, Inputs, Need, Reach, Use, WHOLE, Watch, use_in_module};

const MAX_DOUBTS: usize = 20;
const SUBMODULE_LISTING: &str = ".gitmodules";

/// Who uses a path, and how.
#[derive(Clone, Copy)]
pub(super) struct User<'a> {
    pub used_as: Use,
    pub module: &'a str,
    pub named_at: Option<(&'a str, u32)>,
}

pub(super) struct Watching<'t> {
    top: &'t Directory,
    inputs: Inputs,
    seen: HashSet<(String, Reach, Use)>,
    /// Links in watched directories that are yet to be followed, with the module that uses them.
    links: Vec<(String, Reach, Use, String)>,
}

impl<'t> Watching<'t> {
    pub fn new(top: &'t Directory) -> Watching<'t> {
        Watching { top, inputs: Inputs::default(), seen: HashSet::new(), links: Vec::new() }
    }

    /// Gives the path without links, and what is there. None if it is outside the repository.
    pub fn watch(&mut self, path: &str, reach: Reach, user: User) -> Option<(String, Place<'t>)> {
        let top = self.top;
        let (path, place) = top.resolve(path, |gateway, entry| self.pass(&gateway, entry, user))?;
        if self.note(&path, &reach, user, !matches!(place, Place::Nothing))
            && let Place::Directory(directory) = place
            && !(reach == Reach::Loose && directory.is_module)
        {
            self.look_below(&path, directory, &reach, user, reach == Reach::Module);
        }
        Some((path, place))
    }

    pub fn doubt(&mut self, why: String, hides_modules: bool) {
        let doubts = &mut self.inputs.doubts;
        let has_room = doubts.len() < MAX_DOUBTS || (hides_modules && !doubts.iter().any(|doubt| doubt.hides_modules));
        let doubt = Doubt { why, hides_modules };
        if has_room && !doubts.contains(&doubt) {
            doubts.push(doubt);
        }
    }

    pub fn finish(mut self) -> Inputs {
        while let Some((link, reach, used_as, module)) = self.links.pop() {
            self.watch(&link, reach, User { used_as, module: &module, named_at: None });
        }
        // The mend for a submodule that cannot be fetched is often in its address.
        if self.inputs.missing_submodules.values().any(|need| *need == Need::Certain) {
            self.watch(SUBMODULE_LISTING, WHOLE, User { used_as: Use::Submodule, module: "", named_at: None });
        }
        if !self.inputs.doubts.is_empty() {
            self.wish_for_submodules("", self.top);
        }
        self.inputs
    }

    /// Says whether the watch is new.
    fn note(&mut self, path: &str, reach: &Reach, user: User, exists: bool) -> bool {
        let is_new = self.seen.insert((path.to_owned(), reach.clone(), user.used_as));
        if is_new {
            self.inputs.watches.push(Watch {
                path: path.to_owned(),
                used_as: user.used_as,
                module: user.module.to_owned(),
                named_at: user.named_at.map(|(file, line)| format!("{file}:{line}")),
                exists,
                reach: reach.clone(),
            });
        }
        is_new
    }

    fn pass(&mut self, path: &str, gateway: &Entry, user: User) {
        if let Some(used_as) = gateway.gateway() {
            self.note(path, &WHOLE, User { used_as, ..user }, true);
        }
        self.note_if_missing(path, gateway, user.used_as != Use::OwnFile);
    }

    fn note_if_missing(&mut self, path: &str, entry: &Entry, is_needed: bool) {
        if let Entry::Submodule { content: None, .. } = entry {
            let need = self.inputs.missing_submodules.entry(path.to_owned()).or_insert(Need::Possible);
            if is_needed {
                *need = Need::Certain;
            }
        }
    }

    fn look_below(&mut self, path: &str, directory: &Directory, reach: &Reach, user: User, is_direct: bool) {
        let takes_all = matches!(reach, Reach::Ending(_));
        for (name, entry) in directory.entries.iter().filter(|_| directory.leads_elsewhere) {
            let path = child(path, name);
            self.note_if_missing(&path, entry, takes_all);
            if let Some(below) = entry.directory().filter(|below| takes_all || !below.is_module) {
                self.look_below(&path, below, reach, user, false);
            }
            let followed = match (entry, reach) {
                (Entry::Link(_), Reach::Ending(_)) => Some((WHOLE, user.used_as)),
                (Entry::Link(_), _) => use_in_module(name, is_direct).map(|used_as| match used_as {
                    Use::OwnFile => (Reach::Loose, used_as),
                    _ => (WHOLE, used_as),
                }),
                _ => None,
            };
            self.links.extend(followed.map(|(reach, used_as)| (path, reach, used_as, user.module.to_owned())));
        }
    }

    fn wish_for_submodules(&mut self, path: &str, directory: &Directory) {
        for (name, entry) in directory.entries.iter().filter(|_| !directory.is_whole()) {
            let path = child(path, name);
            self.note_if_missing(&path, entry, false);
            if let Some(below) = entry.directory() {
                self.wish_for_submodules(&path, below);
            }
        }
    }
}
