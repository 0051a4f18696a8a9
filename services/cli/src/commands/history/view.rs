//! Versions and their differences, for people.

use interlock_protocol::api::history::{StateDiff, StateVersion};
use interlock_review::Mark;
use interlock_review::inventory::{AttributeChange, ChangeKind, ObjectChange};

use crate::output::{Page, Text, Tone, format};

pub fn versions(versions: Vec<StateVersion>) -> Page {
    let rows = versions.into_iter().map(|version| {
        [
            version.id.into(),
            version.serial.to_string().into(),
            format!("{:.8}", version.lineage).into(),
            version.resources.to_string().into(),
            format::time(version.created_at).into(),
            version.source.to_string().into(),
            version.run.or(version.created_by).into(),
            version.commit.as_deref().map(format::commit).into(),
            version.author.into(),
            version.current.then(|| Tone::Good.of("current")).into(),
        ]
    });
    let headings = ["ID", "SERIAL", "LINEAGE", "RESOURCES", "WRITTEN", "SOURCE", "BY", "COMMIT", "AUTHOR", ""];
    Page::list(headings, rows, "No versions.")
}

/// Such as `ID, serial 4, written 2030-01-01 12:00 UTC`.
pub fn version(version: &StateVersion) -> String {
    format!("{}, serial {}, written {}", version.id, version.serial, format::time(version.created_at))
}

pub fn diff(diff: StateDiff) -> Page {
    let mut page = Page::saying(Tone::Strong.of(format!("Objects: {}.", diff.comparison.summary())));
    page.fields([("From", version(&diff.from).into()), ("To", version(&diff.to).into())]);
    page.gap();
    for change in &diff.comparison.objects {
        page.line(heading(change));
        page.indented(|page| change.attributes.iter().for_each(|change| attribute(page, change)));
    }
    page.section(Tone::Strong.of("Outputs"), |page| {
        page.columns(diff.comparison.outputs.iter().map(|output| [kind(output.change), output.name.as_str().into()]));
    });
    diff.remarks().into_iter().for_each(|remark| page.notice(remark));
    page
}

fn kind(change: ChangeKind) -> Text {
    let tone = match change {
        ChangeKind::Removed | ChangeKind::Replaced => Tone::Danger,
        ChangeKind::Changed | ChangeKind::Moved => Tone::Caution,
        ChangeKind::Added => Tone::Good,
    };
    tone.of(change.to_string())
}

fn heading(change: &ObjectChange) -> Text {
    let asides = [
        change.real_id.clone(),
        change.deposed.as_ref().map(|key| format!("deposed object {key}")),
        change.previous_address.as_ref().map(|address| format!("was {address}")),
        change.tainted.map(|is_tainted| if is_tainted { "now tainted" } else { "no longer tainted" }.to_owned()),
    ];
    let asides: String = asides.into_iter().flatten().flat_map(|aside| ["  ".to_owned(), aside]).collect();
    kind(change.change) + " " + Tone::Strong.of(&change.address) + Tone::Faint.of(asides)
}

fn attribute(page: &mut Page, change: &AttributeChange) {
    let Some(lines) = &change.diff else {
        return page.line(format!("{}: {}", change.path, change.texts().join(" → ")));
    };
    page.line(format!("{}:", change.path));
    for line in lines {
        let (tone, sign) = match line.mark {
            Mark::Same => (Tone::Plain, ' '),
            Mark::Removed => (Tone::Danger, '-'),
            Mark::Added => (Tone::Good, '+'),
            Mark::Skipped => (Tone::Faint, '…'),
        };
        page.line(tone.of(format!("  {sign} {}", line.text)));
    }
}
