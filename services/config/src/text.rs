//! Text files as editors and shells save them.

use std::borrow::Cow;

/// The bytes begin like UTF-16, but do not go on like it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the file begins as UTF-16 text, but is cut off or damaged")]
pub struct BrokenUtf16;

/// Drops a byte-order mark, and turns UTF-16 into UTF-8. Anything else is returned as it is.
pub fn to_utf8(bytes: &[u8]) -> Result<Cow<'_, [u8]>, BrokenUtf16> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => Ok(Cow::Borrowed(rest)),
        [0xFF, 0xFE, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        // Without a mark, UTF-16 shows by the zero half of each ASCII character.
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => from_utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => from_utf16(bytes, u16::from_be_bytes),
        _ => Ok(Cow::Borrowed(bytes)),
    }
}

/// The line and the cause, if a space of the wrong kind explains why YAML cannot be read at the line `broken_at`. A
/// parser names the line on which the value began, which can be the one before.
pub fn wrong_space(text: &str, broken_at: usize) -> Option<(usize, &'static str)> {
    (1..).zip(text.lines()).take(broken_at.saturating_add(1)).find_map(|(number, line)| {
        if line.split(['#', '"', '\'']).next().is_some_and(|bare| bare.contains('\u{a0}')) {
            return Some((
                number,
                "a no-break space stands here, as in text from a web page, where YAML needs a plain one",
            ));
        }
        let has_tab = number >= broken_at && line.trim_start_matches(' ').starts_with('\t');
        has_tab.then_some((number, "this is indented with a tab, where YAML needs spaces"))
    })
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, [u8]>, BrokenUtf16> {
    let (pairs, []) = bytes.as_chunks::<2>() else { return Err(BrokenUtf16) };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(|text| Cow::Owned(text.into_bytes())).map_err(|_| BrokenUtf16)
}

/// The text of a configuration file, with LF line endings.
pub(crate) fn source(bytes: &[u8]) -> String {
    let bytes = to_utf8(bytes).unwrap_or(Cow::Borrowed(bytes));
    String::from_utf8_lossy(&bytes).replace("\r\n", "\n")
}

/// Turns byte offsets into line numbers.
pub(crate) struct Lines {
    breaks: Vec<usize>,
}

impl Lines {
    pub fn of(text: &str) -> Lines {
        Lines { breaks: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub fn at(&self, offset: usize) -> u32 {
        u32::try_from(self.breaks.partition_point(|&at| at < offset) + 1).unwrap_or(u32::MAX)
    }
}
