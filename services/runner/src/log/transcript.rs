//! Turns the engine's lines into batches of text and events. It does no I/O.

use std::collections::{BTreeMap, HashMap, VecDeque};

use interlock_review::Masker;
use interlock_review::outcome::{ApplyEvent, Stage};
use interlock_rules::pools::Size;

use super::message::{Diagnostic, Message};
use super::pieces::Pieces;
use super::text::{presentable, shortened};

/// Unless the runner is told otherwise.
pub const MAX_LOG_BYTES: usize = 8 << 20;
pub const MAX_ERROR_BYTES: usize = 6000;
const MAX_ENTRY_BYTES: usize = 64 << 10;
const BATCH_BYTES: usize = 128 << 10;
const BATCH_EVENTS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Output,
    Errors,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub text: String,
    pub events: Vec<ApplyEvent>,
}

#[derive(Default)]
pub struct Transcript {
    batches: Vec<Batch>,
    /// Of all text so far.
    size: u64,
    limit: Option<u64>,
    streams: BTreeMap<Stream, Pieces>,
    /// The real identifiers of the deletes under way. Deposed objects share their resource's address.
    deleting: HashMap<String, VecDeque<Option<String>>>,
    errors: String,
    /// Why the saved state may lack what the engine did, although it exited in an orderly way.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Doubt {
    /// The engine prints its state when it can write neither the backend nor `errored.tfstate`.
    #[strum(to_string = "It could not save its last state.")]
    StateDumped,
    #[strum(to_string = "It got a second interrupt, and left its work unfinished.")]
    SecondInterrupt,
    #[strum(to_string = "A provider died in the middle of a change.")]
    ProviderDied,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Stream {
    Plain(Source),
    /// Holds the label of its lines.
    Provisioner(String),
}

impl Transcript {
    pub fn within(limit: u64) -> Transcript {
        Transcript { limit: Some(limit), ..Transcript::default() }
    }

    pub fn add_line(&mut self, source: Source, line: &str, masker: &Masker) {
        match serde_json::from_str(line) {
            Ok(message) if source == Source::Output => self.add_message(&message, masker),
            _ if source == Source::Errors && quotes_source(line) => {}
            _ => {
                self.doubt = self.doubt.or(second_interrupt(line));
                self.add_piece(Stream::Plain(source), line, masker);
            }
        }
    }

    /// Shows what was held back for the rest of a secret that never came.
    pub fn release_all(&mut self, masker: &Masker) {
        while let Some(stream) = self.streams.keys().next().cloned() {
            self.release(&stream, masker);
        }
    }

    pub fn has_batch(&self) -> bool {
        !self.batches.is_empty()
    }

    pub fn take_batches(&mut self) -> Vec<Batch> {
        std::mem::take(&mut self.batches)
    }

    /// The error diagnostics, and what was printed on standard error.
    pub fn errors(&self, masker: &Masker) -> String {
        shortened(masker.mask(&self.errors).trim(), MAX_ERROR_BYTES)
    }

    pub fn forget_errors(&mut self) {
        self.errors.clear();
    }

    fn add_message(&mut self, message: &Message, masker: &Masker) {
        self.doubt = self.doubt.or_else(|| doubt_in(message));
        let hook = &message.hook;
        let provisioner = || Stream::Provisioner(format!("{} ({}): ", hook.resource.addr, hook.provisioner));
        match (message.kind.as_str(), &message.diagnostic) {
            (_, Some(diagnostic)) => self.add_diagnostic(diagnostic, masker),
            ("provision_progress", _) => self.add_piece(provisioner(), &hook.output, masker),
            (kind, _) => {
                if matches!(kind, "provision_complete" | "provision_errored") {
                    self.release(&provisioner(), masker);
                }
                self.show(&presentable(&with_masked_id(message, masker), masker));
            }
        }
        if let Some(event) = message.apply_event() {
            self.add_event(event, masker);
        }
    }

