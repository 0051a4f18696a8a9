//! Masks a secret that arrives in several pieces.
//!
//! The engine reports a provisioner's output a line at a time, and also whenever the provisioner pauses in the middle
//! of a line. The two look alike, so each piece that could end in the start of a secret waits for the next.

use interlock_review::Masker;

use super::text::presentable;

/// Many lines end in a letter with which some secret begins, and they should not wait for it.
const SHORTEST_HELD: usize = 4;
const MAX_HELD_PIECES: usize = 1000;
/// The engine drops the white space before a cut. Across a line break, the masker also passes over indentation.
const JOINTS: [&str; 3] = ["", " ", "\n"];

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
        let open_ends = JOINTS.map(|joint| {
            let text = self.joined(&self.held, joint);
            text[text.len() - masker.unfinished_suffix(&text)..].to_owned()
        });
        let open_end = open_ends.into_iter().max_by_key(String::len).unwrap_or_default();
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
        let mended = JOINTS.into_iter().filter(|_| is_cut).find_map(|joint| {
            let apart: Vec<String> = self.held.iter().map(|piece| masked_within(piece, masker)).collect();
            let whole = masked_within(&self.joined(&self.held, joint), masker);
            (whole != self.joined(&apart, joint)).then_some(whole)
        });
        let mended = mended.map(|whole| whole.strip_prefix(&self.shown).unwrap_or(&whole).to_owned());
        *self = Pieces::default();
        mended.map_or(lines, |line| vec![line])
    }

    fn joined(&self, pieces: &[String], joint: &str) -> String {
        let shown = Some(&self.shown).filter(|shown| !shown.is_empty());
        shown.into_iter().chain(pieces).map(String::as_str).collect::<Vec<_>>().join(joint)
    }
}

/// As part of a longer text, in which the shortest secrets are not looked for.
fn masked_within(text: &str, masker: &Masker) -> String {
    presentable(&format!("\n{text}"), masker).trim_start_matches('\n').to_owned()
}
