//! The sample repository and its two commits.

use std::path::Path;

use anyhow::Result;
use git2::{IndexAddOption, Repository, RepositoryInitOptions, Signature};

pub const BRANCH: &str = "main";

const FIRST_FILES: [(&str, &str); 4] = [
    ("README.md", include_str!("sample/README.md")),
    ("dns/main.tf", include_str!("sample/dns.tf")),
    ("shop/main.tf", include_str!("sample/shop.tf")),
    ("shop/database.tf", include_str!("sample/database-guarded.tf")),
];
const CHANGED_FILES: [(&str, &str); 1] = [("shop/database.tf", include_str!("sample/database-moved.tf"))];

pub struct SampleRepository<'a> {
    git: Repository,
    path: &'a Path,
    author: Signature<'static>,
}

impl<'a> SampleRepository<'a> {
    /// Makes the repository with its first commit, in which the database is guarded.
    pub fn create(path: &'a Path, author: &str, email: &str) -> Result<SampleRepository<'a>> {
        let git =
            Repository::init_opts(path, RepositoryInitOptions::new().initial_head(BRANCH).external_template(false))?;
        let repository = SampleRepository { git, path, author: Signature::now(author, email)? };
        repository.commit(&FIRST_FILES, "Describe the shop and its DNS")?;
        Ok(repository)
    }

    /// Drops the guard and edits one line. Returns the commit's hash.
    pub fn move_the_database(&self) -> Result<String> {
        self.commit(&CHANGED_FILES, "Move the orders database next to the checkout service")
    }

    fn commit(&self, files: &[(&str, &str)], message: &str) -> Result<String> {
        for (name, content) in files {
            let path = self.path.join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(self.path))?;
            std::fs::write(path, content)?;
        }
        let mut index = self.git.index()?;
        // Forced, so that the user's own list of ignored files has no say.
        index.add_all(["*"], IndexAddOption::FORCE, None)?;
        index.write()?;
        let tree = self.git.find_tree(index.write_tree()?)?;
        let parent = self.git.head().and_then(|head| head.peel_to_commit()).ok();
        let parents: Vec<_> = parent.iter().collect();
        Ok(self.git.commit(Some("HEAD"), &self.author, &self.author, message, &tree, &parents)?.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_commit_drops_the_guard_and_edits_one_line() {
        let directory = tempfile::tempdir().unwrap();
        let repository = SampleRepository::create(directory.path(), "sample", "sample@example.com").unwrap();
        let hash = repository.move_the_database().unwrap();

        let head = repository.git.revparse_single(BRANCH).unwrap().peel_to_commit().unwrap();
        assert_eq!(head.id().to_string(), hash);
        let (before, after) = (head.parent(0).unwrap().tree().unwrap(), head.tree().unwrap());
        let diff = repository.git.diff_tree_to_tree(Some(&before), Some(&after), None).unwrap();
        let mut changed = Vec::new();
        diff.print(git2::DiffFormat::Patch, |_, _, line| {
            if matches!(line.origin(), '+' | '-') {
                changed.push(format!("{}{}", line.origin(), String::from_utf8_lossy(line.content()).trim()));
            }
            true
        })
        .unwrap();
        assert_eq!(changed[..4], ["-lifecycle {", "-prevent_destroy = true", "-}", "-"]);
        assert_eq!(changed[4..], [r#"-availability_zone = "eu-west-1a""#, r#"+availability_zone = "eu-west-1b""#]);
    }
}
