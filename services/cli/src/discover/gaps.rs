//! What cannot be carried over, and what to do about it.
//!
//! A problem names files, keys and flags. It never quotes a command or a value, which could be a secret.

use std::fmt;

use interlock_config::Location;
use serde::Serialize;

use super::candidate::shown;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: Kind,
    pub place: Place,
    pub problem: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
}

/// The most pressing come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Terragrunt,
    LocalState,
    NoBackend,
    BranchPattern,
    NoConfiguration,
    HostedState,
    CliWorkspace,
    PartialBackend,
    SharedState,
    LocalBackend,
    EncryptedState,
    Unreadable,
    OldEngine,
    UnknownEngine,
    GuessedVarFiles,
    MissingVarFile,
    CustomWorkflow,
    ServerWorkflow,
    EnvironmentVariable,
    ReaderOfMovedState,
    UnknownWriter,
    Order,
    Requirements,
    Autoplan,
    NotInAtlantis,
    AtlantisSetting,
}

impl Kind {
    /// A workspace would plan on the wrong state or the wrong commit, and nothing would stop that plan.
    pub fn leaves_out(self) -> bool {
        self <= Kind::NoConfiguration
    }

    pub fn heading(self) -> &'static str {
        self.wording().0
    }

    pub fn advice(self) -> &'static str {
        self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Kind::Terragrunt => (
                "Left out: Terragrunt",
                "Interlock runs the engine itself. Turn each unit into a root that calls its module and declares the \
                 same backend, or leave it where it runs now.",
            ),
            Kind::LocalState => (
                "Left out: a state, but no backend",
                "A new workspace would begin empty, and plan to create everything again. Merge a block `terraform { \
                 backend \"local\" {} }` and discover again. Its runs are then blocked until `interlock state push`.",
            ),
            Kind::NoBackend => (
                "Left out: no backend",
                "Its state may be on someone's machine, in HCP Terraform, or behind a generated backend. If nothing \
                 exists yet, discover again with --include-without-backend. Otherwise merge the backend's block, or \
                 `terraform { backend \"local\" {} }` to bring the state in as a file, and discover again.",
            ),
            Kind::BranchPattern => (
                "Left out: a pattern of branches",
                "A workspace applies one branch. Write that branch into the project, as in /^release$/, and discover \
                 again.",
            ),
            Kind::NoConfiguration => (
                "Left out: no configuration",
                "Interlock plans what is committed. If a hook generates the configuration, commit its result.",
            ),
            Kind::HostedState => (
                "State in HCP Terraform or Terraform Enterprise",
                "Runs are blocked until you bring the state in: `terraform state pull > FILE`, then `interlock state \
                 push WORKSPACE FILE --reason 'Moving in'`. The variables stay behind too: set them with `interlock var \
                 set`.",
            ),
            Kind::CliWorkspace => (
                "CLI workspaces",
                "Interlock uses only the default one, so runs are blocked until you bring the state in. Select the CLI \
                 workspace, `state pull > FILE`, then `interlock state push WORKSPACE FILE --reason 'Moving in'`. Put a \
                 variable in the place of terraform.workspace. Where only the default one was ever used, write `state: \
                 external` before you sync instead.",
            ),
            Kind::PartialBackend => (
                "Backends that are completed at init",
                "Interlock passes no -backend-config. To leave the state where it is, write all its settings into the \
                 block, and discover again before you sync. Otherwise runs are blocked until you `state pull > FILE` \
                 and `interlock state push WORKSPACE FILE --reason 'Moving in'`.",
            ),
            Kind::SharedState => (
                "Several workspaces, one backend",
                "Something outside the repository must keep their states apart. Runs are blocked until you bring each \
                 state in with `interlock state push WORKSPACE FILE --reason 'Moving in'`. If there is really only one \
                 state, keep one workspace and write `state: external` before you sync.",
            ),
            Kind::LocalBackend => (
                "State in a local file",
                "A file in the checkout would be lost with each job, so runs are blocked until `interlock state push \
                 WORKSPACE FILE --reason 'Moving in'`; take a committed one out of the repository. A file at an \
                 absolute path stays where it is, and must be on the runner, below its --job-path.",
            ),
            Kind::EncryptedState => (
                "Encrypted state",
                "Interlock must read a state to check it. Apply once with `method \"unencrypted\"` and the present \
                 method as `fallback`, then remove the `state` block from `encryption`.",
            ),
            Kind::Unreadable => (
                "Files that cannot be read",
                "A backend or a module call there may have gone unseen. Mend the file, and discover again.",
            ),
            Kind::OldEngine => (
                "Versions that Interlock does not run",
                "It runs Terraform from 1.5 and OpenTofu from 1.6. Upgrade the root and apply once where it runs now.",
            ),
            Kind::UnknownEngine => (
                "No sign of the engine",
                "The server chooses, and prefers OpenTofu. To say which one wrote the state, discover again with \
                 --engine.",
            ),
            Kind::GuessedVarFiles => (
                "Var files chosen by their names",
                "Compare `var_files` with the -var-file arguments that you use today. The first plan should be empty.",
            ),
            Kind::MissingVarFile => (
                "Var files that are not in the repository",
                "Commit what is no secret, and give the rest with `interlock var set WORKSPACE KEY --secret \
                 --value-stdin`.",
            ),
            Kind::CustomWorkflow => (
                "Custom workflows",
                "Interlock runs init, plan and apply, and nothing between them. Move linters and policy checks to the \
                 pull request's CI, -var to `interlock var set`, and commands that fetch credentials to `interlock \
                 identity`.",
            ),
            Kind::ServerWorkflow => (
                "Workflows on the Atlantis server",
                "Look each up in the server's repos.yaml, and add its -var-file arguments to `var_files`. If it has a \
                 -backend-config or selects a CLI workspace, write `state: managed` before you sync.",
            ),
            Kind::EnvironmentVariable => (
                "Environment variables",
                "No value is copied. Set each with `interlock var set WORKSPACE NAME --env --secret --value-stdin`, or \
                 for many workspaces with `interlock varset`.",
            ),
            Kind::ReaderOfMovedState => (
                "Readers of a state that moves into Interlock",
                "They would go on reading the old copy. Run `interlock outputs share WRITER READER`, and replace the \
                 block with the one that `interlock outputs show WRITER` prints.",
            ),
            Kind::UnknownWriter => (
                "Readers of a state that no workspace here is known to write",
                "The block works as before, given credentials. If a workspace writes that state, name it in `after`.",
            ),
            Kind::Order => ("Order", "Write the order that you need into `after`."),
            Kind::Requirements => (
                "Requirements on pull requests",
                "Interlock applies after the merge, once a person approves the plan. Require reviews and passing checks \
                 in the branch's protection.",
            ),
            Kind::Autoplan => (
                "When to plan",
                "Interlock plans each merge that concerns a workspace, and applies nothing unasked. `ignore` takes files \
                 out of that, and `previews: false` stops the plans of pull requests.",
            ),
            Kind::NotInAtlantis => (
                "Roots that Atlantis does not know",
                "They are in the file too. Delete those that should stay outside, such as one that bootstraps the rest.",
            ),
            Kind::AtlantisSetting => (
                "Other settings of Atlantis",
                "They have no counterpart. Merging and deleting branches are settings of your forge.",
            ),
        }
    }
}

impl From<&Location> for Place {
    fn from(location: &Location) -> Place {
        Place { path: location.file.clone(), line: Some(location.line) }
    }
}

impl From<&str> for Place {
    fn from(path: &str) -> Place {
        Place { path: shown(path).to_owned(), line: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}
