//! What searches of the audit log show.

use interlock_protocol::api::{AuditEvent, AuditKey, Destruction, ResourceLife, Weakening, WeakeningStatus};
use serde_json::Value;

use crate::output::{Page, Text, Tone, format};

const TELLING_DETAILS: [&str; 13] = [
    "name",
    "address",
    "key",
    "role",
    "after",
    "summary",
    "override",
    "item_kind",
    "trigger",
    "verdict",
    "serial",
    "reason",
    "message",
];

pub fn destructions(found: Vec<Destruction>, pattern: &str) -> Page {
    let mut page = Page::default();
    if found.is_empty() {
        page.line(format!("Interlock has destroyed nothing that matches {pattern}."));
        if !pattern.contains('*') {
            let wider = format!("*{pattern}*");
            page.step("A pattern matches a whole name. To match a part:", &["audit", "who-destroyed", &wider]);
        }
    }
    for destruction in found {
        page.gap();
        describe_destruction(&mut page, destruction);
    }
    page
}

fn describe_destruction(page: &mut Page, found: Destruction) {
    let how = if found.action == "replace" { "destroyed and replaced" } else { "destroyed" };
    let others: Vec<String> = found.authors.into_iter().filter(|author| *author != found.author).collect();
    page.line(Tone::Danger.of(&found.address) + format!(" was {how} at {}", format::time(found.at)));
    let facts = [
        ("Formerly", found.former_addresses.join(", ").into()),
        ("Deposed object", found.deposed.into()),
        ("Identifier", found.real_id.into()),
        ("ARN", found.arn.into()),
        ("Workspace", found.workspace.into()),
        ("Run", found.run.into()),
        ("Commit", format!("{} {}", format::commit(&found.commit), found.subject).into()),
        ("Author", found.author.into()),
        ("Other authors", others.join(", ").into()),
        ("Asked for by", found.asked_by.into()),
        ("Signed by", found.signed_by.join(", ").into()),
        ("Exempted by", found.exempted_by.into()),
        ("Reason", found.reason.into()),
        ("Approved by", found.approved_by.into()),
    ];
    page.fields(facts.into_iter().chain(found.pull_requests.iter().map(|pull| {
        ("Pull request", format!("#{} {}, {} {}", pull.number, pull.title, pull.people(), pull.url).into())
    })));
}

pub fn key(key: AuditKey, earlier: bool) -> Page {
    let mut page = Page::default();
    let keys = if earlier { key.earlier } else { vec![key.key] };
    keys.into_iter().for_each(|key| page.line(key));
    page
}

pub fn events(events: Vec<AuditEvent>, kind: Option<&str>) -> Page {
    let rows = events.into_iter().map(|event| {
        let tone = match event.kind.as_str() {
            "resource.destroyed" | "resource.forgotten" => Tone::Danger,
            "guard.changed"
            | "state.replaced"
            | "state.accepted"
            | "state.lost"
            | "server.restored"
            | "state.force_unlocked"
            | "access.refused"
            | "account.sign_in_failed"
            | "break_glass.opened" => Tone::Caution,
            _ => Tone::Plain,
        };
        let about = about(&event);
        let at = format::time(event.at);
        [
            event.seq.to_string().into(),
            at.into(),
            tone.of(event.kind),
            event.actor.into(),
            event.workspace.into(),
            about,
        ]
    });
    let none = match kind {
        Some(kind) => format!("No event of the kind {kind:?} matches. Without --kind, you see which kinds there are."),
        None => "No event matches.".to_owned(),
    };
    Page::list(["SEQ", "AT", "KIND", "ACTOR", "WORKSPACE", "ABOUT"], rows, &none)
}

/// What the event concerns, in a line. `--json` has all of its details.
fn about(event: &AuditEvent) -> Text {
    let details = TELLING_DETAILS.into_iter().filter_map(|key| match event.details.get(key)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(format!("{key} {number}")),
        _ => None,
    });
    let parts: Vec<String> = event.address.clone().into_iter().chain(details).collect();
    format::shorten(&parts.join(", "), 90).into()
}

pub fn life(life: ResourceLife) -> Page {
    let ResourceLife { workspace, address, also_known_as, events, has_older } = life;
    let mut page = Page::saying(format!("{address} in {workspace}"));
    page.fields([("Also known as", also_known_as.join(", ").into())]);
    page.gap();
    if events.is_empty() {
        page.line("No apply has touched it.");
        page.step("To find a resource by a part of its name:", &["audit", "search", &format!("*{address}*")]);
    }
    page.columns(events.iter().map(|event| {
        let what = match (event.kind.split_once('.').unwrap_or_default().1, event.text("override")) {
            (act @ ("signed" | "signature_withdrawn"), _) => {
                format!("override {} by {}", format::words(act), event.actor).into()
            }
            ("restored", Some(kind)) => Tone::Good.of(format!("undone: {}", format::words(kind))),
            (_, Some(kind)) => if event.has("weakens") { Tone::Caution } else { Tone::Plain }.of(format::words(kind)),
            (effect @ ("destroyed" | "forgotten"), _) => Tone::Danger.of(effect),
            (effect, _) => effect.into(),
        };
        let signers = event.texts("signed_by").collect::<Vec<_>>().join(", ");
        [
            format::time(event.at).into(),
            what,
            event.address.clone().filter(|own| *own != address).into(),
            event.real_id.clone().into(),
            event.text("deposed").map(|key| format!("deposed object {key}")).into(),
            event.text("commit").map(format::commit).into(),
            event.author().into(),
            (!signers.is_empty()).then(|| format!("signed by {signers}")).into(),
            event.run.clone().into(),
        ]
    }));
    if has_older {
        page.step("For older events:", &["audit", "search", "--workspace", &workspace, "--address", &address]);
    }
    page
}

pub fn weakenings(found: Vec<Weakening>) -> Page {
    let rows = found.into_iter().map(|row| {
        let status = match row.status {
            WeakeningStatus::InForce => Tone::Danger.of("not back"),
            WeakeningStatus::Restored => Tone::Good.of("back"),
            WeakeningStatus::Pending => Tone::Caution.of("pending"),
            other => format::words(other).into(),
        };
        [
            format::time(row.at).into(),
            status + row.destroyed.map(|_| ", destroyed"),
            row.workspace.into(),
            row.address.into(),
            row.kind.into(),
            row.author.into(),
            row.signed_by.join(", ").into(),
            row.commit.as_deref().map(format::commit).into(),
        ]
    });
    let headings = ["AT", "STATUS", "WORKSPACE", "ADDRESS", "OVERRIDE", "AUTHOR", "SIGNED BY", "COMMIT"];
    Page::list(headings, rows, "No weakened guard matches.")
}
