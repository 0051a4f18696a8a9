//! A review as Markdown, for a pull request or a job summary.
//!
//! A forge limits a comment's size, so the text is made of parts that can be left out, the least dangerous first.

mod entry;
mod inert;
pub mod pull;
#[cfg(test)]
mod tests;

use self::inert::{code, prose};
use crate::Review;
use crate::outline::{self, Entry, Group, count, shorten};

/// The size of a comment on GitHub, in characters.
pub const DEFAULT_LIMIT: usize = 65_536;
/// Holds the verdict, and the words that say what is left out.
pub const SMALLEST_LIMIT: usize = 4_000;
/// Kept free for headings, folds and the words that say what is left out.
const FRAME_CHARS: usize = 1_000;
const MAX_CAVEAT_CHARS: usize = 400;

/// At most `limit` characters, or [`SMALLEST_LIMIT`] if that is more. `caveats` say what the review could not check.
pub fn render(review: &Review, caveats: &[String], limit: usize) -> String {
    let mut room = Room(limit.max(SMALLEST_LIMIT) - FRAME_CHARS);
    let top = top(review, &mut room);
    let entries = outline::entries(review);
    let (grave, mild) = entries.split_at(entries.partition_point(|entry| entry.group() <= Group::NeedsSignature));
    let (notes, routine) = mild.split_at(mild.partition_point(|entry| entry.group() == Group::Notes));

    // Naming every danger matters more than explaining one.
    let caveat = |caveat: &String| format!("> {}\n\n", prose(&shorten(caveat, MAX_CAVEAT_CHARS)));
    let mut explained = room.take_all(grave.iter().map(|&entry| entry::title(entry)));
    let caveats = room.take_all(caveats.iter().map(caveat)).concat();
    let mut unexplained = room.explain(grave, &mut explained);
    let mut noted = room.take_all(notes.iter().map(|&entry| entry::title(entry)));
    unexplained += room.explain(notes, &mut noted);
    let unnamed = grave.len() - explained.len();
    let mut others = notes.len() - noted.len();

    let mut body = String::new();
    let mut heading = None;
    for (entry, text) in grave.iter().zip(&explained).chain(notes.iter().zip(&noted)) {
        if heading.replace(entry.group()) != Some(entry.group()) {
            body += &format!("#### {}\n\n", entry.group().heading());
        }
        body += text;
    }
    let mut fold = |heading: &str, rows: &mut dyn ExactSizeIterator<Item = String>| {
        let all = rows.len();
        let rows = room.take_all(rows);
        others += all - rows.len();
        if !rows.is_empty() {
            body += &format!("<details><summary>{heading} ({all})</summary>\n\n{}\n</details>\n\n", rows.concat());
        }
    };
    let row = |kind: &dyn std::fmt::Display, name: &str| format!("- {kind} {}\n", code(name));
    fold(Group::Routine.heading(), &mut routine.iter().map(|&entry| entry::row(entry)));
    fold(outline::OUTSIDE_HEADING, &mut review.drift.iter().map(|drift| row(&drift.kind, &drift.address)));
    let versions = review.versions.iter();
    let mut versions = versions.map(|it| format!("- {} from {} to {}\n", code(&it.of), code(&it.from), code(&it.to)));
    fold("Versions", &mut versions);
    fold("Outputs", &mut review.outputs.iter().map(|output| row(&output.action, &output.name)));

    let text = [top, left_out(unnamed, unexplained, others), caveats, body].concat();
    format!("{}\n", text.trim_end())
}

fn top(review: &Review, room: &mut Room) -> String {
    let title = format!("### Interlock: {}\n\n", outline::verdict(review.verdict).to_lowercase());
    let headline = room.take(format!("This plan {}\n\n", prose(&outline::headline(review)))).unwrap_or_default();
    format!("{title}{headline}{}\n\n", outline::totals(review))
}

fn left_out(unnamed: usize, unexplained: usize, others: usize) -> String {
    let parts = [
        (unnamed, format!("**{} blocking the plan or needing a signature**", count(unnamed, "item"))),
        (unexplained, format!("the details of {}", count(unexplained, "item"))),
        (others, format!("{} needing no signature", count(others, "item"))),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part).collect();
    if parts.is_empty() {
        return String::new();
    }
    format!("> **This is not the whole review.** Left out to fit: {}.\n\n", parts.join("; "))
}

/// How many characters are left.
struct Room(usize);

impl Room {
    fn take(&mut self, text: String) -> Option<String> {
        self.0 = self.0.checked_sub(text.chars().count())?;
        Some(text)
    }

    /// Takes texts until one does not fit. Nothing less dangerous may then use what is left.
    fn take_all(&mut self, texts: impl ExactSizeIterator<Item = String>) -> Vec<String> {
        let all = texts.len();
        let taken: Vec<String> = texts.map_while(|text| self.take(text)).collect();
        if taken.len() < all {
            self.0 = 0;
        }
        taken
    }

    /// Adds to each title its details where they fit, and counts those where they do not.
    fn explain(&mut self, entries: &[Entry], titles: &mut [String]) -> usize {
        let mut unexplained = 0;
        for (&entry, title) in entries.iter().zip(titles) {
            match self.take(entry::details(entry)) {
                Some(details) => *title += &details,
                None => unexplained += 1,
            }
        }
        unexplained
    }
}
