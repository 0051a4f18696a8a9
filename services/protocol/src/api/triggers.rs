//! Which pushes concern a workspace, and why one did.

use std::fmt;

pub use interlock_config::inputs::Use;
use interlock_review::outline::shorten;
pub use interlock_rules::triggers::Patterns;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a workspace watches at the head of its branch.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Triggers {
    pub workspace: String,
    pub patterns: Patterns,
    /// Null while the branch is gone.
    pub commit: Option<String>,
    pub watched: Vec<Concern>,
    /// While there is one, every push that changes a file plans.
    pub doubts: Vec<String>,
    /// The commit of the newest tracked run. The pushes since did not concern the workspace.
    pub planned_commit: Option<String>,
    /// Files that changed since that commit, and would have planned but for an ignore pattern. At most 100.
    pub ignored: Vec<String>,
    pub may_change: bool,
}

/// A path, and what a workspace has to do with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = ConcernedPath)]
pub struct Concern {
    /// From the top of the repository.
    pub path: String,
    #[serde(rename = "use")]
    pub used_as: Use,
    /// The address of the module that uses it. Null for the root.
    pub module: Option<String>,
    /// The file and line that name it.
    pub named_in: Option<String>,
}

/// Why the change between two commits concerns a workspace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TriggerCause)]
pub struct Cause {
    /// The commit that it was compared with.
    pub since: Option<String>,
    /// The changed files that the workspace uses. At most 100.
    pub files: Vec<Concern>,
    pub more_files: usize,
    /// Why it plans even if it is known to use none of them, as a clause.
    pub regardless: Option<String>,
}

impl Concern {
    /// Such as `read by module.db at modules/db/main.tf:4`.
    pub fn why(&self) -> String {
        let module = self.module.as_deref().unwrap_or("the root");
        let why = match self.used_as {
            Use::Configuration => format!("configuration of {module}"),
            Use::OwnFile => format!("in the directory of {module}"),
            Use::Read => format!("read by {module}"),
            Use::Named => format!("named by {module}"),
            Use::Link => format!("a symbolic link that {module} follows"),
            Use::Submodule => format!("a submodule that {module} uses"),
            Use::Variables => "a file of variables".to_owned(),
            Use::Version => "can name the engine's version".to_owned(),
            Use::Lock => "the lock file of providers".to_owned(),
            Use::Pattern => "one of the workspace's extra paths".to_owned(),
        };
        self.named_in.as_ref().map_or_else(|| why.clone(), |place| format!("{why} at {place}"))
    }
}

impl Cause {
    pub fn regardless(since: Option<&str>, why: impl Into<String>) -> Cause {
        Cause { since: since.map(str::to_owned), regardless: Some(why.into()), ..Cause::default() }
    }
}

/// One clause, such as `modules/b/main.tf (through module.a.module.b) and 2 more files changed`. It holds the
/// repository's own text, cut short.
impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.files.first() else {
            return formatter.write_str(&printable(self.regardless.as_deref().unwrap_or_default()));
        };
        formatter.write_str(&printable(&first.path))?;
        if let Some(module) = &first.module {
            write!(formatter, " (through {})", printable(module))?;
        }
        match self.files.len() + self.more_files - 1 {
            0 => formatter.write_str(" changed"),
            1 => formatter.write_str(" and 1 more file changed"),
            more => write!(formatter, " and {more} more files changed"),
        }
    }
}

fn printable(text: &str) -> String {
    const MAX_CHARS: usize = 300;
    shorten(text, MAX_CHARS).replace(char::is_control, "\u{fffd}")
}
