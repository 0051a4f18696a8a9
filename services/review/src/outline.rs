//! The order and the words in which a review is shown as text, in a terminal or as Markdown.

mod headline;
mod text;
mod values;

use interlock_config::address::block_of;

pub use self::headline::{headline, totals, verdict};
pub use self::text::{count, names, shorten, some_of, spelled_out, steers_a_display, words};
pub use self::values::{Change, Listing, in_brief};
use crate::{Action, Authorship, Cause, Edit, Finding, Line, Link, Override, Review};

pub const OUTSIDE_HEADING: &str = "Changed outside";

/// Anything that a review lists and that can need a signature.
#[derive(Debug, Clone, Copy)]
pub enum Entry<'a> {
    Line(&'a Line),
    Override(&'a Override),
    Finding(&'a Finding),
}

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Blocks,
    NeedsSignature,
    Notes,
    Routine,
}

/// Something to say about an entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    /// Opening words that must not be missed. Mostly empty.
    pub warning: &'static str,
    pub text: String,
}

/// Every entry, the most dangerous first.
pub fn entries(review: &Review) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = (review.lines.iter().map(Entry::Line))
        .chain(review.overrides.iter().map(Entry::Override))
        .chain(review.findings.iter().map(Entry::Finding))
        .collect();
    entries.sort_by_key(|entry| (entry.group(), entry.rank()));
    entries
}

impl Group {
    pub fn heading(self) -> &'static str {
        match self {
            Group::Blocks => "What blocks this plan",
            Group::NeedsSignature => "Needs a signature",
            Group::Notes => "Worth knowing",
            Group::Routine => "Changes that need no signature",
        }
    }
}

impl<'a> Entry<'a> {
    pub fn id(self) -> &'a str {
        match self {
            Entry::Line(line) => &line.id,
            Entry::Override(change) => &change.id,
            Entry::Finding(finding) => &finding.id,
        }
    }

    pub fn group(self) -> Group {
        match self {
            Entry::Finding(finding) if finding.blocks => Group::Blocks,
            Entry::Line(Line { needs_sign_off: true, .. })
            | Entry::Override(Override { needs_sign_off: true, .. })
            | Entry::Finding(Finding { needs_sign_off: true, .. }) => Group::NeedsSignature,
            Entry::Override(_) | Entry::Finding(_) => Group::Notes,
            Entry::Line(_) => Group::Routine,
        }
    }

    /// Its place in its group. A finding can explain hundreds of lines, so only lost data comes before it.
    fn rank(self) -> u8 {
        match self {
            Entry::Line(line) if line.puts_data_at_stake() && line.action != Action::Forget => 0,
            Entry::Finding(_) => 1,
            Entry::Line(line) if line.action.is_destructive() || line.action == Action::Unknown => 2,
            Entry::Override(_) => 3,
            Entry::Line(line) if line.action == Action::Update => 4,
            Entry::Line(_) => 5,
        }
    }

    /// The action or the kind, in words.
    pub fn kind(self) -> String {
        match self {
            Entry::Line(line) if line.action == Action::Unknown => "unknown action on".to_owned(),
            Entry::Line(line) => line.action.to_string(),
            Entry::Override(change) => words(change.kind),
            Entry::Finding(finding) => words(finding.kind),
        }
    }

    pub fn address(self) -> Option<&'a str> {
        match self {
            Entry::Line(line) => Some(&line.address),
            Entry::Override(change) => Some(&change.address),
            Entry::Finding(_) => None,
        }
    }

    /// What follows the address in the title, each part after a comma.
    pub fn asides(self) -> String {
        let Entry::Line(line) = self else { return String::new() };
        let asides = [
            line.deposed.as_ref().map(|key| format!("deposed object {key}")),
            line.previous_address.as_ref().map(|address| format!("moved from {address}")),
            (line.importing && line.action != Action::Import).then(|| "imported".to_owned()),
            line.create_first.then(|| "the new one is created first".to_owned()),
            line.causes.contains(&Cause::Tainted).then(|| "tainted".to_owned()),
            line.causes.contains(&Cause::Requested).then(|| "asked for with --replace".to_owned()),
            line.exempted_by.as_ref().map(|pattern| format!("exempt by the pattern {pattern}")),
        ];
        asides.into_iter().flatten().map(|aside| format!(", {aside}")).collect()
    }

    /// Such as `db.tf:14`.
    pub fn place(self) -> Option<String> {
        match self {
            Entry::Line(line) => place(line.file.as_deref(), line.line),
            Entry::Override(change) => place(change.file.as_deref(), change.line),
            Entry::Finding(_) => None,
        }
    }

    /// What is at stake, and then why.
    pub fn remarks(self) -> Vec<Remark> {
        match self {
            Entry::Line(line) => stakes(line).chain(reasons(line).map(plain)).collect(),
            Entry::Override(change) => {
                let commit = change.commit.as_ref().map(|commit| format!("Changed in {}.", authorship(commit)));
                [change.message.clone()].into_iter().chain(commit).map(plain).collect()
            }
            Entry::Finding(finding) => vec![plain(finding.message.clone())],
        }
    }
}

