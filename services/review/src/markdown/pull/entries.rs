//! The lines, overrides and findings of several workspaces, sorted by danger and cut to fit.

use super::{PlanResult, Planned};
use crate::markdown::inert::code;
use crate::markdown::{Room, entry};
use crate::outline::{self, Entry, Group};

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Data,
    Guards,
    Blocks,
    Moves,
    Signature,
    Notes,
    Routine,
}

struct Slot<'a> {
    section: Section,
    workspace: &'a str,
    entry: Entry<'a>,
    /// Empty while it is left out.
    text: String,
    is_explained: bool,
}

pub(super) struct Sections<'a>(Vec<Slot<'a>>);

impl<'a> Sections<'a> {
    /// Names lost data and weakened guards, before anything else takes room.
    pub fn gravest_of(previews: &[&Planned<'a>], room: &mut Room) -> Sections<'a> {
        let mut slots = Vec::new();
        for planned in previews {
            let PlanResult::Reviewed(review) = planned.result else { continue };
            slots.extend(outline::entries(review).into_iter().map(|entry| Slot {
                section: Section::of(entry),
                workspace: planned.workspace,
                entry,
                text: String::new(),
                is_explained: false,
            }));
        }
        slots.sort_by_key(|slot| slot.section);
        let mut sections = Sections(slots);
        sections.name(Section::Data, 2, room);
        sections.name(Section::Guards, 2, room);
        sections.name(Section::Blocks, 3, room);
        sections
    }

    /// Naming every danger matters more than explaining one, but the way to avoid a destroy matters most.
    pub fn fill(&mut self, room: &mut Room) {
        self.name(Section::Moves, 3, room);
        for section in [Section::Moves, Section::Blocks, Section::Data, Section::Guards] {
            self.explain(section, 3, room);
        }
        for section in [Section::Data, Section::Guards, Section::Blocks, Section::Signature] {
            self.name(section, 1, room);
        }
        for section in [Section::Moves, Section::Blocks, Section::Data, Section::Guards, Section::Signature] {
            self.explain(section, 1, room);
        }
        if self.left_out().0 == 0 {
            self.name(Section::Notes, 1, room);
            self.explain(Section::Notes, 1, room);
            self.name(Section::Routine, 1, room);
        }
    }

    /// How many dangers are not named, how many entries are not explained, and how many others are left out.
    pub fn left_out(&self) -> (usize, usize, usize) {
        let number = |is_meant: fn(&Slot) -> bool| self.0.iter().filter(|slot| is_meant(slot)).count();
        (
            number(|slot| slot.text.is_empty() && slot.entry.group() <= Group::NeedsSignature),
            number(|slot| !slot.text.is_empty() && !slot.is_explained && slot.section != Section::Routine),
            number(|slot| slot.text.is_empty() && slot.entry.group() > Group::NeedsSignature),
        )
    }

    /// What is shown, and what is folded away.
    pub fn text(&self) -> (String, String) {
        let (mut shown, mut folded) = (String::new(), String::new());
        for slots in self.0.chunk_by(|one, other| one.section == other.section) {
            let (section, all) = (slots[0].section, slots.len());
            let (heading, text) = (section.heading(), slots.iter().map(|slot| slot.text.as_str()).collect::<String>());
            match section {
                _ if text.is_empty() => {}
                Section::Notes | Section::Routine => {
                    folded += &format!("<details><summary>{heading} ({all})</summary>\n\n{text}\n</details>\n\n");
                }
                _ => shown += &format!("#### {heading}\n\n{text}"),
            }
        }
        (shown, folded)
    }

    /// Within one of `parts` equal parts of the room.
    fn name(&mut self, section: Section, parts: usize, room: &mut Room) {
        let is_unnamed = |slot: &Slot| slot.section == section && slot.text.is_empty();
        let titles = room.take_share(parts, self.0.iter().filter(|slot| is_unnamed(slot)).map(Slot::title));
        for (slot, title) in self.0.iter_mut().filter(|slot| is_unnamed(slot)).zip(titles) {
            slot.text = title;
        }
    }

    fn explain(&mut self, section: Section, parts: usize, room: &mut Room) {
        let share = room.0 / parts;
        let mut part = Room(share);
        for slot in &mut self.0 {
            if slot.section == section
                && !slot.text.is_empty()
                && !slot.is_explained
                && let Some(details) = part.take(entry::details(slot.entry))
            {
                slot.text += &details;
                slot.is_explained = true;
            }
        }
        room.0 -= share - part.0;
    }
}

impl Slot<'_> {
    fn title(&self) -> String {
        let workspace = code(self.workspace);
        match self.section {
            Section::Routine => format!("- {workspace}: {}", entry::row(self.entry).trim_start_matches("- ")),
            _ => format!("In {workspace}: {}", entry::title(self.entry)),
        }
    }
}

impl Section {
    fn of(entry: Entry) -> Section {
        match (entry, entry.group()) {
            (Entry::Line(line), _) if line.puts_data_at_stake() => Section::Data,
            (Entry::Override(_), Group::NeedsSignature) => Section::Guards,
            (_, Group::Blocks) => Section::Blocks,
            (Entry::Finding(finding), _) if finding.hcl.is_some() => Section::Moves,
            (_, Group::NeedsSignature) => Section::Signature,
            (_, Group::Notes) => Section::Notes,
            (_, Group::Routine) => Section::Routine,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Section::Data => "Data is at stake",
            Section::Guards => "Weakened guards",
            Section::Blocks => "What blocks a plan",
            Section::Moves => "How to avoid a destroy",
            Section::Signature => Group::NeedsSignature.heading(),
            Section::Notes => Group::Notes.heading(),
            Section::Routine => Group::Routine.heading(),
        }
    }
}
