//! Pull requests, for people.

use interlock_protocol::api::previews::{PreviewOf, PullRequest, PullStage, PullStanding, WorkspacePreview};

use crate::commands::run;
use crate::output::{Page, Text, Tone, format};

const ADDRESSES_SHOWN: usize = 10;

pub fn list(pulls: Vec<PullRequest>) -> Page {
    let rows = pulls.iter().map(|pull| {
        let names: Vec<&str> = pull.previews.iter().map(|preview| preview.workspace.as_str()).collect();
        [
            pull.repo.as_str().into(),
            pull.number.to_string().into(),
            standing(pull),
            format::shorten(&names.join(", "), 30).into(),
            pull.author.as_str().into(),
            format::shorten(&pull.title, 40).into(),
        ]
    });
    Page::list(["REPO", "#", "PREVIEW", "WORKSPACES", "AUTHOR", "TITLE"], rows, "No pull requests.")
}

pub fn details(pull: PullRequest) -> Page {
    let mut page =
        Page::saying(Tone::Strong.of(format!("Pull request #{} of {}: ", pull.number, pull.repo)) + standing(&pull));
    let base = pull.base_commit.as_deref().map(|commit| format!(" at {}", format::commit(commit)));
    page.fields([
        ("Title", pull.title.as_str().into()),
        ("Author", pull.author.as_str().into()),
        ("Head", format!("{} at {}", pull.head_branch, format::commit(&pull.head_commit)).into()),
        ("Base", format!("{}{}", pull.base_branch, base.unwrap_or_default()).into()),
        ("Allowed by", pull.allowed_by.as_deref().into()),
        ("Forge", pull.forge_url.as_str().into()),
        ("Page", pull.url.as_str().into()),
    ]);
    if let Some(message) = &pull.message {
        page.gap();
        page.paragraph(Tone::Caution, message);
    }
    if pull.stage == PullStage::Previewed && pull.previews.is_empty() {
        page.gap();
        page.line("It concerns no workspace.");
    }
    page.section(Tone::Strong.of("Conflicts"), |page| pull.conflicts.iter().for_each(|file| page.line(file.as_str())));
    page.section(Tone::Strong.of("Workspaces"), |page| page.columns(pull.previews.iter().map(preview)));
    for overlap in &pull.overlaps {
        let heading = format!("Pull request #{} also changes these in {}", overlap.number, overlap.workspace);
        page.section(Tone::Caution.of(heading), |page| {
            overlap.addresses.iter().take(ADDRESSES_SHOWN).for_each(|address| page.line(address.as_str()));
            if overlap.addresses.len() > ADDRESSES_SHOWN {
                page.line(format!("and {} more", overlap.addresses.len() - ADDRESSES_SHOWN));
            }
        });
    }
    let runs = || pull.previews.iter().filter_map(|preview| preview.run.as_ref());
    if let Some(run) = runs().find(|run| run.error.is_some()) {
        page.step("To see why a preview has no result:", &["run", "show", &run.id]);
    } else if let Some(run) = runs().max_by_key(|run| run.signatures) {
        page.step("To read a preview:", &["run", "show", &run.id]);
    }
    if pull.may_preview && pull.previews.iter().any(|preview| preview.outdated) {
        page.step("To plan on the base as it is now:", &["pull", "preview", &pull.repo, &pull.number.to_string()]);
    }
    page
}

/// For a run that is a preview.
pub fn origin(page: &mut Page, preview: Option<&PreviewOf>) {
    let Some(PreviewOf { repo, number, head_commit, base_commit, is_current, .. }) = preview else { return };
    let (head, base) = (format::commit(head_commit), format::commit(base_commit));
    let since = if *is_current { "" } else { " The pull request has moved on since." };
    let text = format!(
        "This preview can never be signed or applied. It plans {head} of pull request #{number} of {repo}, as merged into {base}.{since}"
    );
    page.gap();
    page.paragraph(Tone::Plain, &text);
}

fn standing(pull: &PullRequest) -> Text {
    use PullStanding::*;
    let tone = match pull.standing() {
        Planning => Tone::Plain,
        Planned => Tone::Good,
        NeedsAllowance | NeedsSignatures | Cancelled => Tone::Caution,
        Conflict | Failed | Blocked => Tone::Danger,
        Merged | Closed | NothingToPlan => Tone::Faint,
    };
    tone.of(format::words(pull.standing()))
}

fn preview(preview: &WorkspacePreview) -> [Text; 6] {
    let run = preview.run.as_ref();
    let without = if preview.switched_off { "previews are off" } else { "no preview" };
    let status = run.map_or_else(|| Tone::Faint.of(without), |run| run::view::status(run.status));
    let signatures = run.map(|run| run.signatures).filter(|count| *count > 0);
    [
        preview.workspace.as_str().into(),
        status + preview.outdated.then(|| Tone::Caution.of(", outdated")),
        run.and_then(|run| run.summary).map(|plan| format!("+{} ~{} -{}", plan.add, plan.change, plan.destroy)).into(),
        signatures.map(|count| Tone::Caution.of(format!("{count} to sign after the merge"))).into(),
        run.map(|run| run.id.as_str()).into(),
        Tone::Faint.of(&preview.reason),
    ]
}
