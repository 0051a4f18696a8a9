//! Finds the engines on this machine, and their versions.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use interlock_config::Engine;
use tokio::sync::Mutex;

use super::environment;
use crate::disk::FileIdentity;
use crate::halt::Halt;

const VERSION_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Installation {
    pub engine: Engine,
    pub path: PathBuf,
    pub version: String,
}

/// Asking an engine for its version takes about as long as a job may take to start, so the answer is kept for as long
/// as the file stays the same.
#[derive(Default)]
pub struct Engines {
    tofu: Mutex<Option<(FileIdentity, String)>>,
    terraform: Mutex<Option<(FileIdentity, String)>>,
}

/// The engine's executable on `PATH`.
pub fn find_engine(engine: Engine) -> Option<PathBuf> {
    let is_executable =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let search_path = std::env::var_os("PATH")?;
    let mut candidates = std::env::split_paths(&search_path).map(|directory| directory.join(engine.to_string()));
    std::path::absolute(candidates.find(is_executable)?).ok()
}

impl Engines {
    /// What is wrong with an engine is left for the job that needs it to say.
    pub async fn warm_up(&self) {
        _ = tokio::join!(self.find(Engine::Tofu), self.find(Engine::Terraform));
    }

    pub async fn find(&self, engine: Engine) -> Result<Installation, Halt> {
        let missing = || {
            Halt::Failed(format!(
                "{engine} is not on the runner's PATH. Install {}, or choose the other engine with \
                 `interlock workspace update --engine`; then plan again.",
                requirement(engine)
            ))
        };
        let path = find_engine(engine).ok_or_else(missing)?;
        let identity = FileIdentity::of(&path.metadata().map_err(|_| missing())?);
        let known = match engine {
            Engine::Tofu => &self.tofu,
            Engine::Terraform => &self.terraform,
        };
        let mut known = known.lock().await;
        if let Some((_, version)) = known.as_ref().filter(|(file, _)| *file == identity) {
            return Ok(Installation { engine, path, version: version.clone() });
        }
        let version = ask_version(&path).await.and_then(|answer| read_version(engine, &answer)).map_err(|problem| {
            Halt::Failed(format!("{} {problem}. Install {}, then plan again.", path.display(), requirement(engine)))
        })?;
        *known = Some((identity, version.clone()));
        Ok(Installation { engine, path, version })
    }
}

async fn ask_version(path: &Path) -> Result<String, String> {
    let mut command = tokio::process::Command::new(path);
    command.arg("version").current_dir("/").env_clear().envs(environment::without_job(std::env::vars_os()));
    let output = command.stdin(Stdio::null()).process_group(0).kill_on_drop(true).output();
    match tokio::time::timeout(VERSION_PATIENCE, output).await {
        Ok(Ok(output)) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(Ok(output)) => Err(format!("does not tell its version ({})", output.status)),
        Ok(Err(error)) => Err(format!("cannot be started: {error}")),
        Err(_) => Err("does not tell its version".to_owned()),
    }
}

/// An error completes a sentence about the executable.
fn read_version(engine: Engine, answer: &str) -> Result<String, String> {
    // The two read different files, so a review for one does not hold for the other.
    let is_named = |other: &Engine| *other != engine && answer.contains(&format!("{} v", product(*other)));
    if let Some(other) = Engine::ALL.into_iter().find(is_named) {
        return Err(format!("is {}, under another name", product(other)));
    }
    let words = answer.split(|character: char| character.is_whitespace() || character == '"');
    let mut versions = words.map(|word| word.trim_start_matches('v')).filter_map(|word| Some((word, release(word)?)));
    match versions.next() {
        Some((version, release)) if release >= oldest_release(engine) => Ok(version.to_owned()),
        Some((version, _)) => Err(format!("is {} {version}, which is too old", product(engine))),
        None => Err("does not tell its version".to_owned()),
    }
}

/// The major and minor number.
fn release(version: &str) -> Option<(u32, u32)> {
    let (major, rest) = version.split_once('.')?;
    Some((major.parse().ok()?, rest.split_once('.')?.0.parse().ok()?))
}

fn oldest_release(engine: Engine) -> (u32, u32) {
    match engine {
        Engine::Tofu => (1, 6),
        Engine::Terraform => (1, 5),
    }
}

fn product(engine: Engine) -> &'static str {
    match engine {
        Engine::Tofu => "OpenTofu",
        Engine::Terraform => "Terraform",
    }
}

fn requirement(engine: Engine) -> String {
    let (major, minor) = oldest_release(engine);
    format!("{} {major}.{minor} or newer", product(engine))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert_eq!(read_version(Engine::Tofu, "OpenTofu v1.11.5\non linux_amd64\n").as_deref(), Ok("1.11.5"));
        assert_eq!(read_version(Engine::Terraform, "Terraform v1.5.0-rc1\n").as_deref(), Ok("1.5.0-rc1"));
        assert_eq!(
            read_version(Engine::Terraform, "Terraform v1.4.7").unwrap_err(),
            "is Terraform 1.4.7, which is too old"
        );
        assert!(read_version(Engine::Tofu, "OpenTofu v1.5.9").unwrap_err().contains("too old"));
    }

    #[test]
    fn another_program_is_not_taken_for_the_engine() {
        assert_eq!(read_version(Engine::Terraform, "OpenTofu v1.11.5").unwrap_err(), "is OpenTofu, under another name");
        assert_eq!(read_version(Engine::Tofu, "hello").unwrap_err(), "does not tell its version");
    }
}
