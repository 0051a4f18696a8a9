//! Text without what may have been done to it on the way: no white space, and percent escapes decoded.
//!
//! `base64` wraps its output, the engine cuts a provisioner's lines and drops the spaces at the cut, and no two
//! programs agree on which characters a URL escapes. An unfolded secret is found in the unfolded text in every such case.

use std::ops::Range;

pub(super) struct Unfolded {
    pub bytes: Vec<u8>,
    /// From each position in `bytes` on, the text continues at the second position.
    jumps: Vec<(usize, usize)>,
    /// Each position in `bytes` that was an escape, and where that ended in the text.
    decoded: Vec<(usize, usize)>,
    /// Where the text has a line break or an escape.
    folds: Vec<usize>,
}

impl Unfolded {
    /// None for text that has neither a line break nor an escape.
    pub fn of_folded(text: &str) -> Option<Unfolded> {
        let bytes = text.as_bytes();
        memchr::memchr2(b'\n', b'\r', bytes).or_else(|| memchr::memchr2(b'%', b'\\', bytes))?;
        Some(Unfolded::of(text)).filter(|unfolded| !unfolded.folds.is_empty())
    }

    pub fn of(text: &str) -> Unfolded {
        let text = text.as_bytes();
        let mut unfolded = Unfolded { bytes: Vec::new(), jumps: vec![(0, 0)], decoded: Vec::new(), folds: Vec::new() };
        let mut at = 0;
        while let Some(&first) = text.get(at) {
            let escape = escape_at(text, at);
            let (byte, end) = escape.unwrap_or((first, at + 1));
            if escape.is_some() || matches!(first, b'\n' | b'\r') {
                unfolded.folds.push(at);
            }
            if !byte.is_ascii_whitespace() {
                unfolded.decoded.extend(escape.map(|_| (unfolded.bytes.len(), end)));
                unfolded.bytes.push(byte);
            }
            if escape.is_some() || byte.is_ascii_whitespace() {
                unfolded.jumps.push((unfolded.bytes.len(), end));
            }
            at = end;
        }
        unfolded
    }

    /// Where the byte at `position` begins in the text.
    pub fn origin(&self, position: usize) -> usize {
        let (from, to) = self.jumps[self.jumps.partition_point(|(from, _)| *from <= position) - 1];
        to + position - from
    }

    /// The stretch of the text that a stretch of `bytes`, which is not empty, came from. None if only spaces were
    /// taken out of it: `late start` does not show the secret `test`.
    pub fn source(&self, span: Range<usize>) -> Option<Range<usize>> {
        let (start, last) = (self.origin(span.start), span.end - 1);
        let escape = self.decoded.binary_search_by_key(&last, |(position, _)| *position);
        let end = escape.map_or_else(|_| self.origin(last) + 1, |found| self.decoded[found].1);
        let next_fold = self.folds.get(self.folds.partition_point(|fold| *fold < start))?;
        (*next_fold < end).then_some(start..end)
    }
}

/// `text` without the half of an escape that it may end in.
pub(super) fn without_cut_escape(text: &str) -> &str {
    let text = text.trim_end();
    let before_digit = text.strip_suffix(|c: char| c.is_ascii_hexdigit()).map(str::trim_end);
    text.strip_suffix(['%', '\\']).or_else(|| before_digit?.strip_suffix('%')).unwrap_or(text)
}

/// The byte of a percent escape, or of a line break as JSON escapes it, and where that ends. A line break may cut it.
fn escape_at(text: &[u8], at: usize) -> Option<(u8, usize)> {
    let mut rest = text.iter().enumerate().skip(at + 1).filter(|(_, byte)| !matches!(byte, b'\n' | b'\r'));
    match text[at] {
        b'\\' => rest.next().filter(|(_, byte)| matches!(byte, b'n' | b'r')).map(|(last, _)| (b'\n', last + 1)),
        b'%' => {
            let mut digit = || rest.next().and_then(|(at, byte)| Some((char::from(*byte).to_digit(16)?, at)));
            let ((high, _), (low, last)) = (digit()?, digit()?);
            Some((u8::try_from(high * 16 + low).ok()?, last + 1))
        }
        _ => None,
    }
}
