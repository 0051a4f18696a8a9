//! The note in a data directory whose records have moved to PostgreSQL. While it is there, its SQLite file stays shut.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::GrowthError;
use super::filling::Filling;
use crate::{Result, StoreError, clock};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Moved {
    format_version: u32,
    pub installation: String,
    /// Without a password.
    database: String,
    at: DateTime<Utc>,
    /// The attempt that checked the target.
    pub filling: String,
}

impl Moved {
    pub fn to(filling: &Filling, installation: &str) -> Moved {
        Moved {
            format_version: FORMAT_VERSION,
            installation: installation.to_owned(),
            database: filling.address.to_string(),
            at: clock::now(),
            filling: filling.attempt.clone(),
        }
    }

    pub fn file(directory: &Path) -> PathBuf {
        directory.join("moved.json")
    }

    pub fn read(directory: &Path) -> Result<Option<Moved>> {
        let unreadable = |cause: String| GrowthError::UnreadableNote { file: Moved::file(directory), cause };
        let bytes = match fs::read(Moved::file(directory)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => bytes.map_err(|error| unreadable(error.to_string()))?,
        };
        match serde_json::from_slice::<Moved>(&bytes).map_err(|error| unreadable(error.to_string()))? {
            moved if moved.format_version == FORMAT_VERSION => Ok(Some(moved)),
            moved => Err(unreadable(format!("it has format {}", moved.format_version)).into()),
        }
    }

    pub fn refusal(self, directory: &Path) -> StoreError {
        GrowthError::Moved { directory: directory.to_owned(), database: self.database, file: Moved::file(directory) }
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A release's sample cannot hold this note, since it shuts its directory.
    #[test]
    fn a_note_of_the_first_format_opens_and_one_of_a_later_is_refused() {
        let directory = tempfile::tempdir().unwrap();
        let read = |version: u32| {
            let note = serde_json::json!({
                "format_version": version, "installation": "i1", "database": "postgres://db/interlock",
                "at": "2030-01-02T03:04:05.678Z", "filling": "f1",
            });
            fs::write(directory.path().join("moved.json"), note.to_string()).unwrap();
            Moved::read(directory.path())
        };
        let moved = read(1).unwrap().unwrap();
        assert_eq!([moved.installation, moved.database, moved.filling], ["i1", "postgres://db/interlock", "f1"]);
        assert!(read(FORMAT_VERSION + 1).err().unwrap().to_string().contains("it has format"));
    }
}
