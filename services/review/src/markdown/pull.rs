//! The one comment on a pull request, which covers all its workspaces.
//!
//! What is dangerous comes first, whichever workspace it is in. Every line begins with words of ours, and all other
//! text passes through `inert`, so none of it can become markup, a mention or a quick action.

mod entries;
#[cfg(test)]
mod tests;

use self::entries::Sections;
use super::inert::{code, prose};
use super::{Room, SMALLEST_LIMIT};
use crate::outline::{count, names, shorten};
use crate::{Review, Summary, Verdict};

/// Kept free for headings, folds and the words that say what is left out.
const FRAME_CHARS: usize = 1_500;
const MAX_NOTE_CHARS: usize = 600;

pub struct Comment<'a> {
    /// The pull request's page in Interlock.
    pub url: &'a str,
    pub head: &'a str,
    pub base: &'a str,
    pub stage: Stage<'a>,
    pub previews: Vec<Planned<'a>>,
    pub overlaps: Vec<Overlap<'a>>,
    /// The runs that the merge led to.
    pub outcomes: Vec<Outcome<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage<'a> {
    Unexamined,
    /// With the reason and the next step.
    AwaitsAllowance(&'a str),
    /// With the files, where they are known.
    Conflicts(&'a [String]),
    /// With the reason and the next step.
    NotPreviewed(&'a str),
    Examined,
    Merged,
    Closed,
}

pub struct Planned<'a> {
    pub workspace: &'a str,
    pub url: String,
    pub result: PlanResult<'a>,
    /// The base has changed what the workspace reads since.
    pub is_outdated: bool,
}

#[derive(Clone, Copy)]
pub enum PlanResult<'a> {
    UnderWay,
    Reviewed(&'a Review),
    /// With the reason, if there is one.
    Missing(Option<&'a str>),
}

/// Another open pull request changes the same objects.
pub struct Overlap<'a> {
    pub number: i64,
    pub url: String,
    pub workspace: &'a str,
    pub addresses: &'a [String],
}

pub struct Outcome<'a> {
    pub workspace: &'a str,
    pub url: String,
    pub fate: Fate,
    pub summary: Option<Summary>,
    /// Its plan has something to sign that the preview did not show.
    pub has_surprises: bool,
    /// Why it failed, what it waits for, or how its plan differs from the preview.
    pub notes: Vec<String>,
}

/// From worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Interrupted,
    Failed,
    Blocked,
    Rejected,
    /// Cancelled after its approval, so a part may have been applied.
    Stopped,
    #[strum(serialize = "not applied")]
    NotApplied,
    #[strum(serialize = "waits for a signature")]
    AwaitsSignature,
    #[strum(serialize = "waits for approval")]
    AwaitsApproval,
    Planning,
    Approved,
    Applying,
    #[strum(serialize = "waits for its turn")]
    AwaitsTurn,
    Applied,
    #[strum(serialize = "no changes")]
    NoChanges,
}

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Standing {
    Blocked,
    #[strum(serialize = "not planned")]
    Missing,
    #[strum(serialize = "needs a signature")]
    NeedsSignature,
    Planning,
    Safe,
    #[strum(serialize = "no changes")]
    NoChanges,
}

/// At most `max_bytes` long, if those hold [`SMALLEST_LIMIT`] characters.
pub fn render(comment: &Comment, max_bytes: usize) -> String {
    let mut limit = max_bytes;
    loop {
        let text = within_chars(comment, limit);
        if text.len() <= max_bytes || limit <= SMALLEST_LIMIT {
            return text;
        }
        limit = (limit * max_bytes / text.len()).min(limit - limit / 20);
    }
}

fn within_chars(comment: &Comment, limit: usize) -> String {
    let mut room = Room(limit.max(SMALLEST_LIMIT) - FRAME_CHARS);
    let lead = room.take(lead(comment)).unwrap_or_default();
    let mut previews: Vec<&Planned> = comment.previews.iter().collect();
    previews.sort_by_key(|planned| (planned.standing(), planned.workspace));
    let mut outcomes: Vec<&Outcome> = comment.outcomes.iter().collect();
    outcomes.sort_by_key(|outcome| (outcome.fate, outcome.workspace));

    let outcome_rows = room.take_share(3, outcomes.iter().map(|outcome| outcome.row()));
    let mut sections = Sections::gravest_of(&previews, &mut room);
    let preview_rows = room.take_share(3, previews.iter().map(|planned| planned.row()));
    let overlap_rows = room.take_share(6, comment.overlaps.iter().map(Overlap::row));
    sections.fill(&mut room);

    let (unnamed, unexplained, others) = sections.left_out();
    let workspaces = (outcomes.len() - outcome_rows.len()).max(previews.len() - preview_rows.len());
    let others = others + comment.overlaps.len() - overlap_rows.len();
    let unlisted = match workspaces {
        0 => String::new(),
        _ => format!("> Left out of the list to fit: {}.\n\n", count(workspaces, "workspace")),
    };
    let (grave, mild) = sections.text();
    let preview = [grave, list("Other pull requests", &overlap_rows), list("Workspaces", &preview_rows), mild].concat();
    let preview = match outcomes.is_empty() || preview.is_empty() {
        true => preview,
        false => format!("<details><summary>The preview before the merge</summary>\n\n{preview}</details>\n"),
    };
    let (title, left_out) = (title(comment.stage, &previews, &outcomes), super::left_out(unnamed, unexplained, others));
    let outcomes = list("After the merge", &outcome_rows);
    format!("{}\n", format!("### Interlock: {title}\n\n{lead}{left_out}{unlisted}{outcomes}{preview}").trim_end())
}

