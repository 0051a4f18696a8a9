//! A real git repository, made with the `git` program.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Cli, clean_command};

/// The author of commits that belong to nobody in the organization.
pub const OUTSIDER: &str = "outsider@example.com";

pub struct Repo {
    pub path: PathBuf,
}

impl Repo {
    /// A repository on branch `main`, with one empty commit.
    pub fn create(path: &Path) -> Repo {
        fs::create_dir_all(path).expect("create a repository's directory");
        let repo = Repo { path: path.to_owned() };
        repo.git("init --initial-branch main");
        repo.commit("Begin");
        repo
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Repo {
        fs::write(self.place(file), content).expect("write a file");
        self
    }

    pub fn write_executable(&self, file: &str, content: &str) -> &Repo {
        self.write(file, content);
        fs::set_permissions(self.path.join(file), fs::Permissions::from_mode(0o755)).expect("make a file executable");
        self
    }

    pub fn link(&self, file: &str, target: impl AsRef<Path>) -> &Repo {
        std::os::unix::fs::symlink(target, self.place(file)).expect("make a link");
        self
    }

    /// Changes a file at the top that no plan reads, so that the next commit concerns a workspace there.
    pub fn touch(&self) -> &Repo {
        self.write("touched", self.head())
    }

    /// Removes a committed file or directory.
    pub fn remove(&self, file: &str) -> &Repo {
        self.command().words("rm -r --").arg(file).text();
        self
    }

    /// Commits everything as [`OUTSIDER`], and gives the commit's id.
    pub fn commit(&self, subject: &str) -> String {
        self.commit_as(OUTSIDER, subject)
    }

    pub fn commit_as(&self, email: &str, subject: &str) -> String {
        self.git("add --all");
        let name = email.split('@').next().unwrap_or(email);
        let mut commit = self.command().words("commit --allow-empty --message").arg(subject);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), name).env(&format!("GIT_{role}_EMAIL"), email);
        }
        commit.text();
        self.head()
    }

    pub fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    /// Runs `git WORDS`, and gives what it printed.
    #[track_caller]
    pub fn git(&self, words: impl AsRef<str>) -> String {
        self.command().words(words).text().trim().to_owned()
    }

    /// Runs `act` while nothing is at the repository's path.
    pub fn while_unreachable<T>(&self, act: impl FnOnce() -> T) -> T {
        let aside = self.path.with_extension("aside");
        fs::rename(&self.path, &aside).expect("move a repository aside");
        let result = act();
        fs::rename(&aside, &self.path).expect("move a repository back");
        result
    }

    fn command(&self) -> Cli {
        let mut git = clean_command("git", &self.path);
        git.current_dir(&self.path).env("GIT_CONFIG_NOSYSTEM", "1").args(["-c", "maintenance.auto=false"]);
        Cli::new(git)
    }

    fn place(&self, file: &str) -> PathBuf {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().expect("a file has a directory")).expect("create a directory");
        path
    }
}
