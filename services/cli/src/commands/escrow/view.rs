//! Escrow and readiness, for people.

use chrono::{DateTime, Utc};
use interlock_protocol::api::escrow::{Escrow, EscrowCheck, EscrowStatus, Readiness, ReadinessGap};

use crate::output::{Page, Text, Tone, format};

const NO_ESCROW: &str = "State has no copy outside this server. To see how to set one up:";

pub fn escrow(escrow: Escrow) -> Page {
    let (tone, status) = match escrow.status {
        EscrowStatus::Off => (Tone::Caution, "off"),
        EscrowStatus::UpToDate => (Tone::Good, "up to date"),
        EscrowStatus::Copying => (Tone::Plain, "copying"),
        EscrowStatus::Failing => (Tone::Danger, "failing"),
    };
    let mut page = Page::saying(Text::from("Escrow is ") + tone.of(status));
    let Some(place) = &escrow.place else {
        page.step(NO_ESCROW, &["escrow", "set", "--help"]);
        return page;
    };
    let behind = |since| format!("{}, the oldest of {}", format::count(escrow.behind, "state"), format::time(since));
    page.fields([
        ("Place", place.to_string().into()),
        ("Account", escrow.account.clone().into()),
        ("Copied", format::count(escrow.copied, "state").into()),
        ("Last copy", escrow.last_copy_at.map(format::time).into()),
        ("Behind by", escrow.behind_since.map(behind).into()),
        ("Current state missing", escrow.workspaces_behind.join(", ").into()),
        ("Last check", escrow.checked_at.map(format::time).into()),
    ]);
    page.section(Tone::Strong.of("Recipients"), |page| {
        escrow.recipients.iter().for_each(|key| page.line(key.as_str()))
    });
    page.section(Tone::Danger.of("Last error"), |page| {
        page.paragraph(Tone::Plain, escrow.error.as_deref().unwrap_or_default());
        if let Some(next) = escrow.next_attempt_at {
            let attempts = format::count(escrow.attempts, "attempt");
            page.line(format!("{attempts} failed. Nothing is skipped, and the next is at {}.", format::time(next)));
        }
    });
    page.section(Tone::Caution.of("The last check could not read the copies"), |page| {
        page.paragraph(Tone::Plain, escrow.check_error.as_deref().unwrap_or_default());
    });
    page.gap();
    warnings(&escrow).for_each(|warning| page.line(warning));
    page
}

pub fn warnings(escrow: &Escrow) -> impl Iterator<Item = Text> + use<> {
    escrow.warnings.clone().into_iter().map(|warning| Tone::Caution.of("warning: ") + warning.message)
}

pub fn check(check: EscrowCheck) -> Page {
    let mut page = Page::saying(format!("Intact in escrow: {}.", format::count(check.intact, "current state")));
    page.section(Tone::Danger.of("Missing or altered"), |page| check.lost.into_iter().for_each(|name| page.line(name)));
    page
}

pub fn readiness(workspaces: Vec<Readiness>) -> Page {
    let rows = workspaces.iter().map(|one| {
        let kept = if one.external { " seen" } else { "" };
        let gaps: Vec<&str> = one.gaps.iter().map(|gap| gap.words()).collect();
        [
            one.workspace.as_str().into(),
            format!("{}{kept}", one.versions).into(),
            time_or(one.escrowed_at, "no"),
            time_or(one.rehearsed_at, "never"),
            if one.ready { Tone::Good.of("ready") } else { Tone::Caution.of(gaps.join(", ")) },
        ]
    });
    let mut page = Page::list(["WORKSPACE", "VERSIONS", "ESCROWED", "REHEARSED", "READINESS"], rows, "No workspaces.");
    match workspaces.iter().find(|one| !one.ready).map(|one| (one.gaps.as_slice(), &one.workspace)) {
        Some((gaps, _)) if gaps.contains(&ReadinessGap::NoEscrow) => page.step(NO_ESCROW, &["escrow", "set", "--help"]),
        Some(([ReadinessGap::NotCopied, ..], _)) => page.step("To see why a copy is missing:", &["escrow", "show"]),
        Some(([ReadinessGap::NotVersioned, ..], name)) => page.step("A plan takes a copy:", &["run", "start", name]),
        Some((_, name)) => page.step("To rehearse a restore:", &["state", "drill", name, "--identity", "FILE"]),
        None => {}
    }
    page
}

fn time_or(at: Option<DateTime<Utc>>, otherwise: &str) -> Text {
    at.map_or_else(|| otherwise.to_owned(), format::time).into()
}
