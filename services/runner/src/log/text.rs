//! Makes the engine's text fit to show.

use interlock_review::Masker;

const ESCAPE: char = '\u{1b}';
const BELL: char = '\u{7}';

/// Masks twice: a secret may hold control characters, or have colour codes put into it.
pub fn presentable(text: &str, masker: &Masker) -> String {
    let masked = masker.mask(text);
    if masked.contains(is_unsafe) { masker.mask(&without_controls(&masked)) } else { masked }
}

/// Keeps the start and the end. Mask first, or the cut could leave half a secret.
pub fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(max_bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - max_bytes / 2)..];
    format!("{start} […] {end}")
}

fn without_controls(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character == ESCAPE && characters.next_if_eq(&'[').is_some() {
            while characters.next_if(|next| (' '..='?').contains(next)).is_some() {}
            characters.next_if(|next| ('@'..='~').contains(next));
        } else if character == ESCAPE && characters.next_if_eq(&']').is_some() {
            while characters.next_if(|next| ![BELL, ESCAPE, '\n'].contains(next)).is_some() {}
        } else if character == ESCAPE {
            characters.next_if_eq(&'\\');
        } else if !is_unsafe(character) {
            plain.push(character);
        }
    }
    plain
}

/// Characters that move a terminal's cursor, or reorder what it shows.
fn is_unsafe(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && character != '\n' && character != '\t')
}
