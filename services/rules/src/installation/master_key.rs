//! Which master key comes next, and what its file needs. Keys are named by their fingerprints.

use std::collections::BTreeSet;

pub struct KeyFile<'a> {
    pub path: &'a str,
    /// Interlock may write to it.
    pub is_own: bool,
    pub holds: &'a [String],
    /// Every key so far, oldest first, so the last is in use.
    pub used: &'a [String],
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next<'a> {
    Make,
    Take(&'a str),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoNextKey {
    #[error(
        "{0} holds no new key, and Interlock never writes to a file that was given with --master-key-file. Add a line \
         from `openssl rand -hex 32` to it, keep the present line, and rotate again. A key is never used twice."
    )]
    None(String),
    #[error("{0} holds several keys that were never used. Leave one of them beside the present key, and rotate again.")]
    Several(String),
}

impl<'a> KeyFile<'a> {
    pub fn next(&self) -> Result<Next<'a>, NoNextKey> {
        match self.unused()[..] {
            [] if self.is_own => Ok(Next::Make),
            [] => Err(NoNextKey::None(self.path.to_owned())),
            [only] => Ok(Next::Take(only)),
            _ => Err(NoNextKey::Several(self.path.to_owned())),
        }
    }

    pub fn advice(&self) -> Option<String> {
        let (path, (in_use, retired)) = (self.path, self.used.split_last()?);
        if !self.holds.contains(in_use) {
            return Some(format!(
                "{path} no longer holds the key in use, so the server could not start again. Put that key back, or \
                 rotate to the new one now."
            ));
        }
        if let Some(unused) = self.unused().first() {
            return Some(format!("{path} holds the new key {unused}, which the next rotation takes."));
        }
        let index = self.holds.iter().position(|key| retired.contains(key))?;
        Some(format!(
            "Key number {} in {path} is no longer in use. Take it out, and keep it for the backups of its time.",
            index + 1
        ))
    }

    fn unused(&self) -> Vec<&'a str> {
        let unused = self.holds.iter().filter(|key| !self.used.contains(key)).map(String::as_str);
        Vec::from_iter(BTreeSet::from_iter(unused))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_key_that_was_never_used_comes_next() {
        let used = ["old", "now"].map(str::to_owned);
        for (holds, is_own, next, advice) in [
            ("now", true, Ok(Next::Make), ""),
            ("now", false, Err(NoNextKey::None("F".into())), ""),
            ("now old", false, Err(NoNextKey::None("F".into())), "Key number 2 in F"),
            ("now new new", true, Ok(Next::Take("new")), "F holds the new key new"),
            ("new", false, Ok(Next::Take("new")), "F no longer holds"),
            ("a now b", false, Err(NoNextKey::Several("F".into())), "F holds the new key"),
        ] {
            let holds: Vec<String> = holds.split(' ').map(str::to_owned).collect();
            let file = KeyFile { path: "F", is_own, holds: &holds, used: &used };
            assert_eq!(file.next(), next, "{holds:?}");
            assert_eq!(file.advice().is_some_and(|told| told.starts_with(advice)), !advice.is_empty(), "{holds:?}");
        }
    }
}
