//! Downloaded engines. Each is fetched once, however many jobs and runners want it, appears whole, and never changes.
//!
//! An entry is the directory `<engine>-<trust>/<version>`, with the executable and its checksum. `trust` stands for
//! the source and the keyring, so that a stricter runner takes nothing that a laxer one let in.

use std::fs::{self, File, Permissions};
use std::io::{self, Cursor, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interlock_config::Engine;
use interlock_protocol::digest;
use interlock_rules::engines::Constraint;
use semver::Version;

use super::releases::Releases;
use super::signature;
use crate::disk::{self, blocking};
use crate::engine::{Program, Programs};
use crate::providers::sha256;

const CHECKSUM_FILE: &str = "sha256";
const MAX_EXECUTABLE_BYTES: u64 = 1 << 30;
const LOCK_POLL: Duration = Duration::from_millis(50);

/// Every error is a clause.
pub struct Cache<'a> {
    directory: PathBuf,
    programs: &'a Programs,
    releases: Releases,
    /// Empty where no signature is asked for.
    keyring: Vec<u8>,
}

impl<'a> Cache<'a> {
    pub fn new(top: &Path, programs: &'a Programs, releases: Releases, keyring: Vec<u8>) -> Cache<'a> {
        let trust = digest(&[releases.base.as_bytes(), &keyring].concat());
        Cache { directory: top.join(format!("{}-{trust:.16}", releases.engine)), programs, releases, keyring }
    }

    /// While the source is out of reach, what was downloaded before will do.
    pub async fn newest(&self, constraint: &Constraint) -> Result<Version, String> {
        let runs = |version: &Version| (version.major, version.minor) >= self.releases.engine.oldest_release();
        match self.releases.versions().await {
            Ok(listed) => constraint
                .newest(listed.into_iter().filter(runs))
                .ok_or_else(|| format!("{} has no release that fits", self.releases.base)),
            Err(problem) => {
                let entries = disk::list(&self.directory).unwrap_or_default();
                let kept = entries.iter().filter_map(|entry| entry.file_name()?.to_str()?.parse().ok());
                constraint.newest(kept).ok_or(problem)
            }
        }
    }

    pub async fn get(&self, version: &Version) -> Result<Program, String> {
        if let Ok(program) = self.find(version).await {
            return Ok(program);
        }
        let lock = self.lock(version).await.map_err(cannot_keep)?;
        if let Ok(program) = self.find(version).await {
            return Ok(program);
        }
        let (lock, archive) = self.fetch_verified(version, lock).await?;
        let (engine, draft, entry) = (self.releases.engine, self.beside(version, "draft"), self.entry(version));
        // Blocking work goes on when its job is cancelled, so it holds the lock itself.
        let (_lock, kept) = blocking(move || (lock, keep(engine, &archive, &draft, &entry))).await;
        kept.map_err(cannot_keep)?;
        tracing::info!(%engine, %version, source = self.releases.base, "engine downloaded");
        self.find(version).await
    }

    async fn find(&self, version: &Version) -> Result<Program, String> {
        let (engine, entry) = (self.releases.engine, self.entry(version));
        let checksum = fs::read_to_string(entry.join(CHECKSUM_FILE)).map_err(cannot_keep)?;
        let program = self.programs.inspect(engine, &entry.join(engine.as_ref()), Some(&checksum)).await?;
        if program.version != version.to_string() {
            return Err(format!("what the source offers as {version} says that it is {}", program.version));
        }
        Ok(program)
    }

    async fn fetch_verified(&self, version: &Version, mut lock: File) -> Result<(File, Vec<u8>), String> {
        let releases = &self.releases;
        let checksums = releases.file(version, &releases.checksums_name(version)).await?;
        if !self.keyring.is_empty() {
            let signature = releases.file(version, &releases.signature_name(version)).await?;
            let (draft, keyring, signed) = (self.beside(version, "draft"), self.keyring.clone(), checksums.clone());
            lock = blocking(move || {
                start_draft(&draft).map_err(cannot_keep)?;
                let verdict = signature::verify(&draft, &keyring, &signature, &signed);
                disk::remove(&draft).map_err(cannot_keep).and(verdict).map(|()| lock)
            })
            .await?;
        }
        let name = releases.archive_name(version);
        let listed = listed_checksum(&checksums, &name).ok_or_else(|| format!("the release has no {name}"))?;
        let archive = releases.file(version, &name).await?;
        let (found, archive) = blocking(move || (digest(&archive), archive)).await;
        if found != listed {
            return Err(format!("{name} has the checksum {found}, where its release lists {listed}"));
        }
        Ok((lock, archive))
    }

    /// Polls, so that a job that is cancelled leaves no waiting thread behind.
    async fn lock(&self, version: &Version) -> io::Result<File> {
        disk::create_private_directories(&self.directory)?;
        let lock = disk::open_lock(&self.beside(version, "lock"))?;
        while !disk::try_lock(&lock)? {
            tokio::time::sleep(LOCK_POLL).await;
        }
        Ok(lock)
    }

    fn entry(&self, version: &Version) -> PathBuf {
        self.directory.join(version.to_string())
    }

    fn beside(&self, version: &Version, purpose: &str) -> PathBuf {
        self.directory.join(format!("{purpose}-{version}"))
    }
}

/// Only the executable is taken from the archive. Whatever is in the entry's way is damaged.
fn keep(engine: Engine, archive: &[u8], draft: &Path, entry: &Path) -> io::Result<()> {
    start_draft(draft)?;
    let path = draft.join(engine.as_ref());
    let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
    let mut executable = disk::create_new(&path)?;
    io::copy(&mut archive.by_name(engine.as_ref())?.take(MAX_EXECUTABLE_BYTES), &mut executable)?;
    executable.set_permissions(Permissions::from_mode(0o555))?;
    drop(executable);
    disk::write_new(&draft.join(CHECKSUM_FILE), hex::encode(sha256(File::open(&path)?)?))?;
    disk::remove(entry)?;
    fs::rename(draft, entry)
}

/// A runner that died may have left one.
fn start_draft(draft: &Path) -> io::Result<()> {
    disk::remove(draft).and_then(|()| disk::create_private_directories(draft))
}

fn listed_checksum(checksums: &[u8], name: &str) -> Option<String> {
    let text = String::from_utf8_lossy(checksums);
    let mut lines = text.lines().filter_map(|line| line.trim().split_once(' '));
    lines.find(|(_, file)| file.trim_start_matches([' ', '*']) == name).map(|(sum, _)| sum.to_ascii_lowercase())
}

fn cannot_keep(error: io::Error) -> String {
    format!("the download cannot be unpacked and kept ({error})")
}
