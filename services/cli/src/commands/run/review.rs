//! A review, for people: what blocks the plan, then what needs a signature, then the rest.

use std::collections::HashMap;

use interlock_protocol::api::{Basis, SignedItem};
use interlock_review::{Action, Attribute, Cause, Finding, Line, Override, Review};
use serde_json::Value;

use crate::output::{Page, Text, Tone, format};

/// Anything that a review lists and that can need a signature.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Line(&'a Line),
    Override(&'a Override),
    Finding(&'a Finding),
}

pub fn describe(page: &mut Page, review: &Review, items: &[SignedItem]) {
    let all_signed = items.iter().all(|item| item.signed);
    let items: HashMap<&str, &SignedItem> = items.iter().map(|signed| (signed.item.id.as_str(), signed)).collect();
    let mut entries: Vec<Entry> = (review.lines.iter().map(Entry::Line))
        .chain(review.overrides.iter().map(Entry::Override))
        .chain(review.findings.iter().map(Entry::Finding))
        .collect();
    entries.sort_by_key(|entry| entry.rank());

    for group in entries.chunk_by(|one, other| one.rank().0 == other.rank().0) {
        page.section(group[0].rank().0.heading(all_signed), |page| {
            for entry in group {
                entry.describe(page);
                if let Some(item) = items.get(entry.id()) {
                    page.indented(|page| signatures(page, item));
                }
            }
        });
    }
    page.section(Tone::Strong.of("Changed outside Interlock"), |page| {
        page.columns(review.drift.iter().map(|drift| [drift.kind.to_string().into(), drift.address.as_str().into()]));
    });
    page.section(Tone::Strong.of("Outputs"), |page| {
        page.columns(review.outputs.iter().map(|output| [action(output.action), output.name.as_str().into()]));
    });
}

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Blocks,
    NeedsSignature,
    Notes,
    Changes,
}

impl Group {
    fn heading(self, all_signed: bool) -> Text {
        match self {
            Group::Blocks => Tone::Danger.of("What blocks this plan"),
            Group::NeedsSignature if all_signed => Tone::Strong.of("Signed"),
            Group::NeedsSignature => Tone::Strong.of("Needs a signature"),
            Group::Notes => Tone::Strong.of("Worth knowing"),
            Group::Changes => Tone::Strong.of("Changes that need no signature"),
        }
    }
}

impl<'a> Entry<'a> {
    fn id(self) -> &'a str {
        match self {
            Entry::Line(line) => &line.id,
            Entry::Override(change) => &change.id,
            Entry::Finding(finding) => &finding.id,
        }
    }

    /// Its group, and its place in it: lost data, then weakened guards and findings, then the other lines.
    fn rank(self) -> (Group, u8) {
        let group = |needs_sign_off, otherwise| if needs_sign_off { Group::NeedsSignature } else { otherwise };
        match self {
            Entry::Finding(finding) if finding.blocks => (Group::Blocks, 0),
            Entry::Line(line) if line.puts_data_at_stake() => (group(line.needs_sign_off, Group::Changes), 0),
            Entry::Override(change) => (group(change.needs_sign_off, Group::Notes), 1),
            Entry::Finding(finding) => (group(finding.needs_sign_off, Group::Notes), 2),
            Entry::Line(line) => {
                (group(line.needs_sign_off, Group::Changes), 4 - u8::from(line.action.is_destructive()))
            }
        }
    }

    fn describe(self, page: &mut Page) {
        let tone = if self.rank().0 <= Group::NeedsSignature { Tone::Danger } else { Tone::Plain };
        match self {
            Entry::Line(line) => describe_line(page, line),
            Entry::Override(change) => {
                let title = tone.of(format::words(change.kind)) + " " + Tone::Strong.of(&change.address);
                page.line(title + place(change.file.as_deref(), change.line));
                page.indented(|page| page.paragraph(Tone::Plain, &change.message));
            }
            Entry::Finding(finding) => {
                page.line(tone.of(format::words(finding.kind)));
                page.indented(|page| page.paragraph(Tone::Plain, &finding.message));
            }
        }
    }
}

