//! Text without what was done to it on the way: lines are joined again, and percent escapes are decoded.
//!
//! `base64` wraps its output, and no two programs agree on which characters a URL escapes. Undoing both finds a secret
//! in every such form at once.

use std::ops::Range;

pub(super) struct Unfolded {
    pub bytes: Vec<u8>,
    /// From each position in `bytes` on, the text continues at the second position.
    jumps: Vec<(usize, usize)>,
    /// The positions in `bytes` that were escapes.
    decoded: Vec<usize>,
}

const ESCAPE_BYTES: usize = 3;

impl Unfolded {
    /// None if there is nothing to undo.
    pub fn of(text: &str) -> Option<Unfolded> {
        let text = text.as_bytes();
        if memchr::memchr3(b'\n', b'%', b'\\', text).or_else(|| memchr::memchr(b'\r', text)).is_none() {
            return None;
        }
        let mut unfolded = Unfolded { bytes: Vec::with_capacity(text.len()), jumps: vec![(0, 0)], decoded: Vec::new() };
        let mut at = 0;
        while let rest @ [first, ..] = &text[at..] {
            let (byte, length) = match (fold_length(rest), escaped(rest)) {
                (0, None) => (Some(*first), 1),
                (0, decoded) => (decoded, ESCAPE_BYTES),
                (length, _) => (None, length),
            };
            at += length;
            if byte.is_some() && length == ESCAPE_BYTES {
                unfolded.decoded.push(unfolded.bytes.len());
            }
            unfolded.bytes.extend(byte);
            if byte.is_none() || length > 1 {
                unfolded.jumps.push((unfolded.bytes.len(), at));
            }
        }
        (unfolded.jumps.len() > 1).then_some(unfolded)
    }

    /// Where the byte at `position` begins in the text.
    pub fn origin(&self, position: usize) -> usize {
        let (from, to) = self.jumps[self.jumps.partition_point(|(from, _)| *from <= position) - 1];
        to + position - from
    }

    /// The stretch of the text that a stretch of `bytes`, which is not empty, came from.
    pub fn source(&self, span: Range<usize>) -> Range<usize> {
        let last = span.end - 1;
        let length = if self.decoded.binary_search(&last).is_ok() { ESCAPE_BYTES } else { 1 };
        self.origin(span.start)..self.origin(last) + length
    }
}

/// `text` without the half of a percent escape, or of an escaped line break, that it may end in.
pub(super) fn without_cut_escape(text: &str) -> &str {
    match text.as_bytes() {
        [.., b'%' | b'\\'] => &text[..text.len() - 1],
        [.., b'%', digit] if digit.is_ascii_hexdigit() => &text[..text.len() - 2],
        _ => text,
    }
}

/// The length of the line break that `text` begins with, be it escaped as in JSON, and of the indentation after it.
fn fold_length(text: &[u8]) -> usize {
    let length = match text {
        [b'\n' | b'\r', ..] => 1,
        [b'\\', b'n' | b'r', ..] => 2,
        _ => return 0,
    };
    length + text[length..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn escaped(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = text else { return None };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    u8::try_from(digit(high)? * 16 + digit(low)?).ok()
}