    fn add_diagnostic(&mut self, diagnostic: &Diagnostic, masker: &Masker) {
        let text = presentable(&diagnostic.describe(), masker);
        if diagnostic.is_error() {
            self.note_error(&format!("{text}\n"));
        }
        self.show(&format!("\n{text}\n"));
    }

    /// The engine names the object that it deletes only when it starts to.
    fn add_event(&mut self, mut event: ApplyEvent, masker: &Masker) {
        if event.action == "delete" {
            let under_way = self.deleting.entry(event.address.clone()).or_default();
            match event.stage {
                Stage::Started => under_way.push_back(event.real_id.clone()),
                Stage::Completed | Stage::Errored => event.real_id = event.real_id.or(under_way.pop_front().flatten()),
            }
        }
        event.real_id = event.real_id.map(|id| presentable(&id, masker));
        self.add_to_batch(|batch| batch.events.push(event));
    }

    fn add_piece(&mut self, stream: Stream, piece: &str, masker: &Masker) {
        let lines = self.streams.entry(stream.clone()).or_default().add(piece, masker);
        self.show_lines(&stream, &lines, masker);
    }

    fn release(&mut self, stream: &Stream, masker: &Masker) {
        if let Some(mut pieces) = self.streams.remove(stream) {
            self.show_lines(stream, &pieces.release(masker), masker);
        }
    }

    fn show_lines(&mut self, stream: &Stream, lines: &[String], masker: &Masker) {
        for line in lines {
            match stream {
                Stream::Provisioner(label) => self.show(&(presentable(label, masker) + line)),
                Stream::Plain(Source::Output) => self.show(line),
                Stream::Plain(Source::Errors) => {
                    self.note_error(line);
                    self.show(line);
                }
            }
        }
    }

    /// The first errors are kept, since later ones tend to follow from them.
    fn note_error(&mut self, masked: &str) {
        if self.errors.len() < MAX_ERROR_BYTES {
            self.errors += &shortened(masked, MAX_ERROR_BYTES / 2);
            self.errors.push('\n');
        }
    }

    fn show(&mut self, masked: &str) {
        let limit = Size(self.limit.unwrap_or(MAX_LOG_BYTES as u64));
        if self.size >= limit.0 {
            return;
        }
        let mut text = shortened(masked, MAX_ENTRY_BYTES) + "\n";
        self.size += text.len() as u64;
        if self.size >= limit.0 {
            text += &format!("[The log has reached its limit of {limit}. The rest is left out.]\n");
        }
        self.add_to_batch(|batch| batch.text += &text);
    }

    fn add_to_batch(&mut self, add: impl FnOnce(&mut Batch)) {
        let has_room = |batch: &mut Batch| batch.text.len() < BATCH_BYTES && batch.events.len() < BATCH_EVENTS;
        let mut batch = self.batches.pop_if(has_room).unwrap_or_default();
        add(&mut batch);
        self.batches.push(batch);
    }
}

fn doubt_in(message: &Message) -> Option<Doubt> {
    match &message.diagnostic {
        _ if message.state.is_some() => Some(Doubt::StateDumped),
        Some(diagnostic) if diagnostic.is_unanswered_change() => Some(Doubt::ProviderDied),
        _ => second_interrupt(&message.text),
    }
}

fn second_interrupt(text: &str) -> Option<Doubt> {
    text.trim_start().starts_with("Two interrupts received").then_some(Doubt::SecondInterrupt)
}

/// `init` has no JSON form in every engine, and its errors quote numbered lines, which can hold a secret that nobody marked.
fn quotes_source(line: &str) -> bool {
    line.trim_start().split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// A very short secret is hidden only where it is the whole text, as it is when it is the identifier.
fn with_masked_id(message: &Message, masker: &Masker) -> String {
    match &message.hook.id_value {
        Some(id) => message.text.replace(&format!("={id}]"), &format!("={}]", masker.mask(id))),
        None => message.text.clone(),
    }
}
