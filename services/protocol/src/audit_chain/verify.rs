//! Checks an export in one pass, against the public key and any checkpoints that were saved earlier.

use std::io::Read;

use serde::Deserialize;
use serde_json::Value;

use super::succession::{Lineage, Signed};
use super::{CHECKPOINT_KIND, Checkpoint, FORMAT_VERSION, GENESIS, KEY_ROTATED, canonical_without, records};
use crate::api::AuditEvent;

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error("The key is not an audit key. Give the word that `interlock audit key` prints.")]
    BadKey,
    #[error("The file cannot be read: {0}.")]
    Unreadable(#[from] std::io::Error),
    #[error(
        "Line {0} is neither UTF-8 nor UTF-16: it is damaged or cut off, or was saved in another encoding. Export it again."
    )]
    NotUnicode(usize),
    #[error("Line {0} is not an audit event: it is damaged or cut off, or this is not an audit export.")]
    NotAnEvent(usize),
    #[error("Line {line} has format {format}, which needs a newer version of Interlock.")]
    Format { line: usize, format: u64 },
    #[error("Event {seq} (line {line}) was edited: its hash does not match its content.")]
    Edited { line: usize, seq: i64 },
    #[error("Line {0} was edited: it has the same field twice.")]
    FieldTwice(usize),
    #[error("Event {seq} was edited and given a new hash: line {line}, which follows it, names another.")]
    Rehashed { line: usize, seq: i64 },
    #[error(
        "Event {expected} should be on line {line}, but what is there does not follow: events were removed, added or reordered."
    )]
    Broken { line: usize, expected: i64 },
    #[error(
        "The checkpoint on line {0} was not signed by this key: the key is another's, or the export was rewritten. An export from before a rotation needs the key of its day, which `interlock audit key --earlier` prints."
    )]
    BadSignature(usize),
    #[error(
        "Event {seq} (line {line}) claims a new audit key, but the key in force and the new one did not both sign that. The export was rewritten."
    )]
    ForgedRotation { line: usize, seq: i64 },
    #[error(
        "The export was not signed by this key, nor by one that it replaced or that replaced it: the key is another's, or the export was rewritten."
    )]
    ForeignKeys,
    #[error("The earlier checkpoint of {} was not signed by this key, nor by another of this export. It is another organization's, it was edited, or the export lacks a rotation that came before it.", .0.at)]
    ForeignCheckpoint(Box<Checkpoint>),
    #[error(
        "The export was sealed with {sealed} checkpoints between its events, and has {found}: some were removed or added."
    )]
    CheckpointCount { sealed: u64, found: u64 },
    #[error(
        "The export ends after {0} events without the signed checkpoint that seals it, so it is empty or cut off. Export it again."
    )]
    Unsealed(i64),
    #[error("The history was rewritten: event {} is not the one that the earlier checkpoint of {} signed. The change lies at or before that event.", .0.seq, .0.at)]
    Rewritten(Box<Checkpoint>),
    #[error("The export ends at event {last}, but the checkpoint of {} signed event {}. Events were removed, or the export is older than the checkpoint.", earlier.at, earlier.seq)]
    Shortened { last: i64, earlier: Box<Checkpoint> },
    #[error("The file holds no checkpoint. Give one that `interlock audit checkpoint` printed, or an earlier export.")]
    NoCheckpoint,
}

pub struct Verifier {
    lineage: Lineage,
    /// Lowest `seq` first. They are judged at the end, when the export's keys are known.
    earlier: Vec<(Checkpoint, Signed)>,
    /// How many of them the export has reached, and the first that it contradicts.
    reached: usize,
    contradicted: Option<usize>,
    seq: i64,
    head: String,
    interim_checkpoints: u64,
    /// The last record, if that is a seal.
    seal: Option<Checkpoint>,
}

impl Verifier {
    pub fn new(key: &str) -> Result<Verifier, VerifyError> {
        Ok(Verifier {
            lineage: Lineage::new(key)?,
            earlier: Vec::new(),
            reached: 0,
            contradicted: None,
            seq: 0,
            head: GENESIS.to_owned(),
            interim_checkpoints: 0,
            seal: None,
        })
    }

    /// Holds the export to every checkpoint in a file: a saved checkpoint, an earlier export, or a stream's
    /// deliveries. Returns the one that reaches furthest.
    pub fn hold_to(&mut self, file: impl Read) -> Result<Checkpoint, VerifyError> {
        let mut found = Vec::new();
        records::read(file, |text, line| {
            if text.contains(CHECKPOINT_KIND) {
                let mut record = parse(text, line)?;
                let record = record.get_mut(CHECKPOINT_KIND).map(Value::take).unwrap_or(record);
                if record["kind"] == CHECKPOINT_KIND {
                    found.push(read_checkpoint(record, line)?);
                }
            }
            Ok(())
        })?;
        let checkpoint = found
            .iter()
            .map(|(checkpoint, _)| checkpoint)
            .max_by_key(|checkpoint| checkpoint.seq)
            .cloned()
            .ok_or(VerifyError::NoCheckpoint)?;
        // The later ones may have been signed after a rewrite, which only an earlier one then shows.
        self.earlier.extend(found);
        self.earlier.sort_by_key(|(checkpoint, _)| checkpoint.seq);
        Ok(checkpoint)
    }

