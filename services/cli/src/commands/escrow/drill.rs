//! A rehearsal of recovery from escrow. The identity, the decrypted state and the engine's words stay on this machine:
//! the server hears only how far the drill got.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use interlock_connectors::escrow::{Identities, KeyError, sha256};
use interlock_protocol::api::MAX_STATE_BYTES;
use interlock_protocol::api::escrow::{
    DESCRIPTION_FORMAT_VERSION, Description, Drill, DrillReport, DrillStep, EscrowCopy, EscrowFileQuery,
};
use interlock_protocol::client::Method;
use interlock_review::state::StateFile;
use interlock_rules::escrow::layout::{DESCRIPTION_ENDING, STATE_ENDING};
use tokio::signal::unix::{SignalKind, signal};

use super::rehearsal::{Planned, Rehearsal};
use crate::input;
use crate::output::{self, Output, Page, Tone, format};
use crate::session::Api;

#[derive(Args)]
pub struct DrillArgs {
    /// The workspace's name. `interlock workspace list` shows them
    workspace: String,
    /// An age identity file, or - for standard input. It is never sent anywhere
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,
    /// A .tfstate.age file that you fetched yourself, with its .workspace.json.age beside it [default: through the server]
    #[arg(long, value_name = "FILE")]
    copy: Option<PathBuf>,
    /// What to clone, such as your own checkout [default: the workspace's repository]
    #[arg(long, value_name = "URL_OR_PATH")]
    repo: Option<String>,
    /// Values for the configuration's variables. Repeat it for each file
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

struct Run<'a> {
    api: &'a Api,
    args: &'a DrillArgs,
    identities: Identities,
    record: EscrowCopy,
    report: DrillReport,
}

/// Why a drill ended before it had a plan.
struct Stop {
    /// `None` for what says nothing about recovery, such as a program that is not installed. It is not recorded.
    step: Option<DrillStep>,
    cause: anyhow::Error,
}

pub async fn run(args: DrillArgs, api: &Api, output: Output) -> Result<()> {
    let identities = identities(&args.identity)?;
    args.var_file.iter().try_for_each(|file| input::file(file, input::MAX_TEXT_BYTES).map(drop))?;
    let record: EscrowCopy = output::read(&api.get(&["workspaces", &args.workspace, "escrow"]).await?)?;
    let report = DrillReport { version: record.version.clone(), sha256: None, stopped_step: None, plan: None };
    let mut run = Run { api, args: &args, identities, record, report };
    // Ending by a signal would leave the decrypted state in the temporary directory.
    let ended = tokio::select! {
        biased;
        signalled = interruption() => return signalled.and(Err(anyhow!("Interrupted. Nothing was recorded."))),
        ended = run.steps() => ended,
    };
    let (changes, cause) = match ended {
        Ok(planned) => (planned.changes, None),
        Err(Stop { step: None, cause }) => return Err(cause),
        Err(Stop { step, cause }) => {
            run.report.stopped_step = step;
            (Vec::new(), Some(cause))
        }
    };
    let reply = api.post(&["workspaces", &args.workspace, "drills"], &run.report).await?;
    output.show(&reply, |drill| view(&drill, &run.record, &changes))?;
    match (output::read::<Drill>(&reply)?.failed_step, cause) {
        (None, _) => Ok(()),
        (Some(_), Some(cause)) => Err(cause),
        (Some(step), None) => bail!(
            "The drill failed: {}. Check your variables and credentials. If `interlock drift check {}` shows the \
             same, the copy is right and the workspace is behind.",
            step.failure(),
            args.workspace
        ),
    }
}

