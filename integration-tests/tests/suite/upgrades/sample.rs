//! What one release stored, unpacked into a temporary directory.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use interlock_integration_tests::*;
use serde_json::Value;
use tempfile::TempDir;

/// Below the package, which is where Cargo runs tests.
const RELEASES: &str = "releases";
pub const ARCHIVE: &str = "test-data.tar.zst";
/// The ids and secrets that tests need, in the archive.
pub const FACTS: &str = "facts.json";

pub struct Sample {
    /// Holds the archive and the answers.
    pub release: PathBuf,
    facts: Value,
    root: PathBuf,
    _directory: TempDir,
}

/// The data names paths and loopback ports that may be anyone's by now. Without `--allow-local`, none is reached.
/// And nothing expires, however old it is.
pub fn options() -> ServerOptions {
    let options = ServerOptions::default().on_one_machine().without("--allow-local").without_runner();
    let kept = ["--keep-logs", "--keep-previews", "--keep-unapplied", "--keep-checks", "--keep-orphans"];
    kept.into_iter().fold(options, |options, flag| options.flag(flag, "forever"))
}

impl Sample {
    pub fn of_each_release() -> Vec<Sample> {
        let mut releases: Vec<PathBuf> = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path()).collect();
        releases.retain(|release| release.is_dir());
        releases.sort();
        let present = Path::new(RELEASES).join(env!("CARGO_PKG_VERSION"));
        assert!(releases.contains(&present), "{} is missing: see docs/compatibility.md", present.display());
        releases.iter().map(|release| Sample::unpack(release)).collect()
    }

    pub fn unpack(release: &Path) -> Sample {
        // The directory's name shows in a failure which release it is of.
        let prefix = format!("interlock-{}-", release.file_name().unwrap().display());
        let directory = tempfile::Builder::new().prefix(&prefix).tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let archive = zstd::Decoder::new(File::open(release.join(ARCHIVE)).unwrap()).unwrap();
        tar::Archive::new(archive).unpack(&root).unwrap();
        let facts = serde_json::from_slice(&fs::read(root.join(FACTS)).unwrap()).unwrap();
        Sample { release: release.to_owned(), facts, root, _directory: directory }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn fact(&self, name: &str) -> &str {
        self.facts[name].text()
    }

    /// On the sample's data directory.
    #[track_caller]
    pub fn start(&self, options: ServerOptions) -> Server {
        Server::start(&self.root, options)
    }

    /// Their token never expires.
    pub fn admin(&self, server: &Server) -> Client {
        Client::new("admin", self.read("data/admin-token").trim(), &server.url, &self.root)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = clean_command(program, &self.root);
        command.current_dir(&self.root);
        command
    }

    pub fn shell(&self, script: &str) -> Cli {
        Cli::new(self.command("sh")).arg("-c").arg(script)
    }

    /// A database and a bucket as the release's cluster left them.
    pub fn backing(&self) -> Backing {
        let (backing, blobs) = (Backing::create(), self.path("cluster/blobs"));
        let psql = Cli::new(self.command("psql")).words("--single-transaction --set ON_ERROR_STOP=1");
        psql.words("--file cluster/records.sql").arg(&backing.database_url).text();
        for file in files_below(&blobs) {
            backing.blobs().write(file.strip_prefix(&blobs).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        }
        backing
    }
}
