//! Masks a secret that arrives in several pieces.
//!
//! The engine reports a provisioner's output a line at a time, and also whenever the provisioner pauses in the middle
//! of a line. The two look alike, so each piece that could end in the start of a secret waits for the next.

use interlock_review::Masker;

use super::text::presentable;

/// Many lines end in a letter with which some secret begins, and they should not wait for it.
const SHORTEST_HELD: usize = 4;
const MAX_HELD_PIECES: usize = 1000;

/// The output of one provisioner, or one stream of plain text.
#[derive(Default)]
pub struct Pieces {
    /// The last few characters that were shown, if a secret could begin with them.
    shown: String,
    held: Vec<String>,
}

impl Pieces {
    /// Gives the lines that can be shown now.
    pub fn add(&mut self, piece: &str, masker: &Masker) -> Vec<String> {
        self.held.push(piece.to_owned());
        let text = self.joined(&self.held);
        let open_end = text[text.len() - masker.unfinished_suffix(&text)..].to_owned();
        if open_end.len() >= SHORTEST_HELD && self.held.len() < MAX_HELD_PIECES {
            return Vec::new();
        }
        let lines = self.release(masker);
        self.shown = open_end;
        lines
    }

    /// Pieces that hide a secret only when they are put together become one line.
    pub fn release(&mut self, masker: &Masker) -> Vec<String> {
        let lines: Vec<String> = self.held.iter().map(|piece| presentable(piece, masker)).collect();
        let is_cut = !self.held.is_empty() && (self.held.len() > 1 || !self.shown.is_empty());
        let mended = is_cut.then(|| self.mended(masker)).flatten();
        *self = Pieces::default();
        mended.unwrap_or(lines)
    }

    fn mended(&self, masker: &Masker) -> Option<Vec<String>> {
        let apart: Vec<String> = self.held.iter().map(|piece| masked_within(piece, masker)).collect();
        let whole = masked_within(&self.joined(&self.held), masker);
        let unshown = whole.strip_prefix(&format!("{}\n", self.shown)).filter(|_| !self.shown.is_empty());
        (whole != self.joined(&apart)).then(|| unshown.unwrap_or(&whole).split('\n').map(str::to_owned).collect())
    }

    /// The masker passes over line breaks, and the white space that the engine drops at them.
    fn joined(&self, pieces: &[String]) -> String {
        let shown = Some(&self.shown).filter(|shown| !shown.is_empty());
        shown.into_iter().chain(pieces).map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

/// As part of a longer text, in which the shortest secrets are not looked for.
fn masked_within(text: &str, masker: &Masker) -> String {
    presentable(&format!("\n{text}"), masker).trim_start_matches('\n').to_owned()
}
