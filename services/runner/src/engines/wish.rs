//! Which engines a job can use.

use interlock_config::{VersionNote, required_versions, version_file};
use interlock_protocol::artifact;
use interlock_protocol::runner::{Job, Task};
use interlock_rules::engines::{self, Constraint, Demand, Wish};

use crate::engine::Program;

pub struct Wanted {
    pub wish: Wish,
    /// An apply needs the very executable of its plan.
    checksum: Option<String>,
    /// For when there is no such engine.
    pub next_step: &'static str,
}

impl Wanted {
    /// None if any engine will do. An archive that cannot be read is left for the step that unpacks it to refuse.
    pub fn of(job: &Job, archive: &[u8]) -> Result<Option<Wanted>, String> {
        match job.task {
            Task::Plan { .. } => Wanted::of_plan(job, archive),
            Task::Apply { .. } => Ok(Wanted::of_apply(archive)),
        }
    }

    pub fn allows_version_of(&self, program: &Program) -> bool {
        program.version.parse().is_ok_and(|version| self.wish.constraint.allows(&version))
    }

    pub fn is_met_by(&self, program: &Program) -> bool {
        self.allows_version_of(program) && self.checksum.as_ref().is_none_or(|checksum| *checksum == program.checksum)
    }

    fn of_plan(job: &Job, source: &[u8]) -> Result<Option<Wanted>, String> {
        let (files, root) = (artifact::inspect_source(source).unwrap_or_default(), &job.subject.directory);
        let file = version_file(&files, root, job.engine).map(demand);
        let required = || required_versions(&files, root, job.engine).into_iter().map(demand).collect();
        let wish = engines::wish(job.toolchain.engine_version.as_deref(), file, required);
        let next_step = "Install a version that fits on the runner, make one available for download, or ask for \
                         another; then plan again.";
        Ok(wish.map_err(|error| error.to_string())?.map(|wish| Wanted { wish, checksum: None, next_step }))
    }

    fn of_apply(artifact: &[u8]) -> Option<Wanted> {
        let manifest = artifact::read_manifest(artifact).ok()?;
        let constraint = Constraint::parse(&manifest.engine_version).ok()?;
        Some(Wanted {
            wish: Wish { constraint, reason: format!("the plan was made by {}", manifest.engine_version) },
            checksum: manifest.engine_checksum,
            next_step: "Install the same engine on the runners that plan and on those that apply, then plan again.",
        })
    }
}

fn demand(VersionNote { text, location }: VersionNote) -> Demand {
    Demand { text, place: format!("{}:{}", location.file, location.line) }
}