    /// Checks a whole export, and returns its seal. What `see` is given counts only once that has succeeded.
    pub fn verify(mut self, export: impl Read, mut see: impl FnMut(&AuditEvent)) -> Result<Checkpoint, VerifyError> {
        records::read(export, |text, line| {
            let record = parse(text, line)?;
            if record["kind"] == CHECKPOINT_KIND {
                return self.pass_checkpoint(record, line);
            }
            let event = AuditEvent::deserialize(&record).map_err(|_| VerifyError::NotAnEvent(line))?;
            if crate::digest(canonical_without(record, "hash").as_bytes()) != event.hash {
                return Err(VerifyError::Edited { line, seq: event.seq });
            }
            see(&event);
            self.pass_event(event, line)
        })?;
        self.lineage.finish()?;
        let seal = self.seal.ok_or(VerifyError::Unsealed(self.seq))?;
        let earlier = |index: usize| self.earlier.get(index).map(|(checkpoint, _)| Box::new(checkpoint.clone()));
        if let Some(foreign) =
            self.earlier.iter().position(|(_, signed)| !self.lineage.has_signed(signed)).and_then(earlier)
        {
            return Err(VerifyError::ForeignCheckpoint(foreign));
        }
        match (self.contradicted.and_then(earlier), earlier(self.reached)) {
            (Some(earlier), _) => Err(VerifyError::Rewritten(earlier)),
            (None, Some(earlier)) => Err(VerifyError::Shortened { last: self.seq, earlier }),
            (None, None) => Ok(seal),
        }
    }

    fn pass_event(&mut self, event: AuditEvent, line: usize) -> Result<(), VerifyError> {
        self.check_link(event.seq.saturating_sub(1), &event.prev, line)?;
        if event.kind == KEY_ROTATED {
            self.lineage.pass_handover(&event, line)?;
        }
        (self.seq, self.head, self.seal) = (event.seq, event.hash, None);
        while let Some((earlier, _)) = self.earlier.get(self.reached).filter(|(earlier, _)| earlier.seq == self.seq) {
            if earlier.head != self.head {
                self.contradicted.get_or_insert(self.reached);
            }
            self.reached += 1;
        }
        Ok(())
    }

    fn pass_checkpoint(&mut self, record: Value, line: usize) -> Result<(), VerifyError> {
        let (checkpoint, signed) = read_checkpoint(record, line)?;
        self.lineage.pass_checkpoint(signed)?;
        if checkpoint.seq == self.seq && checkpoint.head != self.head {
            return Err(VerifyError::Rewritten(checkpoint.into()));
        }
        self.check_link(checkpoint.seq, &checkpoint.head, line)?;
        let (sealed, found) = (checkpoint.checkpoints.unwrap_or(0), self.interim_checkpoints);
        if !checkpoint.interim && sealed != found {
            return Err(VerifyError::CheckpointCount { sealed, found });
        }
        self.interim_checkpoints += u64::from(checkpoint.interim);
        self.seal = Some(checkpoint).filter(|checkpoint| !checkpoint.interim);
        Ok(())
    }

    /// A record says which event is the last before it.
    fn check_link(&self, seq: i64, hash: &str, line: usize) -> Result<(), VerifyError> {
        match (seq == self.seq, hash == self.head) {
            (true, true) => Ok(()),
            (true, false) if seq > 0 => Err(VerifyError::Rehashed { line, seq }),
            _ => Err(VerifyError::Broken { line, expected: self.seq + 1 }),
        }
    }
}

fn read_checkpoint(record: Value, line: usize) -> Result<(Checkpoint, Signed), VerifyError> {
    let checkpoint = Checkpoint::deserialize(&record).map_err(|_| VerifyError::NotAnEvent(line))?;
    Ok((checkpoint, Signed::of(record, line)?))
}

fn parse(text: &str, line: usize) -> Result<Value, VerifyError> {
    let record: Value = serde_json::from_str(text).map_err(|_| VerifyError::NotAnEvent(line))?;
    if let Some(format) = record["format_version"].as_u64().filter(|format| *format > FORMAT_VERSION.into()) {
        return Err(VerifyError::Format { line, format });
    }
    // The parser keeps the last of two equal keys, while a reader of the file may believe the first.
    if strings_in_text(text) != strings_in(&record) {
        return Err(VerifyError::FieldTwice(line));
    }
    Ok(record)
}

fn strings_in_text(json: &str) -> usize {
    let (mut bytes, mut quotes) = (json.bytes(), 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => quotes += 1,
            _ => {}
        }
    }
    quotes / 2
}

/// Keys count too.
fn strings_in(value: &Value) -> usize {
    match value {
        Value::String(_) => 1,
        Value::Array(values) => values.iter().map(strings_in).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(strings_in).sum::<usize>(),
        _ => 0,
    }
}
