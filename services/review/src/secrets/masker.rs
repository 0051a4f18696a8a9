//! Finds secrets in text.

use std::ops::{Bound, Range};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use interlock_config::address;

use super::unfolded::{Unfolded, without_cut_escape};
use super::{SENSITIVE, SHORTEST, Secrets};
use crate::value::Value;

#[derive(Debug, Clone)]
pub struct Masker {
    secrets: Secrets,
    searcher: Searcher,
    longest: usize,
}

/// None when the secrets are too many to search for. All text then counts as secret.
#[derive(Clone)]
struct Searcher(Option<AhoCorasick>);

impl Masker {
    pub(super) fn new(secrets: &Secrets) -> Masker {
        // The default for few patterns is a DFA, which takes hundreds of bytes for each byte of a long secret.
        let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&secrets.anywhere);
        let longest = secrets.anywhere.iter().map(String::len).max().unwrap_or(0);
        Masker { secrets: secrets.clone(), searcher: Searcher(searcher.ok()), longest }
    }

    /// Replaces each secret with [`SENSITIVE`]. Secrets that touch or overlap become one.
    pub fn mask(&self, text: &str) -> String {
        if self.secrets.alone.contains(text) {
            return SENSITIVE.to_owned();
        }
        if text.len() < SHORTEST || self.secrets.anywhere.is_empty() {
            return text.to_owned();
        }
        let mut masked = String::with_capacity(text.len());
        let mut shown_from = 0;
        for span in self.spans(text) {
            masked += &text[shown_from..span.start];
            masked += SENSITIVE;
            shown_from = span.end;
        }
        masked + &text[shown_from..]
    }

    /// How many bytes at the end of `text` to hold back, unmasked, until more of a stream arrives. They could be
    /// the start of a secret, or belong to a secret that overlaps such a start. The cut is a character boundary.
    pub fn unfinished_suffix(&self, text: &str) -> usize {
        let uncut = without_cut_escape(text);
        let unfolded = Unfolded::of_folded(text).map(|_| Unfolded::of(uncut));
        let starts = [
            self.open_end(text.as_bytes()),
            self.open_end(uncut.as_bytes()),
            unfolded.and_then(|unfolded| Some(unfolded.origin(self.open_end(&unfolded.bytes)?))),
        ];
        let Some(start) = starts.into_iter().flatten().min() else { return 0 };
        let cut_through = self.spans(text).into_iter().find(|span| span.contains(&start));
        text.len() - cut_through.map_or(start, |span| span.start)
    }

    /// Masks an address's string keys only: a secret that happens to equal a block's name must not hide the block.
    pub fn mask_address(&self, address: &str) -> String {
        address::replace_keys(address, |key| match key.strip_prefix("[\"").and_then(|key| key.strip_suffix("\"]")) {
            Some(text) => format!("[\"{}\"]", self.mask(text)),
            None => key.to_owned(),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        let Secrets { anywhere, alone, collections } = &self.secrets;
        anywhere.is_empty() && alone.is_empty() && collections.is_empty()
    }

    /// Whether all of `value` is secret, by its own mark or as a copy.
    pub(crate) fn hides(&self, value: &Value) -> bool {
        let Secrets { anywhere, alone, collections } = &self.secrets;
        match value {
            Value::Sensitive(_) => true,
            Value::List(_) | Value::Map(_) => !collections.is_empty() && collections.contains(&value.digest()),
            _ => value.text().is_some_and(|text| alone.contains(text) || anywhere.contains(text)),
        }
    }

    /// Where the longest end of `bytes` begins that a secret could go on from. A last character may be incomplete.
    fn open_end(&self, bytes: &[u8]) -> Option<usize> {
        let window = bytes.len().saturating_sub(self.longest);
        let last = bytes[window..].utf8_chunks().last()?;
        let (text, offset) = (last.valid(), bytes.len() - last.invalid().len() - last.valid().len());
        text.char_indices().find(|(start, _)| self.begins_secret(&text[*start..])).map(|(start, _)| offset + start)
    }

    fn begins_secret(&self, text: &str) -> bool {
        let mut after = self.secrets.anywhere.range::<str, _>((Bound::Excluded(text), Bound::Unbounded));
        after.next().is_some_and(|secret| secret.starts_with(text))
    }

    /// The stretches that secrets cover, in order and apart from each other.
    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let Some(searcher) = &self.searcher.0 else { return Vec::from_iter(Some(0..text.len())) };
        let mut spans = merged(searcher.find_overlapping_iter(text).map(|found| found.range()));
        if let Some(unfolded) = Unfolded::of_folded(text) {
            let found = searcher.find_overlapping_iter(&unfolded.bytes);
            spans.extend(merged(found.filter_map(|found| unfolded.source(found.range()))));
            spans.sort_by_key(|span| span.end);
            spans = merged(spans);
        }
        spans
    }
}

/// `found` comes in the order of its ends.
fn merged(found: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for mut span in found {
        while let Some(earlier) = spans.pop_if(|earlier| earlier.end >= span.start) {
            span.start = span.start.min(earlier.start);
        }
        spans.push(span);
    }
    spans
}

impl Default for Masker {
    fn default() -> Masker {
        Secrets::default().masker()
    }
}

impl std::fmt::Debug for Searcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Searcher").finish_non_exhaustive()
    }
}
