//! Where text goes, so that an edit looks like its neighbours.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::structure::{Block, Structure};

pub(super) const INDENT: &str = "  ";

#[derive(Clone)]
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// An item of a list or an object, and what becomes of it.
pub(super) struct Item {
    pub range: Range<usize>,
    /// None removes it.
    pub text: Option<String>,
}

pub(super) struct Source<'a> {
    pub text: &'a str,
    newline: &'static str,
}

pub(super) fn range(node: &impl Span) -> Range<usize> {
    node.span().unwrap_or_default()
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Source<'a> {
        Source { text, newline: if text.contains("\r\n") { "\r\n" } else { "\n" } }
    }

    /// The text of `within` after the edits. None if they overlap.
    pub fn splice(&self, within: Range<usize>, mut edits: Vec<Edit>) -> Option<String> {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let (mut result, mut at) = (String::new(), within.start);
        for edit in edits {
            result += self.text.get(at..edit.range.start)?;
            result += &edit.text;
            at = edit.range.end;
        }
        Some(result + self.text.get(at..within.end)?)
    }

    /// Takes its lines too, if nothing else stands on them.
    pub fn removal(&self, range: Range<usize>) -> Edit {
        let lines = self.line_start(range.start)..self.line_end(range.end);
        Edit { range: if self.stands_alone(&range) { lines } else { range }, text: String::new() }
    }

    /// Also takes the blank line that sets it apart.
    pub fn removal_of_block(&self, block: &Block) -> Edit {
        let mut edit = self.removal(range(block));
        let above = self.line_start(edit.range.start.saturating_sub(1))..edit.range.start;
        if self.text.get(above.clone()).is_some_and(|line| line.trim().is_empty() && line.ends_with('\n')) {
            edit.range.start = above.start;
        }
        edit
    }

    /// New arguments follow the first run of arguments, and new blocks come last. `edits` are those already made there.
    pub fn add_to_block(
        &self,
        block: &Block,
        arguments: &[(String, String)],
        blocks: &[String],
        edits: &mut Vec<Edit>,
    ) {
        if arguments.is_empty() && blocks.is_empty() {
            return;
        }
        let whole = range(block);
        let (close, outer) = (whole.end - 1, self.indent_at(whole.start));
        let head = block.labels.last().map_or(range(&block.ident), range).end;
        let open = head + self.text[head..close].find('{').map_or(0, |brace| brace + 1);
        let first = block.body.iter().next().map(range).filter(|first| self.stands_alone(first));
        let indent = first.map_or(format!("{outer}{INDENT}"), |first| self.indent_at(first.start).to_owned());
        let last = block.body.iter().map_while(Structure::as_attribute).last();
        let width = last.and_then(|last| self.text[range(&last.key).start..].find(" =")).unwrap_or_default();
        let line = |(name, value): &(String, String)| self.lines(&indent, &format!("{name:width$} = {value}"));
        let arguments: String = arguments.iter().map(line).collect();
        let blocks: String =
            blocks.iter().map(|block| format!("{}{}", self.newline, self.lines(&indent, block))).collect();
        if self.text[open..close].contains('\n') {
            let after = self.line_end(last.map_or(open, |last| range(&last.value).end));
            edits.extend([insertion(after, arguments), insertion(self.line_start(close), blocks)]);
            return;
        }
        let inside = self.splice(open..close, std::mem::take(edits)).unwrap_or_default();
        let kept = if inside.trim().is_empty() { String::new() } else { self.lines(&indent, inside.trim()) };
        let body = format!("{kept}{arguments}{blocks}");
        let text = format!("{}{}{outer}", self.newline, body.trim_start_matches(['\r', '\n']));
        edits.push(Edit { range: open..close, text });
    }

    /// The text of a list or an object. Each addition goes before the item of its index.
    pub fn collection(&self, whole: Range<usize>, items: &[Item], additions: &[(usize, String)]) -> Option<String> {
        let is_list = self.text[whole.clone()].starts_with('[');
        let added_before = |index: usize| additions.iter().filter(move |(at, _)| *at == index).map(|(_, text)| text);
        let keeps_items = additions.is_empty() && items.iter().all(|item| item.text.is_some());
        let close = whole.end - 1;
        let is_one_per_line = items.iter().all(|item| self.stands_alone(&item.range)) && self.begins_line(close);
        if !keeps_items && !is_one_per_line {
            let part = |index| added_before(index).chain(items.get(index).and_then(|item: &Item| item.text.as_ref()));
            let parts = (0..=items.len()).flat_map(part).map(String::as_str).collect::<Vec<_>>().join(", ");
            return Some(match is_list {
                true => format!("[{parts}]"),
                false if parts.is_empty() => "{}".to_owned(),
                false => format!("{{ {parts} }}"),
            });
        }
        let nested = format!("{}{INDENT}", self.indent_at(close));
        let indent = items.first().map_or(nested.as_str(), |first| self.indent_at(first.range.start));
        let comma = if is_list { "," } else { "" };
        let mut edits = Vec::new();
        for index in 0..=items.len() {
            let start = self.line_start(items.get(index).map_or(close, |item| item.range.start));
            edits.extend(
                added_before(index).map(|text| insertion(start, self.lines(indent, &format!("{text}{comma}")))),
            );
            let Some(Item { range, text }) = items.get(index) else { continue };
            let lacks_comma = !self.text[range.end..].trim_start().starts_with(',');
            let needs_comma = lacks_comma && added_before(index + 1).next().is_some();
            edits.push(match text {
                Some(text) => {
                    Edit { range: range.clone(), text: format!("{text}{}", if needs_comma { comma } else { "" }) }
                }
                None => self.removal(range.clone()),
            });
        }
        self.splice(whole, edits)
    }

    fn lines(&self, indent: &str, text: &str) -> String {
        let line = |line: &str| format!("{}{line}{}", if line.is_empty() { "" } else { indent }, self.newline);
        text.lines().map(line).collect()
    }

    fn stands_alone(&self, range: &Range<usize>) -> bool {
        let rest = self.text[range.end..self.line_end(range.end)].trim_start_matches([',', ' ', '\t', '\r', '\n']);
        self.begins_line(range.start) && (rest.is_empty() || rest.starts_with('#') || rest.starts_with("//"))
    }

    fn begins_line(&self, offset: usize) -> bool {
        self.text[self.line_start(offset)..offset].trim().is_empty()
    }

    fn indent_at(&self, offset: usize) -> &'a str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text.as_bytes()[..offset].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1)
    }

    /// After the line's break.
    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at + 1)
    }
}

fn insertion(at: usize, text: String) -> Edit {
    Edit { range: at..at, text }
}
