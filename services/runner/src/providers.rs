//! Providers travel from plan to apply as checksums. Their files come from the mirror, or from a cache in which each
//! is named by its checksum, appears whole, and never changes.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use interlock_protocol::artifact::Provider;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::disk::{self, FileIdentity};
use crate::layout::Layout;

/// Where `init` installs providers, from the root module.
pub const DIRECTORY: &str = ".terraform/providers";
/// Host, namespace, type, version and platform.
const PACKAGE_DEPTH: usize = 5;
const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Where a root module can bring providers of its own.
const BUNDLED: &str = "terraform.d";
const MAX_REMEMBERED_FILES: usize = 10_000;

pub struct Providers {
    layout: Layout,
    mirror: Option<PathBuf>,
    /// A provider can weigh hundreds of megabytes, too much to read before each apply.
    file_digests: Mutex<HashMap<FileIdentity, [u8; 32]>>,
}

impl Providers {
    pub fn new(layout: Layout, mirror: Option<PathBuf>) -> Providers {
        Providers { layout, mirror, file_digests: Mutex::default() }
    }

    pub fn mirror(&self) -> Option<&Path> {
        self.mirror.as_deref()
    }

    /// Lists what `init` installed in `root`, and makes sure that each can be linked later.
    pub fn record(&self, root: &Path) -> io::Result<Vec<Provider>> {
        let installed = root.join(DIRECTORY);
        if !installed.exists() {
            return Ok(Vec::new());
        }
        let depth = |path: &Path| path.components().count();
        let paths = disk::walk(&installed, |path| depth(path) <= PACKAGE_DEPTH)?.into_iter().map(|(path, _)| path);
        let record = |path: PathBuf| {
            let package = installed.join(&path);
            let provider = Provider { path: path.to_string_lossy().into_owned(), checksum: self.checksum(&package)? };
            if self.find(&provider).is_none() {
                self.add_to_cache(&package, &provider)?;
            }
            Ok(provider)
        };
        paths.filter(|path| depth(path) == PACKAGE_DEPTH && installed.join(path).is_dir()).map(record).collect()
    }

    /// Links each provider that is at hand with the right checksum, and gives back the others.
    pub fn link(&self, root: &Path, wanted: Vec<Provider>) -> io::Result<Vec<Provider>> {
        let mut missing = Vec::new();
        for provider in wanted {
            let path = Path::new(DIRECTORY).join(&provider.path);
            let (parent, name) = path.parent().zip(path.file_name()).ok_or_else(|| disk::leads_outside(&path))?;
            let link = disk::create_directories_within(root, parent)?.join(name);
            match self.find(&provider) {
                Some(package) => symlink(package, link)?,
                None => missing.push(provider),
            }
        }
        Ok(missing)
    }

    fn find(&self, provider: &Provider) -> Option<PathBuf> {
        let mirrored = self.mirror.as_ref().map(|mirror| mirror.join(&provider.path));
        let mut places = mirrored.into_iter().chain([self.layout.provider(&provider.checksum)]);
        places.find(|package| self.checksum(package).is_ok_and(|checksum| checksum == provider.checksum))
    }

    fn add_to_cache(&self, package: &Path, provider: &Provider) -> io::Result<()> {
        // The copy is made beside the package, where it goes with the slot if the runner dies.
        let draft = tempfile::tempdir_in(package.parent().unwrap_or(package))?;
        for (path, file_type) in disk::walk(package, |_| true)? {
            let (from, to) = (package.join(&path), draft.path().join(&path));
            if file_type.is_dir() { fs::create_dir(to)? } else { _ = fs::copy(from, to)? }
        }
        if self.checksum(draft.path())? != provider.checksum {
            return Err(io::Error::other(format!("{} changed while it was copied", provider.path)));
        }
        let entry = self.layout.provider(&provider.checksum);
        // Another job may have just added it. Otherwise, what is in the way is damaged.
        if fs::rename(&draft, &entry).is_err() && self.find(provider).is_none() {
            _ = fs::rename(&entry, self.layout.trash().join(disk::random_name()?));
            fs::rename(&draft, &entry).or_else(|error| self.find(provider).map(drop).ok_or(error))?;
        }
        Ok(())
    }

