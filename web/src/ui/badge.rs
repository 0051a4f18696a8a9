//! Statuses and actions as badges: always a word and a shape, and only then a colour.

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_protocol::api::approvals::{DecisionResult, Divergence, Step};
use interlock_protocol::api::{RequestStatus, RunStatus};
use interlock_review::Action;
use interlock_review::outcome::Progress;

#[derive(Debug, Clone, Copy, Template)]
#[template(ext = "html", source = r#"<span class="badge {{ tone }}">{{ super::icon(icon) }}{{ label }}</span>"#)]
pub struct Badge {
    pub label: &'static str,
    pub tone: Tone,
    pub icon: &'static str,
}

impl HtmlSafe for Badge {}

/// It displays as its CSS class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    #[default]
    Neutral,
    Info,
    Success,
    Warning,
    Danger,
}

pub trait Badged {
    fn badge(&self) -> Badge;
}

fn badge(label: &'static str, tone: Tone, icon: &'static str) -> Badge {
    Badge { label, tone, icon }
}

impl Badged for RunStatus {
    fn badge(&self) -> Badge {
        match self {
            RunStatus::Queued => badge("Queued", Tone::Neutral, "clock"),
            RunStatus::Planning => badge("Planning", Tone::Info, "working"),
            RunStatus::AwaitingApproval => badge("Awaiting approval", Tone::Warning, "pen"),
            RunStatus::Approved => badge("Approved", Tone::Info, "clock"),
            RunStatus::Applying => badge("Applying", Tone::Info, "working"),
            RunStatus::Applied => badge("Applied", Tone::Success, "check"),
            RunStatus::NoChanges => badge("No changes", Tone::Success, "equal"),
            RunStatus::Planned => badge("Planned", Tone::Neutral, "check"),
            RunStatus::Blocked => badge("Blocked", Tone::Danger, "stop"),
            RunStatus::Rejected => badge("Rejected", Tone::Danger, "cross"),
            RunStatus::Superseded => badge("Superseded", Tone::Neutral, "arrow"),
            RunStatus::Stale => badge("Stale", Tone::Neutral, "clock"),
            RunStatus::Cancelled => badge("Cancelled", Tone::Neutral, "stop"),
            RunStatus::Failed => badge("Failed", Tone::Danger, "cross"),
            RunStatus::Interrupted => badge("Interrupted", Tone::Danger, "alert"),
        }
    }
}

impl Badged for Action {
    fn badge(&self) -> Badge {
        match self {
            Action::Create => badge("Create", Tone::Success, "plus"),
            Action::Update => badge("Update", Tone::Info, "tilde"),
            Action::Replace => badge("Replace", Tone::Danger, "swap"),
            Action::Delete => badge("Destroy", Tone::Danger, "minus"),
            Action::Forget => badge("Forget", Tone::Warning, "unlock"),
            Action::Import => badge("Import", Tone::Neutral, "plus"),
            Action::Move => badge("Move", Tone::Neutral, "arrow"),
            Action::Unknown => badge("Unknown action", Tone::Danger, "question"),
        }
    }
}

impl Badged for Progress {
    fn badge(&self) -> Badge {
        match self {
            Progress::Done => badge("Done", Tone::Success, "check"),
            Progress::Failed => badge("Failed", Tone::Danger, "cross"),
            Progress::NotStarted => badge("Never began", Tone::Neutral, "stop"),
            Progress::Unknown => badge("Unknown", Tone::Warning, "question"),
        }
    }
}

impl Badged for RequestStatus {
    fn badge(&self) -> Badge {
        match self {
            RequestStatus::Pending => badge("Pending", Tone::Warning, "clock"),
            RequestStatus::Done => badge("Done", Tone::Success, "check"),
            RequestStatus::Rejected => badge("Rejected", Tone::Danger, "cross"),
            RequestStatus::Void => badge("Void", Tone::Neutral, "stop"),
        }
    }
}

impl Badged for Step {
    fn badge(&self) -> Badge {
        match self {
            Step::Failed => badge("Failed", Tone::Danger, "cross"),
            Step::Destroying => badge("Destroying", Tone::Info, "working"),
            Step::Creating => badge("Creating", Tone::Info, "working"),
            Step::Updating => badge("Updating", Tone::Info, "working"),
            Step::HalfDone => badge("Half replaced", Tone::Info, "swap"),
            Step::Waiting => badge("Waiting", Tone::Neutral, "clock"),
            Step::Done => badge("Done", Tone::Success, "check"),
        }
    }
}

impl Badged for Divergence {
    fn badge(&self) -> Badge {
        match self {
            Divergence::New => badge("New", Tone::Info, "plus"),
            Divergence::Changed => badge("Differs", Tone::Warning, "tilde"),
            Divergence::Uncertain => badge("May differ", Tone::Warning, "question"),
            Divergence::Gone => badge("Gone", Tone::Neutral, "minus"),
        }
    }
}

impl Badged for DecisionResult {
    fn badge(&self) -> Badge {
        match self {
            DecisionResult::Refused => badge("Refused", Tone::Danger, "cross"),
            DecisionResult::Waiting => badge("Still waiting", Tone::Warning, "pen"),
            DecisionResult::Approved => badge("Approved", Tone::Success, "check"),
        }
    }
}
