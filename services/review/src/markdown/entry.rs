//! One line, override or finding as Markdown.

use super::inert::{code, fenced, prose};
use crate::outline::{self, Change, Entry, Listing, Remark, count, shorten, spelled_out};
use crate::{Finding, Line, Mark};

const MAX_ATTRIBUTES: usize = 30;
const MAX_DIFF_LINES: usize = 40;
const MAX_ROW_CHARS: usize = 200;

pub fn title(entry: Entry) -> String {
    let stake = matches!(entry, Entry::Line(line) if line.puts_data_at_stake()).then_some(", stateful");
    let place = entry.place().map(|place| format!(" in {}", code(&place))).unwrap_or_default();
    format!("**{}**{}{place}{}{}\n\n", entry.kind(), address(entry), prose(&entry.asides()), stake.unwrap_or_default())
}

/// A routine line, as an item of a list.
pub fn row(entry: Entry) -> String {
    let brief = if let Entry::Line(line) = entry { outline::in_brief(line) } else { String::new() };
    let brief = if brief.is_empty() { brief } else { format!(": {}", code(&brief)) };
    format!("- {}{}{}{brief}\n", entry.kind(), address(entry), prose(&entry.asides()))
}

/// What stands under the title.
pub fn details(entry: Entry) -> String {
    let remark = |Remark { warning, text }| match warning {
        "" => format!("- {}\n", prose(&text)),
        _ if text.is_empty() => format!("- **{warning}**\n"),
        _ => format!("- **{warning}** {}\n", prose(&text)),
    };
    let remarks: String = entry.remarks().into_iter().map(remark).collect();
    let block = match entry {
        Entry::Line(line) => fenced("diff", attributes(line)),
        Entry::Finding(Finding { hcl: Some(hcl), .. }) => fenced("hcl", hcl.lines().map(str::to_owned).collect()),
        _ => String::new(),
    };
    if remarks.is_empty() { block } else { format!("{remarks}\n{block}") }
}

fn address(entry: Entry) -> String {
    entry.address().map(|address| format!(" {}", code(address))).unwrap_or_default()
}

/// The first character of a row picks its colour.
fn attributes(line: &Line) -> Vec<String> {
    let listing = Listing::telling(line, MAX_ATTRIBUTES);
    let rest = listing.rest().map(|rest| format!("# {rest}"));
    listing.changes.iter().flat_map(attribute).chain(rest).collect()
}

fn attribute(change: &Change) -> Vec<String> {
    let cut = |text: &str| shorten(&spelled_out(text), MAX_ROW_CHARS);
    let notes = [change.forces_replacement.then_some("forces replacement"), change.outside.as_deref()];
    let notes = notes.into_iter().chain([change.follows.as_deref()]).flatten();
    let notes: String = notes.map(|note| format!("  # {}", cut(note))).collect();
    let mark = if change.forces_replacement || change.outside.is_some() { '!' } else { ' ' };
    let mut rows = vec![format!("{mark} {}{notes}", cut(&change.text))];
    rows.extend(change.diff.iter().take(MAX_DIFF_LINES).map(|row| {
        let mark = match row.mark {
            Mark::Same => ' ',
            Mark::Removed => '-',
            Mark::Added => '+',
            Mark::Skipped => '#',
        };
        format!("{mark}   {}", cut(&row.text))
    }));
    if change.diff.len() > MAX_DIFF_LINES {
        rows.push(format!("#   and {} of this diff", count(change.diff.len() - MAX_DIFF_LINES, "more line")));
    }
    rows
}