    /// Covers each file's name, content and whether it can be executed.
    fn checksum(&self, package: &Path) -> io::Result<String> {
        let mut hasher = Sha256::new();
        for (path, _) in disk::walk(package, |_| true)?.into_iter().filter(|(_, file_type)| !file_type.is_dir()) {
            let file = File::open(package.join(&path))?;
            let is_executable = file.metadata()?.permissions().mode() & 0o111 != 0;
            hasher.update(path.as_os_str().as_bytes());
            hasher.update([0, u8::from(is_executable)]);
            hasher.update(self.file_digest(file)?);
        }
        Ok(hex::encode(hasher.finalize()))
    }

    fn file_digest(&self, mut file: File) -> io::Result<[u8; 32]> {
        let identity = FileIdentity::of(&file.metadata()?);
        if let Some(digest) = self.file_digests().get(&identity) {
            return Ok(*digest);
        }
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 256 << 10]);
        while let length @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
        }
        let digest = hasher.finalize().into();
        let mut digests = self.file_digests();
        if digests.len() >= MAX_REMEMBERED_FILES {
            digests.clear();
        }
        digests.insert(identity, digest);
        Ok(digest)
    }

    fn file_digests(&self) -> MutexGuard<'_, HashMap<FileIdentity, [u8; 32]>> {
        self.file_digests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes `directory` a root module that needs just these providers, with the lock file of `root`.
pub fn write_requirements(directory: &Path, root: &Path, wanted: &[Provider]) -> io::Result<()> {
    let requirement = |(number, provider): (usize, &Provider)| {
        let (source, version) = provider.path.rsplit_once('/')?.0.rsplit_once('/')?;
        Some((format!("provider{number}"), json!({ "source": source, "version": version })))
    };
    let requirements: BTreeMap<_, _> = wanted.iter().enumerate().filter_map(requirement).collect();
    let module = json!({ "terraform": { "required_providers": requirements } });
    disk::create_private_directories(directory)?;
    disk::write_new(&directory.join("main.tf.json"), module.to_string())?;
    disk::write_new(&directory.join(LOCK_FILE), fs::read(root.join(LOCK_FILE))?)?;
    if root.join(BUNDLED).exists() { symlink(root.join(BUNDLED), directory.join(BUNDLED)) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATH: &str = "example.com/acme/thing/1.0.0/linux_amd64";

    fn install(root: &Path, content: &str) {
        let package = root.join(DIRECTORY).join(PATH);
        fs::create_dir_all(&package).unwrap();
        fs::write(package.join("terraform-provider-thing"), content).unwrap();
        fs::write(package.with_extension("lock"), "").unwrap();
    }

    #[test]
    fn a_damaged_cache_entry_is_never_linked_and_is_replaced() {
        let top = tempfile::tempdir().unwrap();
        let layout = Layout::create(&top.path().join("runner")).unwrap();
        let providers = Providers::new(layout.clone(), None);
        let (planned, applied) = (top.path().join("planned"), top.path().join("applied"));
        install(&planned, "genuine");
        fs::create_dir(&applied).unwrap();
        let recorded = providers.record(&planned).unwrap();
        assert_eq!(recorded.iter().map(|provider| provider.path.as_str()).collect::<Vec<_>>(), [PATH]);

        fs::write(layout.provider(&recorded[0].checksum).join("terraform-provider-thing"), "damaged!").unwrap();
        assert_eq!(providers.link(&applied, recorded.clone()).unwrap(), recorded);

        assert_eq!(providers.record(&planned).unwrap(), recorded);
        disk::remove(&planned).unwrap();
        assert_eq!(providers.link(&applied, recorded).unwrap(), []);
        let linked = applied.join(DIRECTORY).join(PATH).join("terraform-provider-thing");
        assert_eq!(fs::read_to_string(linked).unwrap(), "genuine");
    }
}