fn plain(text: String) -> Remark {
    Remark { warning: "", text }
}

fn stakes(line: &Line) -> impl Iterator<Item = Remark> {
    let data = line.puts_data_at_stake().then(|| line.stateful_because.clone().unwrap_or_default());
    let snapshot = line.snapshot.as_ref().map(|snapshot| Remark {
        warning: if snapshot.left { "" } else { "Check the backups." },
        text: snapshot.message.clone(),
    });
    let lost_guard = line.lost_guard.as_ref().map(|lost| {
        let place = place(lost.file.as_deref(), lost.line).map(|place| format!(" ({place})")).unwrap_or_default();
        let commit = lost.commit.as_ref().map(|commit| format!(", in {}", authorship(commit))).unwrap_or_default();
        let text = format!("Signed in run {}: {}{place}{commit}.", lost.run, words(lost.kind));
        Remark { warning: "It lost a guard earlier.", text }
    });
    [data.map(|text| Remark { warning: "Data is at stake.", text }), snapshot, lost_guard].into_iter().flatten()
}

fn reasons(line: &Line) -> impl Iterator<Item = String> {
    // `because` mostly names them already.
    let unsaid = |links: &[Link]| {
        let is_news = links.iter().any(|link| !line.because.contains(&link.address));
        is_news.then(|| names(links.iter().map(|link| link.address.as_str())))
    };
    let follows = unsaid(&line.follows).map(|names| format!("It follows from {names}."));
    let origins = unsaid(&line.origins).filter(|_| line.origins != line.follows);
    let edit = line.edit.as_ref().and_then(|edit| edited(edit, line));
    let because = Some(line.because.clone()).filter(|because| !because.is_empty());
    [because, follows, origins.map(|names| format!("The cascade began at {names}.")), edit].into_iter().flatten()
}

/// Leaves out what the line's title says already.
fn edited(edit: &Edit, line: &Line) -> Option<String> {
    let is_own_block = edit.declaration == block_of(&line.address);
    let is_in_title = is_own_block && line.file.as_ref() == Some(&edit.file) && line.line == Some(edit.line);
    let what = if is_own_block { "Edited".to_owned() } else { format!("Edited: {}", edit.declaration) };
    let commit = edit.commit.as_ref().map(|commit| format!(", in {}", authorship(commit))).unwrap_or_default();
    (!is_in_title || edit.commit.is_some()).then(|| format!("{what} at {}:{}{commit}.", edit.file, edit.line))
}

fn authorship(commit: &Authorship) -> String {
    format!("commit {:.8} by {}, \"{}\"", commit.id, commit.author, commit.subject)
}

fn place(file: Option<&str>, line: Option<u32>) -> Option<String> {
    file.map(|file| line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")))
}