impl Run<'_> {
    async fn steps(&mut self) -> Result<Planned, Stop> {
        let (state, description) = match &self.args.copy {
            Some(file) => read_copy(file)?,
            None => self.fetch().await.map_err(at(DrillStep::Fetch))?,
        };
        let open = |file: Vec<u8>| {
            self.identities.decrypt(&file).context("The copy does not open").map_err(at(DrillStep::Open))
        };
        let (state, description) = (open(state)?, open(description)?);
        output::note("The copy opens with your identity.");

        self.report.sha256 = Some(sha256(&state));
        let description = self.compare(&state, &description).map_err(at(DrillStep::Compare))?;
        output::note("It is the current state, byte for byte.");

        let rehearsal = Rehearsal::prepare(description.engine)?;
        let repo = self.args.repo.as_deref().or(description.repository.as_ref().map(|repo| repo.url.as_str()));
        let commit = self.record.commit.as_deref().or(description.commit.as_deref());
        let (repo, commit) = repo.zip(commit).context("The workspace has no repository or no commit to plan.")?;
        output::note(format!("Planning commit {} with {}.", format::commit(commit), description.engine));
        let root = rehearsal.check_out(repo, commit, &description.directory).await.map_err(at(DrillStep::Checkout))?;
        let own_files = description.var_files.iter().map(|path| root.join(path));
        let var_files: Vec<_> = own_files.chain(self.args.var_file.iter().cloned()).collect();
        let planned = rehearsal.plan(&root, &state, &var_files).await;
        let planned = planned.map_err(|error| with_variables(&error, &description)).map_err(at(DrillStep::Plan))?;
        self.report.plan = Some(planned.summary);
        Ok(planned)
    }

    async fn fetch(&self) -> Result<(Vec<u8>, Vec<u8>)> {
        let file = async |description| {
            let call = self.api.call(Method::GET, &["workspaces", &self.args.workspace, "escrow", "file"])?;
            let query = EscrowFileQuery { version: self.record.version.clone(), description };
            anyhow::Ok(Vec::from(call.query(&query).send().await?.bytes().await?))
        };
        Ok((file(false).await?, file(true).await?))
    }

    /// Anyone can encrypt to a recipient, so the description is believed, and its repository run, only after this.
    fn compare(&self, state: &[u8], description: &[u8]) -> Result<Description> {
        let record = &self.record;
        if self.report.sha256.as_ref() != Some(&record.state.sha256) {
            let found = StateFile::parse(state).map_or("no state".to_owned(), |file| {
                format!("serial {} of the lineage {}", file.serial, file.lineage)
            });
            bail!(
                "The copy is not the current state. It holds {found}, and the server has serial {} of {}. Fetch {}.",
                record.serial,
                record.lineage,
                record.state.address
            );
        }
        let address = &record.description.address;
        ensure!(
            sha256(description) == record.description.sha256,
            "The description is not the one on record. Fetch {address}."
        );
        let described: serde_json::Value = serde_json::from_slice(description)?;
        let format = described["format_version"].as_u64().unwrap_or_default();
        ensure!(
            format <= u64::from(DESCRIPTION_FORMAT_VERSION),
            "The description has format {format}, which a newer version of Interlock wrote. Upgrade interlock."
        );
        serde_json::from_value(described).context("The description cannot be read")
    }
}

impl From<anyhow::Error> for Stop {
    fn from(cause: anyhow::Error) -> Stop {
        Stop { step: None, cause }
    }
}

fn at(step: DrillStep) -> impl Fn(anyhow::Error) -> Stop {
    move |cause| Stop { step: Some(step), cause }
}

fn identities(file: &Path) -> Result<Identities> {
    let bytes = input::file(file, input::MAX_TEXT_BYTES)?;
    let text = interlock_config::to_utf8(&bytes).map_err(|_| KeyError::NoIdentity);
    let parsed = text.and_then(|text| Identities::parse(&String::from_utf8_lossy(&text)));
    parsed.with_context(|| format!("Cannot use {}", file.display()))
}

fn read_copy(state: &Path) -> Result<(Vec<u8>, Vec<u8>)> {
    let stem = state.to_str().and_then(|name| name.strip_suffix(STATE_ENDING));
    let stem =
        stem.with_context(|| format!("Give --copy a file whose name ends in {STATE_ENDING}, as it does in escrow."))?;
    // Encryption makes a state a little larger.
    let read = |file: &Path| input::file(file, 2 * MAX_STATE_BYTES);
    Ok((read(state)?, read(Path::new(&format!("{stem}{DESCRIPTION_ENDING}")))?))
}

fn with_variables(error: &anyhow::Error, description: &Description) -> anyhow::Error {
    let keys: Vec<&str> = description.variables.iter().map(|variable| variable.key.as_str()).collect();
    let known = if keys.is_empty() { String::new() } else { format!(" The workspace has {}.", keys.join(", ")) };
    anyhow!("{error:#}\nA drill takes variables and credentials from --var-file and your environment.{known}")
}

async fn interruption() -> Result<()> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

fn view(drill: &Drill, record: &EscrowCopy, changes: &[String]) -> Page {
    let result = match drill.failed_step {
        None => Tone::Good.of("passed"),
        Some(step) => Tone::Danger.of("failed") + format!(": {}", step.failure()),
    };
    let mut page =
        Page::saying(Tone::Plain.of(format!("The drill of {} ", drill.workspace)) + result + ". This is recorded.");
    let plan =
        drill.plan.map(|plan| format!("{} to add, {} to change, {} to destroy", plan.add, plan.change, plan.destroy));
    page.fields([
        ("Copy", record.state.address.as_str().into()),
        ("State", format!("serial {}, {}", record.serial, format::count(record.objects, "object")).into()),
        ("Plan", plan.into()),
    ]);
    page.section(Tone::Strong.of("Planned, and not applied"), |page| {
        changes.iter().for_each(|line| page.line(line.as_str()))
    });
    page
}
