//! Chooses each job's engine: the one on `PATH` if that will do, and otherwise a download.
//!
//! `wish` says what a job wants, `releases` knows where the makers keep things, and `cache` verifies and keeps them.

mod cache;
mod releases;
mod signature;
mod wish;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use interlock_config::Engine;
use interlock_protocol::runner::Job;
use interlock_rules::engines::Wish;
pub use releases::Source;
use serde::{Deserialize, Serialize};

use self::cache::Cache;
use self::releases::Releases;
use self::wish::Wanted;
use crate::disk::blocking;
use crate::engine::{Installation, Program, Programs, find_engine};
use crate::halt::Halt;
use crate::job::Context;
use crate::layout::Layout;

/// By default, nothing is downloaded.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Options {
    pub tofu_source: Source,
    pub terraform_source: Source,
    /// With any, a release's checksums must be signed by one of their keys.
    pub keyrings: Vec<PathBuf>,
    /// Takes the place of every provider registry.
    pub network_mirror: Option<String>,
}

impl Options {
    /// Finds at the start what would otherwise fail some later run.
    pub fn check(&self) -> Result<(), String> {
        if !self.keyrings.is_empty() {
            signature::check_tool()?;
            signature::read_keyrings(&self.keyrings)?;
        } else if [&self.tofu_source, &self.terraform_source].into_iter().any(Source::is_open_to_tampering) {
            return Err("Over plain HTTP, anyone on the way could replace an engine and its checksums. \
                        Use https:// for the engine's source, or give --engine-keyring."
                .to_owned());
        }
        match self.network_mirror.as_deref().map(releases::base_url) {
            Some(Err(problem)) => Err(format!("--provider-network-mirror: {problem}.")),
            Some(Ok(url)) if url.scheme() != "https" => Err("--provider-network-mirror must be https://.".to_owned()),
            _ => Ok(()),
        }
    }
}

pub(crate) struct Engines {
    options: Options,
    directory: PathBuf,
    programs: Programs,
}

impl Engines {
    pub fn new(options: &Options, layout: &Layout) -> Engines {
        Engines { options: options.clone(), directory: layout.engines(), programs: Programs::default() }
    }

    pub fn network_mirror(&self) -> Option<url::Url> {
        releases::base_url(self.options.network_mirror.as_deref()?).ok()
    }

    /// What is wrong with an engine is left for the job that needs it to say.
    pub async fn warm_up(&self) {
        _ = tokio::join!(self.on_path(Engine::Tofu), self.on_path(Engine::Terraform));
    }

    /// `archive` is a plan's source, or an apply's artifact.
    pub async fn for_job(&self, job: &Arc<Job>, archive: &Bytes) -> Result<Installation, Halt> {
        let (engine, job, archive) = (job.engine, job.clone(), archive.clone());
        let (wanted, on_path) = tokio::join!(blocking(move || Wanted::of(&job, &archive)), self.on_path(engine));
        let Some(wanted) = wanted.map_err(Halt::Failed)? else {
            let reason = "From the runner's PATH, since nothing asks for a version.".to_owned();
            return on_path.map(|program| program.chosen(reason)).map_err(|problem| nothing_to_run(engine, &problem));
        };
        let reason = &wanted.wish.reason;
        let why_not_path = match on_path {
            Ok(program) if wanted.is_met_by(&program) => {
                return Ok(program.chosen(format!("From the runner's PATH, since {reason}.")));
            }
            Ok(program) if wanted.allows_version_of(&program) => {
                format!("the runner's PATH has another build of {}", program.version)
            }
            Ok(program) => format!("the runner's PATH has {}", program.version),
            Err(problem) => problem,
        };
        let problem = match self.download(engine, &wanted.wish).await {
            Ok(program) if wanted.is_met_by(&program) => {
                let signed = if self.options.keyrings.is_empty() { "" } else { " and signature" };
                return Ok(program.chosen(format!("Downloaded, with its checksum{signed} verified, since {reason}.")));
            }
            Ok(_) => "the downloaded one is not the plan's: its checksum differs".to_owned(),
            Err(problem) => problem,
        };
        Err(Halt::Failed(format!(
            "There is no {engine} for this run: {reason}, but {why_not_path}, and {problem}. {}",
            wanted.next_step
        )))
    }

    /// An error is a clause.
    async fn on_path(&self, engine: Engine) -> Result<Program, String> {
        let path = find_engine(engine).ok_or_else(|| format!("{engine} is not on the runner's PATH"))?;
        self.programs.inspect(engine, &path, None).await
    }

    /// An error is a clause.
    async fn download(&self, engine: Engine, wish: &Wish) -> Result<Program, String> {
        if !wish.constraint.reaches(engine.oldest_release()) {
            return Err(format!("no version fits that and is {}", requirement(engine)));
        }
        let source = match engine {
            Engine::Tofu => &self.options.tofu_source,
            Engine::Terraform => &self.options.terraform_source,
        };
        let releases = Releases::at(source, engine)
            .ok_or_else(|| format!("downloads are switched off (--{engine}-source none)"))?;
        let keyring = signature::read_keyrings(&self.options.keyrings)?;
        let cache = Cache::new(&self.directory, &self.programs, releases, keyring);
        let version = match wish.constraint.exact() {
            Some(version) => version.clone(),
            None => cache.newest(&wish.constraint).await?,
        };
        cache.get(&version).await
    }
}

impl Context<'_> {
    /// Begins the job's log with which engine runs, and why.
    pub fn announce_engine(&self) {
        let Installation { engine, version, checksum, reason, .. } = self.engine.installation();
        let line = format!("Using {} {version} (SHA-256 {checksum:.12}). {reason}", engine.product());
        self.log.add_remark(&line);
    }
}

fn nothing_to_run(engine: Engine, problem: &str) -> Halt {
    Halt::Failed(format!(
        "{problem}. Install {}, pin a version to download with `interlock workspace update --engine-version`, \
         or choose the other engine with `--engine`; then plan again.",
        requirement(engine)
    ))
}

pub(crate) fn requirement(engine: Engine) -> String {
    let (major, minor) = engine.oldest_release();
    format!("{} {major}.{minor} or newer", engine.product())
}
