//! A review, for people: what blocks the plan, then what needs a signature, then the rest.

use interlock_review::outline::{self, Change, Entry, Group, Listing, Remark};
use interlock_review::{Action, DiffLine, Finding, Line, Mark, Review};

use crate::output::{Page, Text, Tone};

/// Past this many, each routine line gets one row, so that they cannot drown the dangerous ones.
const MAX_ROUTINE_EXPLAINED: usize = 5;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub review: &'a Review,
    /// Shows every value of every line.
    pub in_full: bool,
    /// Says where to find what is left out.
    pub where_in_full: &'a str,
    pub all_signed: bool,
    /// Adds what is known of the signatures of the item with this id.
    pub signatures: &'a dyn Fn(&mut Page, &str),
}

impl<'a> View<'a> {
    /// Made one entry at a time, since a plan can have tens of thousands.
    pub fn parts(self) -> impl Iterator<Item = Page> + 'a {
        let entries = outline::entries(self.review);
        let routine = entries.iter().filter(|entry| entry.group() == Group::Routine).count();
        let is_brief = routine > MAX_ROUTINE_EXPLAINED && !self.in_full;
        let mut group = None;
        let entries = entries.into_iter().map(move |entry| {
            let mut page = Page::default();
            if group.replace(entry.group()) != Some(entry.group()) {
                page.line("");
                page.line(self.heading(entry.group(), is_brief));
            }
            page.indented(|page| match entry {
                Entry::Line(line) if is_brief && entry.group() == Group::Routine => page.line(row(line)),
                _ => self.explain(page, entry),
            });
            page
        });
        let review = self.review;
        let drift = review.drift.iter().map(|drift| Text::from(format!("{}  {}", drift.kind, drift.address)));
        let versions = review.versions.iter().map(|it| Text::from(format!("{}: {} → {}", it.of, it.from, it.to)));
        let outputs = review.outputs.iter().map(|output| {
            let (tone, sign) = style(output.action);
            tone.of(format!("{sign} {} ", output.action)) + output.name.as_str()
        });
        (entries.chain(section(outline::OUTSIDE_HEADING, drift)))
            .chain(section("Versions", versions))
            .chain(section("Outputs", outputs))
    }

    fn heading(self, group: Group, is_brief: bool) -> Text {
        match group {
            Group::Blocks => Tone::Danger.of(group.heading()),
            Group::NeedsSignature if self.all_signed => Tone::Strong.of("Signed"),
            Group::Routine if is_brief => {
                Tone::Strong.of(group.heading()) + Tone::Faint.of(format!(", in brief. {}", self.where_in_full))
            }
            _ => Tone::Strong.of(group.heading()),
        }
    }

    fn explain(self, page: &mut Page, entry: Entry) {
        page.line(title(entry) + entry.place().map(|place| Tone::Faint.of(format!("  {place}"))));
        page.indented(|page| {
            for Remark { warning, text } in entry.remarks() {
                match (warning, entry) {
                    // Only a finding has several lines of its own: the engine's error.
                    ("", Entry::Finding(_)) => page.paragraph(Tone::Plain, &text),
                    ("", _) => page.line(text),
                    _ => page.line(Tone::Danger.of(warning) + (!text.is_empty()).then(|| format!(" {text}"))),
                }
            }
            match entry {
                Entry::Line(line) => self.attributes(page, line),
                Entry::Finding(Finding { hcl: Some(hcl), .. }) => {
                    page.indented(|page| page.paragraph(Tone::Command, hcl))
                }
                _ => {}
            }
            (self.signatures)(page, entry.id());
        });
    }

    fn attributes(self, page: &mut Page, line: &Line) {
        let listing = if self.in_full { Listing::in_full(line) } else { Listing::telling(line, usize::MAX) };
        listing.changes.iter().for_each(|change| attribute(page, change));
        if let Some(rest) = listing.rest() {
            page.line(Tone::Faint.of(format!("{rest}. {}", self.where_in_full)));
        }
    }
}

fn title(entry: Entry) -> Text {
    let kind = match entry {
        Entry::Line(line) => {
            let (tone, sign) = style(line.action);
            tone.of(format!("{sign} {}", entry.kind()))
        }
        _ if entry.group() <= Group::NeedsSignature => Tone::Danger.of(entry.kind()),
        _ => entry.kind().into(),
    };
    kind + entry.address().map(|address| Tone::Strong.of(format!(" {address}"))) + entry.asides()
}

fn row(line: &Line) -> Text {
    let brief = outline::in_brief(line);
    title(Entry::Line(line)) + (!brief.is_empty()).then(|| format!("  {brief}"))
}

fn attribute(page: &mut Page, change: &Change) {
    let note = |tone: Tone, note: Option<&str>| note.map(|note| tone.of(format!("  {note}")));
    page.line(
        Text::from(change.text.as_str())
            + note(Tone::Danger, change.forces_replacement.then_some("forces replacement"))
            + note(Tone::Caution, change.outside.as_deref())
            + note(Tone::Faint, change.follows.as_deref()),
    );
    diff(page, change.diff);
}

pub fn diff(page: &mut Page, rows: &[DiffLine]) {
    for row in rows {
        // Each row has a mark, since CI systems take a line that begins with `::` for a command.
        let (tone, mark) = match row.mark {
            Mark::Same => (Tone::Plain, '|'),
            Mark::Removed => (Tone::Danger, '-'),
            Mark::Added => (Tone::Good, '+'),
            Mark::Skipped => (Tone::Faint, '…'),
        };
        page.line(tone.of(format!("  {mark} {}", row.text)));
    }
}

/// A heading over its rows, or nothing if there are none.
fn section(heading: &'static str, rows: impl Iterator<Item = Text>) -> impl Iterator<Item = Page> {
    rows.enumerate().map(move |(position, row)| {
        let mut page = Page::default();
        if position == 0 {
            page.line("");
            page.line(Tone::Strong.of(heading));
        }
        page.indented(|page| page.line(row));
        page
    })
}

fn style(action: Action) -> (Tone, char) {
    match action {
        Action::Create => (Tone::Good, '+'),
        Action::Update => (Tone::Caution, '~'),
        Action::Replace => (Tone::Danger, '±'),
        Action::Delete => (Tone::Danger, '-'),
        Action::Forget => (Tone::Danger, '.'),
        Action::Import => (Tone::Plain, '<'),
        Action::Move => (Tone::Plain, '>'),
        Action::Unknown => (Tone::Danger, '?'),
    }
}
