//! Checksums of unpacked providers.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use sha2::{Digest, Sha256};

use crate::disk::{self, FileIdentity};

const MAX_REMEMBERED_FILES: usize = 10_000;

/// A provider can weigh hundreds of megabytes, too much to read before each job.
#[derive(Default)]
pub struct Checksums(Mutex<HashMap<FileIdentity, [u8; 32]>>);

pub struct Sums {
    /// Covers each file's name, content and whether it can be executed.
    pub own: String,
    /// The `h1:` hash of a lock file, which covers names and contents.
    pub h1: String,
}

impl Checksums {
    pub fn of(&self, package: &Path) -> io::Result<Sums> {
        let (mut own, mut files) = (Sha256::new(), Vec::new());
        for (path, _) in disk::walk(package, |_| true)?.into_iter().filter(|(_, file_type)| !file_type.is_dir()) {
            let file = File::open(package.join(&path))?;
            let is_executable = file.metadata()?.permissions().mode() & 0o111 != 0;
            let digest = self.file_digest(file)?;
            own.update(path.as_os_str().as_bytes());
            own.update([0, u8::from(is_executable)]);
            own.update(digest);
            files.push((path.to_string_lossy().into_owned(), hex::encode(digest)));
        }
        files.sort();
        let listing: String = files.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect();
        let h1 = format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(listing)));
        Ok(Sums { own: hex::encode(own.finalize()), h1 })
    }

    fn file_digest(&self, file: File) -> io::Result<[u8; 32]> {
        let identity = FileIdentity::of(&file.metadata()?);
        if let Some(digest) = self.remembered().get(&identity) {
            return Ok(*digest);
        }
        let digest = sha256(file)?;
        let mut remembered = self.remembered();
        if remembered.len() >= MAX_REMEMBERED_FILES {
            remembered.clear();
        }
        remembered.insert(identity, digest);
        Ok(digest)
    }

    fn remembered(&self) -> MutexGuard<'_, HashMap<FileIdentity, [u8; 32]>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn sha256(mut file: File) -> io::Result<[u8; 32]> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 256 << 10]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().into())
}
