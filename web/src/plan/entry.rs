//! A line, a change to a guard or a finding, with what people did about it.

use interlock_protocol::api::approvals::{Comment, reverts_drift};
use interlock_protocol::api::{RunDetail, SignedItem};
use interlock_review::{Finding, FindingKind, Line, Override, OverrideKind};

use super::Kind;
use crate::ui::{Badge, Badged, Prose};

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Line(&'a Line),
    Guard(&'a Override),
    Finding(&'a Finding),
}

pub struct Entry<'a> {
    pub subject: Subject<'a>,
    pub item: Option<&'a SignedItem>,
    /// The reader can sign it now.
    pub awaits_reader: bool,
    pub progress: Option<Badge>,
    /// Oldest first.
    pub comments: Vec<&'a Comment>,
    /// The page's address names it.
    pub is_focus: bool,
}

impl Entry<'_> {
    pub fn id(&self) -> &str {
        self.subject.id()
    }

    pub fn kind(&self) -> Kind {
        match self.subject {
            Subject::Line(line) if line.puts_data_at_stake() => Kind::Stateful,
            Subject::Line(line) if reverts_drift(line) => Kind::Reverted,
            Subject::Line(line) if line.needs_sign_off => Kind::Others,
            Subject::Line(line) => Kind::Routine(line.action),
            Subject::Guard(change) if change.needs_sign_off => Kind::Guards,
            Subject::Guard(_) => Kind::RecordedGuards,
            Subject::Finding(finding) if finding.blocks => Kind::Blocking,
            Subject::Finding(_) => Kind::Findings,
        }
    }

    pub fn signers(&self) -> String {
        let signatures = self.item.iter().flat_map(|item| &item.signatures);
        signatures.map(|signature| &*signature.by).collect::<Vec<_>>().join(", ")
    }
}

/// Where two must sign, an item stays unsigned after the reader has done their part.
pub fn awaits(detail: &RunDetail, item: &SignedItem, reader: &str) -> bool {
    let has_not_signed = item.signatures.iter().all(|signature| signature.by != reader);
    detail.you.sign && !item.signed && (has_not_signed || detail.you.break_glass)
}

impl<'a> Subject<'a> {
    pub fn all(lines: &'a [Line], guards: &'a [Override], findings: &'a [Finding]) -> impl Iterator<Item = Self> {
        let (lines, guards) = (lines.iter().map(Subject::Line), guards.iter().map(Subject::Guard));
        lines.chain(guards).chain(findings.iter().map(Subject::Finding))
    }

    pub fn id(self) -> &'a str {
        match self {
            Subject::Line(line) => &line.id,
            Subject::Guard(change) => &change.id,
            Subject::Finding(finding) => &finding.id,
        }
    }

    pub fn line(self) -> Option<&'a Line> {
        if let Subject::Line(line) = self { Some(line) } else { None }
    }

    pub fn needs_sign_off(self) -> bool {
        match self {
            Subject::Line(line) => line.needs_sign_off,
            Subject::Guard(change) => change.needs_sign_off,
            Subject::Finding(finding) => finding.needs_sign_off,
        }
    }

    pub fn puts_data_at_stake(self) -> bool {
        self.line().is_some_and(Line::puts_data_at_stake)
    }

    /// What it has in common with others of its kind.
    pub fn sort(self) -> String {
        match self {
            Subject::Line(line) => format!("{} {}", line.action.badge().label, line.resource_type),
            Subject::Guard(_) => "Weakened guard".to_owned(),
            Subject::Finding(_) => "Finding".to_owned(),
        }
    }

    /// For a guard or a finding.
    pub fn title(self) -> Prose {
        match self {
            Subject::Line(_) => Prose::default(),
            Subject::Guard(change) => guard_title(change.kind),
            Subject::Finding(finding) => Prose::new(finding_title(finding.kind)),
        }
    }
}

pub fn guard_title(kind: OverrideKind) -> Prose {
    let (name, happening) = match kind {
        OverrideKind::PreventDestroyRemoved => ("prevent_destroy", "removed"),
        OverrideKind::PreventDestroyAdded => ("prevent_destroy", "added"),
        OverrideKind::IgnoreChangesWidened => ("ignore_changes", "widened"),
        OverrideKind::IgnoreChangesNarrowed => ("ignore_changes", "narrowed"),
        OverrideKind::CreateBeforeDestroyRemoved => ("create_before_destroy", "removed"),
        OverrideKind::CreateBeforeDestroyAdded => ("create_before_destroy", "added"),
        OverrideKind::ReplaceTriggeredByChanged => ("replace_triggered_by", "changed"),
        OverrideKind::ForceDestroyEnabled => ("force_destroy", "turned on"),
        OverrideKind::ConditionRemoved => return Prose::new("Condition removed"),
        OverrideKind::DeletionProtectionDisabled => return Prose::new("Deletion protection turned off"),
        OverrideKind::FinalSnapshotSkipped => return Prose::new("Final snapshot skipped"),
        OverrideKind::RemovedWithoutDestroy => return Prose::new("Removed without being destroyed"),
        OverrideKind::GuardUnreadable => return Prose::new("Guard that cannot be read"),
    };
    Prose::default().code(name).text(format!(" {happening}"))
}

fn finding_title(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::PreventDestroyBlocked => "A guard stops this plan",
        FindingKind::PlanErrored => "The engine reported an error",
        FindingKind::BackendReplaced => "The state may be elsewhere",
        FindingKind::StateLost => "The state is lost",
        FindingKind::WorkspaceNameChanged => "The workspace's name may have changed",
        FindingKind::MoveUnproven => "The move is not proven",
        FindingKind::DriftHeld => "An outside change is on hold",
        FindingKind::RecreatesObjects => "Objects may be built twice",
        FindingKind::StateWrittenOutside => "The state was written outside",
        FindingKind::MassDisappearance => "Many objects read as gone",
        FindingKind::HistoryRewritten => "The branch's history was rewritten",
        FindingKind::NotUnderstood => "Part of the plan is not understood",
        FindingKind::UndecidedCandidate => "A candidate state is undecided",
        FindingKind::AfterInterruption => "The last apply was interrupted",
        FindingKind::ProviderTargetChanged => "A provider points somewhere else",
        FindingKind::RevertsDrift => "Outside changes are reverted",
        FindingKind::CreateFirstNameCollision => "A replacement's name is still taken",
        FindingKind::LooksLikeRename => "This looks like a rename",
        FindingKind::IndexShift => "A list's indexes have shifted",
        FindingKind::RunsCommands => "The apply runs commands",
        FindingKind::PartialPlan => "Only a part was planned",
        FindingKind::FirstRun => "This is the first run",
    }
}