fn describe_line(page: &mut Page, line: &Line) {
    let remarks = [
        line.deposed.as_ref().map(|key| format!("deposed object {key}")),
        line.previous_address.as_ref().map(|address| format!("moved from {address}")),
        (line.importing && line.action != Action::Import).then(|| "imported".to_owned()),
        line.create_first.then(|| "the new one is created first".to_owned()),
        line.causes.contains(&Cause::Tainted).then(|| "tainted".to_owned()),
        line.causes.contains(&Cause::Requested).then(|| "asked for with --replace".to_owned()),
    ];
    let remarks: String = remarks.into_iter().flatten().map(|remark| format!(", {remark}")).collect();
    let title = action(line.action) + " " + Tone::Strong.of(&line.address) + remarks;
    page.line(title + place(line.file.as_deref(), line.line));
    page.indented(|page| {
        if line.puts_data_at_stake() {
            page.line(
                Tone::Danger.of("Data is at stake.") + line.stateful_because.as_ref().map(|why| format!(" {why}")),
            );
        }
        let mut attributes: Vec<&Attribute> = line.attributes.iter().collect();
        attributes.sort_by_key(|attribute| !attribute.forces_replacement);
        attributes.into_iter().for_each(|attribute| page.line(change(attribute, line.action)));
    });
}

fn change(attribute: &Attribute, action: Action) -> Text {
    let show =
        |value: &Value| if attribute.sensitive { Tone::Faint.of("(sensitive)") } else { value.to_string().into() };
    let planned = if attribute.unknown { Tone::Faint.of("(known after apply)") } else { show(&attribute.planned) };
    let values = match action {
        Action::Create => planned,
        Action::Delete | Action::Forget => show(&attribute.live),
        _ => show(&attribute.live) + " → " + planned,
    };
    let drifted = matches!(attribute.cause, Cause::Drift | Cause::Both)
        .then(|| Tone::Caution.of("  changed outside, from ") + show(&attribute.state));
    let forces = attribute.forces_replacement.then(|| Tone::Danger.of("  forces replacement"));
    Text::from(format!("{}: ", attribute.path)) + values + forces + drifted
}

fn signatures(page: &mut Page, item: &SignedItem) {
    for signature in &item.signatures {
        let basis = match signature.basis {
            Basis::SecondPerson => "",
            Basis::SelfSignOff => ", who took part in the change",
            Basis::OneOfTwo => ", as one of two",
            Basis::ActedAlone => ", the only approver",
        };
        let reason = signature.reason.as_ref().map(|reason| format!(": {reason}"));
        let when = format!("{basis}, at {}", format::time(signature.at));
        page.line(Tone::Good.of(format!("Signed by {}", signature.by)) + when + reason);
    }
    if !item.signed {
        let lack = if item.signatures.is_empty() { "Unsigned" } else { "Needs another signature" };
        page.line(Tone::Caution.of(lack) + Tone::Faint.of(format!(" (item {})", item.item.id)));
    }
}

fn action(action: Action) -> Text {
    match action {
        Action::Create => Tone::Good.of("+ create"),
        Action::Update => Tone::Caution.of("~ update"),
        Action::Replace => Tone::Danger.of("± replace"),
        Action::Delete => Tone::Danger.of("- delete"),
        Action::Forget => Tone::Danger.of(". forget"),
        Action::Import => Tone::Plain.of("< import"),
        Action::Move => Tone::Plain.of("> move"),
        Action::Unknown => Tone::Danger.of("? unknown action on"),
    }
}

fn place(file: Option<&str>, line: Option<u32>) -> Option<Text> {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    file.map(|file| Tone::Faint.of(format!("  {file}{line}")))
}
