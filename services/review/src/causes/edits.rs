//! The edits of one review, waiting for a server to name their commits.

use std::collections::{BTreeMap, BTreeSet};

use super::{Probe, Site};
use crate::{Authorship, Review};

/// For each edit, the lines and overrides that go back to it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Edits(BTreeMap<BTreeSet<Probe>, Vec<Credited>>);

/// Holds a position in the review.
#[derive(Debug, Clone, Copy)]
enum Credited {
    Line(usize),
    Override(usize),
}

impl Edits {
    pub fn new(of_lines: Vec<(usize, Site)>, of_overrides: Vec<Option<Site>>) -> Edits {
        let lines = of_lines.into_iter().map(|(at, site)| (Credited::Line(at), site));
        let overrides =
            of_overrides.into_iter().enumerate().filter_map(|(at, site)| Some((Credited::Override(at), site?)));
        let mut edits = Edits::default();
        lines.chain(overrides).for_each(|(item, site)| edits.0.entry(site.probes).or_default().push(item));
        edits
    }

    pub fn credit<E>(
        self,
        review: &mut Review,
        mut find: impl FnMut(&BTreeSet<Probe>) -> Result<Option<Authorship>, E>,
    ) -> Result<(), E> {
        for (probes, credited) in self.0 {
            let commit = find(&probes)?;
            for item in credited {
                match item {
                    Credited::Override(at) => review.overrides[at].commit = commit.clone(),
                    Credited::Line(at) => {
                        review.lines[at].edit.iter_mut().for_each(|edit| edit.commit = commit.clone().map(Box::new))
                    }
                }
            }
        }
        Ok(())
    }
}
