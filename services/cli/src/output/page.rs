//! Lays out what a command shows to a person.

use super::format::shell;
use super::{Text, Tone};

const INDENT: &str = "  ";
const COLUMN_GAP: usize = 2;

#[derive(Debug, Default)]
pub struct Page {
    lines: Vec<Text>,
    notices: Vec<Text>,
    depth: usize,
}

impl Page {
    pub fn saying(text: impl Into<Text>) -> Page {
        let mut page = Page::default();
        page.line(text);
        page
    }

    /// A table, or the words for having nothing to list.
    pub fn list<const N: usize>(
        headings: [&str; N],
        rows: impl IntoIterator<Item = [Text; N]>,
        when_empty: &str,
    ) -> Page {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return Page::saying(when_empty);
        }
        let mut page = Page::default();
        page.columns(std::iter::once(headings.map(|heading| Tone::Faint.of(heading))).chain(rows));
        page
    }

    pub fn line(&mut self, text: impl Into<Text>) {
        let text = text.into();
        self.lines.push(if text.is_empty() { text } else { Text::from(INDENT.repeat(self.depth)) + text });
    }

    pub fn append(&mut self, part: Page) {
        part.lines.into_iter().for_each(|line| self.line(line));
        self.notices.extend(part.notices);
    }

    /// A message that may have several lines.
    pub fn paragraph(&mut self, tone: Tone, message: &str) {
        message.lines().for_each(|line| self.line(tone.of(line.replace('\t', "    "))));
    }

    /// An empty line, but never two, and none at the top.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(Text::default());
        }
    }

    pub fn indented(&mut self, fill: impl FnOnce(&mut Page)) {
        self.depth += 1;
        fill(self);
        self.depth -= 1;
    }

    /// A heading over what `fill` adds. If that is nothing, the heading is left out too.
    pub fn section(&mut self, heading: Text, fill: impl FnOnce(&mut Page)) {
        let before = self.lines.len();
        self.gap();
        self.line(heading);
        let with_heading = self.lines.len();
        self.indented(fill);
        if self.lines.len() == with_heading {
            self.lines.truncate(before);
        }
    }

    /// Labelled values. Empty ones are left out.
    pub fn fields<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, Text)>) {
        let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
        self.indented(|page| page.columns(filled.map(|(label, value)| [Tone::Faint.of(label), value])));
    }

    /// Aligned rows. A column that is empty throughout takes no room.
    pub fn columns<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Text; N]>) {
        let rows: Vec<[Text; N]> = rows.into_iter().collect();
        let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
        for row in rows {
            let (mut line, mut column_start) = (Text::default(), 0);
            for (cell, width) in row.into_iter().zip(widths).filter(|(_, width)| *width > 0) {
                if !cell.is_empty() {
                    let padding = " ".repeat(column_start - line.width());
                    line = line + padding + cell;
                }
                column_start += width + COLUMN_GAP;
            }
            self.line(line);
        }
    }

    /// What to do next, and the `interlock` command that does it.
    pub fn step(&mut self, purpose: impl Into<Text>, arguments: &[&str]) {
        self.gap();
        self.line(purpose);
        self.indented(|page| page.line(Tone::Command.of(format!("interlock {}", shell(arguments)))));
    }

    /// Something that goes to standard error, even with `--json`.
    pub fn notice(&mut self, text: impl Into<Text>) {
        self.notices.push(text.into());
    }

    pub fn notices(&self) -> &[Text] {
        &self.notices
    }

    pub fn has_several_lines(&self) -> bool {
        self.lines.len() > 1
    }

    pub fn render(&self, colour: bool) -> String {
        self.lines.iter().map(|line| line.render(colour) + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_what_a_terminal_shows() {
        let rows = [["日本", "", "x"], ["a\tb", "y", ""]].map(|row| row.map(|cell| Tone::Good.of(cell)));
        assert_eq!(Page::list(["N", "B", "C"], rows, "").render(false), "N     B  C\n日本     x\na\\tb  y\n");
    }

    #[test]
    fn an_empty_list_says_so() {
        assert_eq!(Page::list(["NAME"], [], "None yet.").render(false), "None yet.\n");
    }

    #[test]
    fn empty_sections_and_fields_are_left_out() {
        let mut page = Page::saying("Top");
        page.section("Nothing".into(), |_| ());
        page.fields([("Absent", Text::default()), ("Key", "value".into())]);
        page.section("Something".into(), |page| page.paragraph(Tone::Plain, "one\r\n\r\ntwo"));
        assert_eq!(page.render(false), "Top\n  Key  value\n\nSomething\n  one\n\n  two\n");
    }
}
