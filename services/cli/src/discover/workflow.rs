//! What an Atlantis workflow passes to the engine, and what else it does.

use interlock_config::discovery::Tree;
use interlock_config::discovery::atlantis::{Project, Step};
use interlock_config::paths::{file_name, join};
use interlock_config::{Engine, Location};

use super::candidate::{Candidate, shown};
use super::gaps::Kind;
use super::projects::AtlantisFile;

/// They change how the engine talks, waits or saves its plan, which Interlock decides itself.
const HARMLESS_FLAGS: &str = "auto-approve compact-warnings detailed-exitcode input json lock lock-timeout no-color \
    or-create out parallelism reconfigure refresh";
/// No path or name is longer. Past it a variable stays as written, so that a short file cannot expand to gigabytes.
const MAX_EXPANDED_BYTES: usize = 4096;

pub fn follow(file: &AtlantisFile, project: &Project, tree: &Tree, candidate: &mut Candidate) {
    let workspace = project.workspace.as_ref().map_or("default", |name| &name.value);
    let known = vec![
        ("WORKSPACE".to_owned(), workspace.to_owned()),
        ("PROJECT_NAME".to_owned(), project.name.clone().unwrap_or_default()),
        ("DIR".to_owned(), ".".to_owned()),
    ];
    let mut reading = Reading { tree, known, place: file.at(project.dir.line), candidate };
    if let Some(name) = &project.workflow {
        reading.place = file.at(name.line);
        match file.content.workflows.get(&name.value) {
            Some(steps) => steps.iter().for_each(|step| reading.step(&step.value, file.at(step.line))),
            None if name.value.to_lowercase().contains("terragrunt") => reading.runs_terragrunt(),
            None if name.value == "default" => {}
            None => reading.report(Kind::ServerWorkflow, format!("the workflow `{}` is not in this file", name.value)),
        }
    }
    // Atlantis passes this one unasked, after all others.
    let of_workspace = format!("env/{workspace}.tfvars");
    if tree.has(&join(reading.candidate.directory(), &of_workspace)) {
        reading.var_file(&of_workspace);
    }
}

struct Reading<'a> {
    tree: &'a Tree,
    /// The variables that a shell would expand. Later ones win.
    known: Vec<(String, String)>,
    place: Location,
    candidate: &'a mut Candidate,
}

impl Reading<'_> {
    fn step(&mut self, step: &Step, place: Location) {
        self.place = place;
        match step {
            Step::BuiltIn { name, .. } if name == "policy_check" => {
                self.report(Kind::CustomWorkflow, "checks policies")
            }
            // Atlantis hands them to a shell as one line.
            Step::BuiltIn { arguments, .. } => self.arguments(&words(&arguments.join(" "))),
            Step::Run(script) => {
                let script = script.replace("\\\n", " ").replace("&&", "\n");
                script.split(['\n', ';', '|']).for_each(|command| self.command(&words(command)));
            }
            Step::Env { name, value } => self.variable(name, value.as_deref()),
        }
    }

    fn variable(&mut self, name: &str, value: Option<&str>) {
        match value {
            _ if name == "TF_WORKSPACE" => self.select(value),
            Some(value) if name.starts_with("TF_CLI_ARGS") => self.arguments(&words(value)),
            None if name.starts_with("TF_CLI_ARGS") => self.candidate.invocation.backend_config.push(name.to_owned()),
            _ if name == "TF_IN_AUTOMATION" => {}
            _ => self.report(Kind::EnvironmentVariable, format!("sets {name}")),
        }
        self.known.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }

    fn command(&mut self, words: &[String]) {
        let programs = || words.iter().map(|word| file_name(word));
        let is_engine = |program: &str| {
            let version = program.strip_prefix("terraform").or_else(|| program.strip_prefix("tofu"));
            version
                .is_some_and(|version| version.is_empty() || version.starts_with(|c: char| c == '$' || c.is_numeric()))
        };
        if programs().any(|program| program == "terragrunt") {
            return self.runs_terragrunt();
        }
        let start = programs().position(is_engine);
        let is_clearing = words.join(" ").trim_end_matches('/') == "rm -rf .terraform";
        if !words.is_empty() && start != Some(0) && !is_clearing {
            self.report(Kind::CustomWorkflow, "runs a command");
        }
        let Some((program, rest)) = start.and_then(|start| words[start..].split_first()) else { return };
        let rest: Vec<&str> = rest.iter().map(String::as_str).collect();
        match rest.as_slice() {
            ["workspace", "select" | "new", more @ ..] => {
                self.select(more.iter().copied().find(|it| !it.starts_with('-')))
            }
            ["init" | "plan" | "apply" | "show", ..] => {
                let is_tofu = file_name(program).starts_with("tofu");
                self.candidate.engine = Some(if is_tofu { Engine::Tofu } else { Engine::Terraform });
                self.arguments(&rest);
            }
            _ => self.report(Kind::CustomWorkflow, "runs a command"),
        }
    }

    fn arguments(&mut self, words: &[impl AsRef<str>]) {
        let mut words = words.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else { continue };
            let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match name {
                "var-file" => self.var_file(value()),
                "backend-config" => {
                    let setting = self.expanded(value());
                    self.candidate.invocation.backend_config.push(setting);
                }
                "var" | "target" | "replace" | "exclude" => {
                    value();
                    self.report(Kind::CustomWorkflow, format!("passes -{name}"));
                }
                "upgrade" | "destroy" | "refresh-only" | "state" => {
                    self.report(Kind::CustomWorkflow, format!("passes -{name}"));
                }
                _ if HARMLESS_FLAGS.split_whitespace().any(|harmless| harmless == name) => {}
                _ => self.report(Kind::CustomWorkflow, "passes another argument"),
            }
        }
    }

    fn var_file(&mut self, written: &str) {
        let expanded = self.expanded(written);
        let path = join(self.candidate.directory(), &expanded);
        if expanded.starts_with('/') || !self.tree.has(&path) {
            let is_a_path = written.chars().all(|c| c.is_alphanumeric() || "-_./${}".contains(c));
            let what = if is_a_path { written } else { "a var file that a command names" };
            return self.report(Kind::MissingVarFile, format!("passes {what}"));
        }
        // Of two mentions, the later decides its rank.
        self.candidate.invocation.var_files.retain(|earlier| *earlier != path);
        self.candidate.invocation.var_files.push(path);
    }

    fn select(&mut self, workspace: Option<&str>) {
        let name = workspace.map(|name| self.expanded(name)).filter(|name| !name.contains(['$', '`']));
        self.candidate.invocation.cli_workspace = name.or(Some("unknown".into())).filter(|name| name != "default");
    }

    fn expanded(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
            let (name, rest) = piece.strip_prefix('{').and_then(|it| it.split_once('}')).unwrap_or(piece.split_at(end));
            match self.known.iter().rfind(|(known, _)| known == name) {
                Some((_, value)) if expanded.len() + value.len() <= MAX_EXPANDED_BYTES => {
                    expanded.extend([value, rest])
                }
                _ => expanded.extend(["$", piece]),
            }
        }
        expanded
    }

    fn runs_terragrunt(&mut self) {
        let directory = shown(self.candidate.directory()).to_owned();
        self.candidate.report(Kind::Terragrunt, directory.as_str(), "is run by Terragrunt");
    }

    fn report(&mut self, kind: Kind, problem: impl Into<String>) {
        self.candidate.report(kind, &self.place, problem);
    }
}

fn words(command: &str) -> Vec<String> {
    shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect())
}
