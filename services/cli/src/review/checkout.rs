//! Reads a root module from disk, with the modules below it.
//!
//! Paths are relative to the root, as in `main.tf` and `../../modules/db/main.tf`, so two checkouts name their files
//! alike wherever they are.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use interlock_config::{Configuration, Engine, Files, Reason, Unreadable};
use interlock_review::markdown::outline::names;

use crate::input;

const MODULE_MANIFEST: &str = ".terraform/modules/modules.json";
const MAX_FILE_BYTES: usize = 64 << 20;

pub struct Checkout {
    /// Absolute, and free of links.
    root: PathBuf,
    tofu: Configuration,
    terraform: Configuration,
}

impl Checkout {
    /// `flag` is the option that named the directory.
    pub fn open(flag: &str, directory: &Path) -> Result<Checkout> {
        Checkout::read(directory).with_context(|| format!("Cannot use {flag} {}", directory.display()))
    }

    fn read(directory: &Path) -> Result<Checkout> {
        const NEXT_STEP: &str = "Name the root module: the directory in which `plan` runs";
        ensure!(directory.exists(), "there is no such directory. {NEXT_STEP}");
        ensure!(directory.is_dir(), "it is not a directory. {NEXT_STEP}");
        let mut disk = Disk { root: directory.canonicalize()?, files: Files::default(), visited: BTreeSet::new() };
        let names = disk.add_files_in("")?;
        let has_configuration = names.iter().any(|name| Engine::ALL.iter().any(|engine| engine.reads(name)));
        ensure!(has_configuration, "it holds no .tf or .tofu file. {NEXT_STEP}");
        if disk.root.join(MODULE_MANIFEST).exists() {
            disk.add_file(MODULE_MANIFEST)?;
        }
        let (tofu, terraform) = (disk.configuration(Engine::Tofu)?, disk.configuration(Engine::Terraform)?);
        Ok(Checkout { root: disk.root, tofu, terraform })
    }

    pub fn as_read_by(&self, engine: Engine) -> &Configuration {
        match engine {
            Engine::Tofu => &self.tofu,
            Engine::Terraform => &self.terraform,
        }
    }

    pub fn is_same_as(&self, other: &Checkout) -> bool {
        self.root == other.root
    }

    /// Says which modules and files could not be read. The review speaks of them only where they changed.
    pub fn gaps(&self, engine: Option<Engine>) -> Vec<String> {
        let unreadable = self.as_read_by(engine.unwrap_or(Engine::Tofu)).unreadable().iter();
        let (modules, others): (Vec<&Unreadable>, Vec<_>) =
            unreadable.partition(|part| part.reason == Reason::ModuleMissing);
        let files: BTreeSet<String> =
            others.iter().map(|it| format!("{}:{}", it.location.file, it.location.line)).collect();
        let modules = (!modules.is_empty()).then(|| {
            let modules = names(modules.iter().map(|part| part.module.as_str()));
            format!("The files of {modules} are missing, so their guards were not read. Run `init` in --config first.")
        });
        let files = (!files.is_empty()).then(|| {
            format!(
                "Interlock cannot read {}, so guards there may have gone unseen.",
                names(files.iter().map(String::as_str))
            )
        });
        modules.into_iter().chain(files).collect()
    }
}

struct Disk {
    root: PathBuf,
    files: Files,
    visited: BTreeSet<String>,
}

impl Disk {
    fn configuration(&mut self, engine: Engine) -> Result<Configuration> {
        self.add_below("")?;
        Ok(Configuration::read(&self.files, "", engine))
    }

    fn add_below(&mut self, prefix: &str) -> Result<()> {
        for entry in fs::read_dir(self.root.join(prefix))? {
            let entry = entry?;
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.file_type()?.is_dir() && !self.visited.contains(&path) {
                self.add_files_in(&path)?;
                self.add_below(&format!("{path}/"))?;
            }
        }
        Ok(())
    }

    /// Gives the names of the files added.
    fn add_files_in(&mut self, directory: &str) -> Result<Vec<String>> {
        self.visited.insert(directory.to_owned());
        let entries = match fs::read_dir(self.root.join(directory)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.with_context(|| format!("cannot list ./{directory}"))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let path = if directory.is_empty() { name.clone() } else { format!("{directory}/{name}") };
            if Files::wants(&path) && !self.root.join(&path).is_dir() {
                self.add_file(&path)?;
                names.push(name);
            }
        }
        Ok(names)
    }

    fn add_file(&mut self, path: &str) -> Result<()> {
        let on_disk = self.root.join(path);
        if !on_disk.is_file() {
            // A link to itself reads as a broken one. Opening a pipe or a device could wait for ever.
            self.files.insert_link(path, path.rsplit('/').next().unwrap_or(path));
            return Ok(());
        }
        let bytes = input::file_within(&on_disk, MAX_FILE_BYTES).with_context(|| format!("cannot read {path}"))?;
        self.files.insert(path, bytes.with_context(|| format!("{path} is larger than {} MiB", MAX_FILE_BYTES >> 20))?);
        Ok(())
    }
}
