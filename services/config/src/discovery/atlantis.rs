//! Reads an `atlantis.yaml`. Its commands and values can hold secrets, so nothing here can be printed whole.

mod workflow;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::{MessageFormatter, Spanned, UserMessageFormatter};

pub use self::workflow::Step;
use self::workflow::{WrittenWorkflow, steps};
use crate::{Engine, text};

/// Atlantis reads the first, unless its server is told otherwise.
pub const FILE_NAMES: [&str; 2] = ["atlantis.yaml", "atlantis.yml"];

/// Those that are read, and those that only steer Atlantis's own locks, comments and commands.
const TOP_KEYS: &str = "version projects workflows autodiscover parallel_plan parallel_apply parallel_policy_check \
    abort_on_execution_order_fail allowed_regexp_prefixes repo_locks silence_pr_comments emoji_reaction";
const PROJECT_KEYS: &str = "name dir branch workspace workflow terraform_version terraform_distribution autoplan \
    depends_on execution_order_group plan_requirements apply_requirements import_requirements repo_locking repo_locks \
    silence_pr_comments";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Mistake {
    pub line: u32,
    pub problem: String,
}

#[derive(Clone)]
pub struct Lined<T> {
    pub value: T,
    pub line: u32,
}

#[derive(Default)]
pub struct Atlantis {
    pub projects: Vec<Project>,
    pub workflows: BTreeMap<String, Vec<Lined<Step>>>,
    /// Patterns of directories that it never takes for projects.
    pub ignore_paths: Vec<String>,
    /// Whether it also plans directories that no project names.
    pub discovers: bool,
    /// Keys that mean nothing here, unless they are switched off.
    pub other_keys: Vec<Lined<String>>,
}

pub struct Project {
    pub name: Option<String>,
    /// It can be a pattern.
    pub dir: Lined<String>,
    /// A regular expression, without its slashes.
    pub branch: Option<Lined<String>>,
    pub workspace: Option<Lined<String>>,
    pub workflow: Option<Lined<String>>,
    pub engine: Option<Engine>,
    pub version: Option<Lined<String>>,
    /// The line that switches it off.
    pub autoplan_off: Option<u32>,
    pub when_modified: Vec<Lined<String>>,
    pub depends_on: Vec<Lined<String>>,
    pub order_group: i64,
    pub requirements: Vec<Lined<String>>,
}

pub fn read(bytes: &[u8]) -> Result<Atlantis, Mistake> {
    let text = text::source(bytes);
    let Some(file) = parse::<Option<WrittenFile>>(&text)? else { return Ok(Atlantis::default()) };
    if let Some(version) = file.version.map(lined).filter(|version| !["2", "3"].contains(&version.value.as_str())) {
        return Err(Mistake { line: version.line, problem: "`version` must be 2 or 3".into() });
    }
    let projects = file.projects.into_iter().flatten().map(project).collect::<Result<Vec<_>, _>>()?;
    let workflow = |(name, written): (String, Option<WrittenWorkflow>)| Ok((name, steps(written.unwrap_or_default())?));
    let autodiscover = file.autodiscover.unwrap_or_default();
    Ok(Atlantis {
        discovers: match autodiscover.mode.as_deref() {
            Some("enabled") => true,
            Some("disabled") => false,
            _ => projects.is_empty(),
        },
        projects,
        workflows: file.workflows.into_iter().flatten().map(workflow).collect::<Result<_, Mistake>>()?,
        ignore_paths: autodiscover.ignore_paths.unwrap_or_default(),
        other_keys: other_keys(&text)?,
    })
}

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(expecting = "keys such as `version` and `projects`")]
struct WrittenFile {
    version: Option<Text>,
    projects: Option<Vec<WrittenProject>>,
    workflows: Option<BTreeMap<String, Option<WrittenWorkflow>>>,
    autodiscover: Option<Autodiscover>,
}

