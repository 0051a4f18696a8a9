//! A run as the API shows it, and what a client does with runs.

use std::ops::Deref;

use serde_json::Value;

use crate::{Cli, Client, Json, wait_for};

/// The statuses that a run can still leave.
const NOT_FINAL: [&str; 6] = ["queued", "planning", "awaiting_approval", "approved", "applying", "interrupted"];

/// A run at the time that it was read. Index it like the JSON that it is.
#[derive(Debug, Clone)]
pub struct Run(pub Value);

impl Run {
    pub fn id(&self) -> &str {
        self["id"].text()
    }

    pub fn status(&self) -> &str {
        self["status"].text()
    }

    #[track_caller]
    pub fn digest(&self) -> &str {
        assert!(self["digest"].is_string(), "the run has no plan: {:#}", self.0);
        self["digest"].text()
    }

    #[track_caller]
    pub fn error(&self) -> &str {
        assert!(self["error"].is_string(), "the run has no error: {:#}", self.0);
        self["error"].text()
    }

    /// The ids of the unsigned items.
    pub fn pending(&self) -> Vec<&str> {
        self["pending"].list().iter().map(Json::text).collect()
    }

    /// The review's lines as `ACTION ADDRESS`, sorted.
    #[track_caller]
    pub fn lines(&self) -> Vec<String> {
        let describe = |line: &Value| format!("{} {}", line["action"].text(), line["address"].text());
        let mut lines: Vec<String> = self["review"]["lines"].list().iter().map(describe).collect();
        lines.sort();
        lines
    }

    /// Asserts the status.
    #[track_caller]
    pub fn expect(self, status: &str) -> Run {
        assert!(self.status() == status, "the run should be {status}, but is {}: {:#}", self.status(), self.0);
        self
    }
}

impl Deref for Run {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Client {
    /// Reads the run again.
    #[track_caller]
    pub fn show(&self, run: &Run) -> Run {
        Run(self.get(format!("runs/{}", run.id())))
    }

    /// Newest first.
    #[track_caller]
    pub fn runs(&self, workspace: &str) -> Vec<Run> {
        self.get(format!("workspaces/{workspace}/runs")).list().iter().cloned().map(Run).collect()
    }

    #[track_caller]
    pub fn newest_run(&self, workspace: &str) -> Run {
        self.runs(workspace).into_iter().next().expect("the workspace has a run")
    }

    /// Waits until the commit has a run, and gives its newest.
    #[track_caller]
    pub fn run_of(&self, workspace: &str, commit: &str) -> Run {
        wait_for("the commit's run", || self.runs(workspace).into_iter().find(|run| run["commit"] == commit))
    }

    /// `run start`, where `words` are the workspace and any flags. Waits for the run to settle.
    #[track_caller]
    pub fn plan(&self, words: &str) -> Run {
        self.settle(&Run(self.json(format!("run start {words}"))))
    }

    /// `run wait`: until the run has ended, needs a person, or waits behind a hold.
    #[track_caller]
    pub fn settle(&self, run: &Run) -> Run {
        Run(self.json(format!("run wait {}", run.id())))
    }

    /// Waits for a status, and fails at once if the run ends in another.
    #[track_caller]
    pub fn wait_for_status(&self, run: &Run, status: &str) -> Run {
        let is_decided = |run: &Run| run.status() == status || !NOT_FINAL.contains(&run.status());
        wait_for(&format!("run {} to be {status}", run.id()), || Some(self.show(run)).filter(is_decided)).expect(status)
    }

    #[track_caller]
    pub fn log(&self, run: &Run) -> String {
        self.cli(format!("run log {}", run.id())).text()
    }

    /// `run sign-off` of all items, with each stateful address typed and a reason.
    #[track_caller]
    pub fn sign_off(&self, run: &Run) -> Cli {
        let mut cli = self.cli(format!("run sign-off {} --digest {}", run.id(), run.digest()));
        for item in run["items"].list() {
            cli = cli.arg("--item").arg(item["id"].text());
            if item["stateful"] == true {
                cli = cli.arg("--confirm").arg(item["address"].text());
            }
        }
        cli.reason("Snapshot 42 was restored and checked")
    }

    /// `run approve` with the run's digest.
    #[track_caller]
    pub fn approval(&self, run: &Run) -> Cli {
        self.cli(format!("run approve {} --digest {}", run.id(), run.digest()))
    }

    /// Signs whatever is pending, and approves.
    #[track_caller]
    pub fn release(&self, run: &Run) {
        let run = self.show(run).expect("awaiting_approval");
        if !run.pending().is_empty() {
            self.sign_off(&run).json();
        }
        self.approval(&run).json();
    }

    /// Releases the run, and expects it to be applied.
    #[track_caller]
    pub fn apply(&self, run: &Run) -> Run {
        self.release(run);
        self.settle(run).expect("applied")
    }

    /// How many audit events of a kind the run has.
    #[track_caller]
    pub fn count_events(&self, run: &Run, kind: &str) -> usize {
        self.events(format!("run={}&kind={kind}", run.id())).list().len()
    }
}
