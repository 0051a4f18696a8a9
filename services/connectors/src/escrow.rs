//! Files in a directory or a bucket that are only ever added, and the age encryption of what goes there.

mod bucket;
mod directory;
mod keys;

use std::path::Path;

use sha2::{Digest, Sha256};

pub use self::bucket::{AccessKey, BucketAddress};
pub use self::directory::shares_filesystem;
pub use self::keys::{Encrypting, Identities, KeyError, Recipients};
use crate::address::{Allowed, Barred};

/// Opening blocks, and applies the rule for addresses. Reading and writing are asynchronous, so that a bucket that
/// hangs cannot keep a server from stopping.
pub struct Shelf(Kind);

enum Kind {
    Directory(directory::Directory),
    Bucket(bucket::Bucket),
}

/// No message repeats a credential, or an answer's body.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ShelfError {
    #[error(transparent)]
    Barred(#[from] Barred),
    #[error("{0} is inside the server's data directory, and would be lost with it. Choose a directory elsewhere.")]
    InsideData(String),
    #[error(
        "The directory {path} cannot be used: {cause}. Check that it exists, is mounted, has room, and that the \
         server's user may write to it."
    )]
    Directory { path: String, cause: String },
    #[error("That is not an endpoint. Give a scheme and a host alone, such as https://s3.example.com.")]
    BadEndpoint,
    #[error("The bucket cannot be reached ({0}). Check its region and endpoint, and that it is open to this server.")]
    Unreachable(String),
    #[error(
        "The bucket answered {0}. Check its name and region, and that the access key is valid and may put, get and \
         list objects there."
    )]
    Refused(String),
}

impl Shelf {
    /// `folder` is the one below `path` that gets the files, and `data` what they must outlive.
    pub fn directory(path: &str, folder: &str, data: &Path, allowed: &Allowed) -> Result<Shelf, ShelfError> {
        Ok(Shelf(Kind::Directory(directory::Directory::open(path, folder, data, allowed)?)))
    }

    pub fn bucket(address: &BucketAddress<'_>, key: &AccessKey, allowed: &Allowed) -> Result<Shelf, ShelfError> {
        Ok(Shelf(Kind::Bucket(bucket::Bucket::open(address, key, allowed)?)))
    }

    /// Stores a whole file durably. One that has the name already stays as it is.
    pub async fn add(&self, name: &str, bytes: Vec<u8>) -> Result<(), ShelfError> {
        match &self.0 {
            Kind::Directory(directory) => directory.add(name, bytes).await,
            Kind::Bucket(bucket) => bucket.add(name, bytes).await,
        }
    }

    /// `None` if no file has that name and size.
    pub async fn read(&self, name: &str, size: u64) -> Result<Option<Vec<u8>>, ShelfError> {
        match &self.0 {
            Kind::Directory(directory) => directory.read(name, size).await,
            Kind::Bucket(bucket) => bucket.read(name, size).await,
        }
    }
}

/// As `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
