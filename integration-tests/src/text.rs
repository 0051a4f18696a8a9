//! Reading JSON, messages and directories in assertions.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Accessors that panic with the value when it has another shape.
pub trait Json {
    fn text(&self) -> &str;
    fn list(&self) -> &[Value];
    /// The text under `field` in each element of a list.
    fn each(&self, field: &str) -> Vec<&str>;
    /// The first element of a list whose `field` is `wanted`.
    fn find(&self, field: &str, wanted: &str) -> &Value;
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Some(text) = self.as_str() else { panic!("expected a string, got {self:#}") };
        text
    }

    #[track_caller]
    fn list(&self) -> &[Value] {
        let Some(list) = self.as_array() else { panic!("expected a list, got {self:#}") };
        list
    }

    #[track_caller]
    fn each(&self, field: &str) -> Vec<&str> {
        self.list().iter().map(|element| element[field].text()).collect()
    }

    #[track_caller]
    fn find(&self, field: &str, wanted: &str) -> &Value {
        let found = self.list().iter().find(|element| element[field] == wanted);
        let Some(found) = found else { panic!("nothing has {field} = {wanted:?} in {self:#}") };
        found
    }
}

/// Asserts that a message holds every phrase, in any case.
#[track_caller]
pub fn assert_says(message: &str, phrases: &[&str]) {
    let folded = message.to_lowercase();
    for phrase in phrases {
        assert!(folded.contains(&phrase.to_lowercase()), "expected {phrase:?} in:\n{message}");
    }
}

/// Asserts that `content`, which was found at `place`, holds none of the secrets.
#[track_caller]
pub fn assert_lacks(place: &str, content: impl AsRef<[u8]>, secrets: &[&str]) {
    let content = String::from_utf8_lossy(content.as_ref());
    for secret in secrets {
        let line = content.lines().find(|line| line.contains(secret));
        assert!(line.is_none(), "{place} shows {secret:?}:\n{:.600}", line.unwrap_or_default());
    }
}

/// Every regular file at any depth, without following links. What vanishes meanwhile is left out.
pub fn files_below(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_below(&entry.path())),
            Ok(kind) if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files
}
