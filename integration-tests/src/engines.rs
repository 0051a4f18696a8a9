//! Thin wrappers in front of the real engines, which note every call and can run a command first.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::process::read_lossy;

pub struct Engines {
    /// Holds the wrappers, and no other program.
    pub directory: PathBuf,
}

impl Engines {
    pub fn create(directory: &Path) -> Engines {
        fs::create_dir_all(directory).expect("create a directory");
        let engines = Engines { directory: directory.to_owned() };
        // Under Landlock, a job can add no file beside an engine.
        fs::write(engines.calls_file(), "").expect("create a file");
        engines.install("tofu");
        engines.install("terraform");
        engines
    }

    /// The test's own `PATH`, with the wrappers first.
    pub fn search_path(&self) -> OsString {
        std::env::join_paths(std::iter::once(self.directory.clone()).chain(own_path())).expect("join PATH")
    }

    pub fn install(&self, engine: &str) {
        let (directory, real) = (self.directory.display(), real_engine(engine));
        let script = format!(
            r#"#!/bin/sh
for command; do case "$command" in -*) ;; *) break ;; esac; done
echo "{engine} $command" >> '{directory}/calls'
if [ -e '{directory}/before-'"$command" ]; then . '{directory}/before-'"$command"; fi
exec '{}' "$@"
"#,
            real.display()
        );
        let wrapper = self.directory.join(engine);
        fs::write(&wrapper, script).expect("write a wrapper");
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).expect("make a wrapper executable");
    }

    pub fn uninstall(&self, engine: &str) {
        fs::remove_file(self.directory.join(engine)).expect("remove a wrapper");
    }

    /// From now on, the wrappers run `script` before the engine's `command`, such as `plan`.
    pub fn before(&self, command: &str, script: &str) {
        let draft = self.directory.join("draft");
        fs::write(&draft, format!("{script}\n")).expect("write a script");
        fs::rename(draft, self.directory.join(format!("before-{command}"))).expect("put a script in place");
    }

    /// Applies then write state in a way that no backend accepts, so that they leave `errored.tfstate`.
    pub fn fail_state_writes(&self) {
        self.before("apply", "export TF_HTTP_UPDATE_METHOD=PATCH TF_HTTP_RETRY_MAX=0");
    }

    /// The wrappers add a line here as the first thing that they do.
    pub fn calls_file(&self) -> PathBuf {
        self.directory.join("calls")
    }

    /// Every call so far, such as `tofu plan`.
    pub fn calls(&self) -> Vec<String> {
        read_lossy(&self.calls_file()).lines().map(str::to_owned).collect()
    }

    /// How often any engine was called with `command`.
    pub fn count(&self, command: &str) -> usize {
        self.calls().iter().filter(|call| call.split(' ').nth(1) == Some(command)).count()
    }
}

/// Where `tofu` or `terraform` is on the test's `PATH`.
pub fn real_engine(engine: &str) -> PathBuf {
    let found = own_path().into_iter().map(|directory| directory.join(engine)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{engine} is not on the PATH. Run the tests with scripts/test, which installs it."))
}

/// A directory with the providers `local` and `random`, for both engines.
pub fn provider_mirror() -> String {
    std::env::var("INTERLOCK_TEST_MIRROR").expect("INTERLOCK_TEST_MIRROR names a provider mirror; scripts/test sets it")
}

fn own_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}