#[derive(Default, Deserialize)]
struct Autodiscover {
    mode: Option<String>,
    ignore_paths: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct WrittenProject {
    name: Option<String>,
    dir: Text,
    branch: Option<Text>,
    workspace: Option<Text>,
    workflow: Option<Text>,
    terraform_version: Option<Text>,
    terraform_distribution: Option<Text>,
    autoplan: Option<Autoplan>,
    depends_on: Option<Vec<Text>>,
    execution_order_group: Option<i64>,
    plan_requirements: Option<Vec<Text>>,
    apply_requirements: Option<Vec<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Autoplan {
    enabled: Option<Spanned<bool>>,
    when_modified: Option<Vec<Text>>,
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    // One anchor commonly serves hundreds of projects. The other limits still bound what aliases expand to.
    let budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false, emit_comments: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, line_of);
        match text::wrong_space(text, line as usize) {
            Some((at, cause)) => Mistake { line: u32::try_from(at).unwrap_or(line), problem: cause.to_owned() },
            None => {
                Mistake { line, problem: UserMessageFormatter.format_message(error.without_snippet()).into_owned() }
            }
        }
    })
}

fn line_of(location: serde_saphyr::Location) -> u32 {
    u32::try_from(location.line()).unwrap_or(u32::MAX).max(1)
}

/// What an alias brings in counts as standing where it is written out.
fn lined<T>(spanned: Spanned<T>) -> Lined<T> {
    Lined { line: line_of(spanned.defined), value: spanned.value }
}

fn project(written: WrittenProject) -> Result<Project, Mistake> {
    let mistake = |at: &Lined<String>, problem: &str| Mistake { line: at.line, problem: problem.to_owned() };
    let list = |texts: Option<Vec<Text>>| texts.into_iter().flatten().map(lined);
    let dir = lined(written.dir);
    if dir.value.split(['/', '\\']).any(|part| part == "..") {
        return Err(mistake(&dir, "`dir` cannot hold `..`, since it counts from the top of the repository"));
    }
    let engine = written.terraform_distribution.map(lined).map(|named| match named.value.as_str() {
        "terraform" => Ok(Engine::Terraform),
        "opentofu" => Ok(Engine::Tofu),
        _ => Err(mistake(&named, "`terraform_distribution` must be terraform or opentofu")),
    });
    let branch = written.branch.map(lined).map(|branch| {
        let pattern = branch.value.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        let pattern = pattern.ok_or_else(|| mistake(&branch, "`branch` must stand between slashes, as in /main/"))?;
        Ok(Lined { value: pattern.to_owned(), line: branch.line })
    });
    let autoplan = written.autoplan.unwrap_or_default();
    Ok(Project {
        name: written.name,
        dir,
        branch: branch.transpose()?,
        workspace: written.workspace.map(lined).filter(|named| !["", "default"].contains(&named.value.as_str())),
        workflow: written.workflow.map(lined),
        engine: engine.transpose()?,
        version: written.terraform_version.map(lined),
        autoplan_off: autoplan.enabled.map(lined).filter(|enabled| !enabled.value).map(|enabled| enabled.line),
        when_modified: list(autoplan.when_modified).collect(),
        depends_on: list(written.depends_on).collect(),
        order_group: written.execution_order_group.unwrap_or_default(),
        requirements: list(written.apply_requirements).chain(list(written.plan_requirements)).collect(),
    })
}

/// Atlantis gains keys, so one that is unknown here is reported instead of refused.
fn other_keys(text: &str) -> Result<Vec<Lined<String>>, Mistake> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Setting {
        Switch(bool),
        Other(IgnoredAny),
    }
    type Keys = BTreeMap<String, Spanned<Setting>>;
    #[derive(Deserialize)]
    struct Projects {
        projects: Option<Vec<Keys>>,
    }
    let of_projects = parse::<Projects>(text)?.projects.into_iter().flatten().map(|keys| (keys, PROJECT_KEYS));
    let mut others = Vec::new();
    for (keys, known) in [(parse::<Keys>(text)?, TOP_KEYS)].into_iter().chain(of_projects) {
        for (key, setting) in keys {
            let holds_anchors = key.starts_with("x-") || key.starts_with(['.', '_']);
            let is_off = matches!(setting.value, Setting::Switch(false));
            if !holds_anchors && !is_off && !known.split_whitespace().any(|known| known == key) {
                others.push(Lined { value: key, line: line_of(setting.defined) });
            }
        }
    }
    Ok(others)
}