/// Such as `1 to add, 0 to change, 2 to destroy`.
pub fn brief(Summary { add, change, destroy }: Summary) -> String {
    format!("{add} to add, {change} to change, {destroy} to destroy")
}

fn title(stage: Stage, previews: &[&Planned], outcomes: &[&Outcome]) -> String {
    match (stage, previews.first(), outcomes.first()) {
        (Stage::Merged, _, Some(worst)) => format!("merged, {}", worst.fate),
        (Stage::Merged, _, None) => "merged".to_owned(),
        (Stage::Closed, ..) => "closed without a merge".to_owned(),
        (Stage::Unexamined, ..) => Standing::Planning.to_string(),
        (Stage::AwaitsAllowance(_), ..) => "waits for a person to allow this commit".to_owned(),
        (Stage::Conflicts(_), ..) => "merge conflict".to_owned(),
        (Stage::NotPreviewed(_), ..) => "no preview".to_owned(),
        (Stage::Examined, Some(worst), _) => worst.standing().to_string(),
        (Stage::Examined, None, _) => "no workspace is concerned".to_owned(),
    }
}

fn lead(comment: &Comment) -> String {
    let (head, base) = (code(&format!("{:.8}", comment.head)), code(comment.base));
    let unfinished = comment.previews.iter().filter(|planned| planned.standing() == Standing::Planning).count();
    let words = match comment.stage {
        Stage::Unexamined => format!("Commit {head} has no preview yet."),
        Stage::AwaitsAllowance(message) | Stage::NotPreviewed(message) => note(message),
        Stage::Conflicts(files) => {
            let files = if files.is_empty() { String::new() } else { format!(" in {}", listed(files)) };
            format!("Commit {head} conflicts with {base}{files}. Resolve that, and it is planned.")
        }
        Stage::Examined if unfinished > 0 => format!(
            "Preview of commit {head}, as if merged into {base}. **Still planning: {}.**",
            count(unfinished, "workspace")
        ),
        Stage::Examined => format!("Preview of commit {head}, as if merged into {base}. A preview is never applied."),
        Stage::Merged if comment.outcomes.is_empty() => format!("No run has followed the merge into {base} so far."),
        Stage::Merged => format!("What was merged into {base} is planned anew, and only that plan can be applied."),
        Stage::Closed => format!("Nothing of commit {head} is applied."),
    };
    format!("{words} {}\n\n", link("Open in Interlock", comment.url))
}

impl Planned<'_> {
    fn standing(&self) -> Standing {
        match self.result {
            PlanResult::UnderWay => Standing::Planning,
            PlanResult::Missing(_) => Standing::Missing,
            PlanResult::Reviewed(review) => match review.verdict {
                Verdict::Blocked => Standing::Blocked,
                Verdict::NeedsSignOff => Standing::NeedsSignature,
                Verdict::Safe => Standing::Safe,
                Verdict::NoChanges => Standing::NoChanges,
            },
        }
    }

    fn row(&self) -> String {
        let more = match self.result {
            PlanResult::Reviewed(review) if review.totals().is_some_and(|totals| totals != Summary::default()) => {
                format!(" {}.", brief(review.summary))
            }
            PlanResult::Missing(Some(reason)) => format!(" {}", note(reason)),
            _ => String::new(),
        };
        let outdated = if self.is_outdated { " **The base has changed since this plan.**" } else { "" };
        format!("- {}: **{}**.{more}{outdated}\n", link(&code(self.workspace), &self.url), self.standing())
    }
}

impl Outcome<'_> {
    fn row(&self) -> String {
        let summary = self.summary.filter(|summary| *summary != Summary::default());
        let summary = summary.map(|summary| format!(" Plan: {}.", brief(summary))).unwrap_or_default();
        let notes: String = self.notes.iter().map(|text| format!(" {}", note(text))).collect();
        let surprises = if self.has_surprises { " **Not as previewed.**" } else { "" };
        format!("- {}: **{}**.{summary}{surprises}{notes}\n", link(&code(self.workspace), &self.url), self.fate)
    }
}

impl Overlap<'_> {
    fn row(&self) -> String {
        let other = link(&format!("Pull request {}", self.number), &self.url);
        format!("- {other} also changes {} in {}.\n", listed(self.addresses), code(self.workspace))
    }
}

impl Room {
    /// Takes what fits in one of `parts` equal parts of what is left, so that no list crowds out the others.
    fn take_share(&mut self, parts: usize, texts: impl Iterator<Item = String>) -> Vec<String> {
        let share = self.0 / parts;
        let mut part = Room(share);
        let taken = texts.map_while(|text| part.take(text)).collect();
        self.0 -= share - part.0;
        taken
    }
}

fn list(heading: &str, rows: &[String]) -> String {
    if rows.is_empty() { String::new() } else { format!("#### {heading}\n\n{}\n", rows.concat()) }
}

fn listed(texts: &[String]) -> String {
    prose(&names(texts.iter().map(String::as_str)))
}

fn note(text: &str) -> String {
    prose(&shorten(text, MAX_NOTE_CHARS))
}

/// `label` is Markdown, and `url` is one of Interlock's own: a link to another pull request would leave a note there.
fn link(label: &str, url: &str) -> String {
    format!("[{label}]({})", url.replace(' ', "%20").replace('(', "%28").replace(')', "%29"))
}
