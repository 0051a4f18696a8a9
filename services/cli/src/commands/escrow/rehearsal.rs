//! Plans against a state in a private temporary directory, with this machine's git and engine. The local backend is
//! forced, so the workspace's real one is neither locked, read nor written.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result, ensure};
use interlock_config::Engine;
use interlock_review::Summary;
use interlock_runner::{find_engine, override_file_name};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

/// These would steer git or the engine to other files, or hand the person's token to the repository's code.
const WITHHELD: [&str; 8] = [
    "TF_CLI_ARGS",
    "TF_WORKSPACE",
    "TF_LOG",
    "TF_ENCRYPTION",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "INTERLOCK_",
];

pub struct Rehearsal {
    directory: TempDir,
    engine: Engine,
    program: PathBuf,
}

pub struct Planned {
    pub summary: Summary,
    /// In the engine's words, one for each object.
    pub changes: Vec<String>,
}

impl Rehearsal {
    pub fn prepare(engine: Engine) -> Result<Rehearsal> {
        let program =
            find_engine(engine).with_context(|| format!("A drill plans with {engine}. Put it on your PATH."))?;
        let directory =
            tempfile::Builder::new().prefix("interlock-drill-").permissions(Permissions::from_mode(0o700)).tempdir();
        Ok(Rehearsal { directory: directory.context("Cannot make a temporary directory")?, engine, program })
    }

    /// Gives the root module's directory.
    pub async fn check_out(&self, repo: &str, commit: &str, directory: &str) -> Result<PathBuf> {
        let tree = self.directory.path().canonicalize()?.join("tree");
        let mut clone = command("git");
        clone.args(["clone", "--quiet", "--no-checkout", "--config", "core.autocrlf=false", "--", repo]).arg(&tree);
        let mut switch = command("git");
        switch.current_dir(&tree).args(["switch", "--quiet", "--discard-changes", "--detach", "--", commit]);
        for mut git in [clone, switch] {
            let ran = git.output().await.context("Cannot run git. Put it on your PATH")?;
            let next = "Give --repo an address that you can clone, or a checkout that has the commit.";
            ensure!(ran.status.success(), "git cannot check out {commit:.8}. {next}\n{}", complaints(&ran));
        }
        let root = tree.join(directory).canonicalize().ok().filter(|root| root.starts_with(&tree));
        root.with_context(|| format!("Commit {commit:.8} has no directory {directory:?}. Check --repo."))
    }

    pub async fn plan(&self, root: &Path, state: &[u8], var_files: &[PathBuf]) -> Result<Planned> {
        let state_file = self.directory.path().canonicalize()?.join("escrowed.tfstate");
        fs::write(&state_file, state)?;
        let forced = root.join(override_file_name(root, self.engine)?);
        fs::write(forced, "terraform {\n  backend \"local\" {}\n}\n")?;
        // `init` would want to migrate a state that was committed.
        let _ = fs::remove_file(root.join("terraform.tfstate"));

        let var_files: Vec<PathBuf> = var_files.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
        let variables: Vec<String> = var_files.iter().map(|file| format!("-var-file={}", file.display())).collect();
        let backend = format!("-backend-config=path={}", state_file.display());
        self.run(root, &["init", "-no-color", &backend], &variables).await?;
        let record: Value = serde_json::from_slice(&fs::read(self.data().join("terraform.tfstate"))?)?;
        ensure!(
            record["backend"]["type"] == "local",
            "An override file of the repository displaces the drill's backend."
        );

        let messages = messages(&self.run(root, &["plan", "-json", "-lock=false"], &variables).await?);
        let of_type = |kind: &'static str| messages.iter().filter(move |message| message["type"] == kind);
        let counts =
            &of_type("change_summary").next_back().context("The engine printed no summary of its plan.")?["changes"];
        let count =
            |name: &str| serde_json::from_value(counts[name].clone()).context("The engine's summary cannot be read");
        Ok(Planned {
            summary: Summary { add: count("add")?, change: count("change")?, destroy: count("remove")? },
            changes: of_type("planned_change")
                .filter_map(|change| change["@message"].as_str())
                .map(str::to_owned)
                .collect(),
        })
    }

    async fn run(&self, root: &Path, arguments: &[&str], variables: &[String]) -> Result<Output> {
        let mut engine = command(&self.program);
        engine.current_dir(root).args(arguments).arg("-input=false").args(variables);
        let ran = engine.env("TF_DATA_DIR", self.data()).env("CHECKPOINT_DISABLE", "1").output().await?;
        ensure!(ran.status.success(), "`{} {}` failed.\n{}", self.engine, arguments[0], complaints(&ran));
        Ok(ran)
    }

    fn data(&self) -> PathBuf {
        self.directory.path().join("engine-data")
    }
}

fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if WITHHELD.iter().any(|withheld| name.as_encoded_bytes().starts_with(withheld.as_bytes())) {
            command.env_remove(name);
        }
    }
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

fn messages(ran: &Output) -> Vec<Value> {
    ran.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

fn complaints(ran: &Output) -> String {
    let messages = messages(ran);
    let errors = messages.iter().map(|message| &message["diagnostic"]).filter(|found| found["severity"] == "error");
    let texts = errors.flat_map(|error| [&error["summary"], &error["detail"]]).filter_map(Value::as_str);
    let printed = String::from_utf8_lossy(&ran.stderr);
    texts.chain([printed.trim()]).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
