//! Reads back the fields that `form` draws.

use std::str::FromStr;

use interlock_control::{Error, Result};

use crate::fields::Fields;

/// What a ticked box sends.
pub const ON: &str = "on";

impl Fields {
    pub fn trimmed(&self, name: &str) -> String {
        self.text(name).trim().to_owned()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == ON
    }

    /// Names, parted by commas or white space.
    pub fn words(&self, name: &str) -> Vec<String> {
        let words = self.text(name).split(|c: char| c == ',' || c.is_whitespace());
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }

    pub fn chosen<T: FromStr>(&self, name: &str) -> Result<T> {
        self.text(name).parse().map_err(|_| Error::Invalid(format!("Choose the {name} from those that are offered.")))
    }

    /// Reads a tracked field only if the person changed it, so that a page left open undoes nobody's later change.
    pub fn edited<T>(&self, name: &str, read: impl FnOnce(&Fields, &str) -> T) -> Option<T> {
        (self.text(name) != self.text(&original_name(name))).then(|| read(self, name))
    }
}

pub fn original_name(name: &str) -> String {
    format!("{name}_was")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_edited_is_read() {
        let fields = Fields::parse(b"branch=main&branch_was=main&dir=&dir_was=envs&auto_was=on&new=on&new_was=");
        assert_eq!(["branch", "dir"].map(|name| fields.edited(name, Fields::trimmed)), [None, Some(String::new())]);
        let boxes = ["auto", "new", "elsewhere"].map(|name| fields.edited(name, Fields::is_on));
        assert_eq!(boxes, [Some(false), Some(true), None]);
    }

    #[test]
    fn names_are_read_however_they_are_parted() {
        assert_eq!(Fields::parse(b"labels=a,+b%0D%0Ac+d,").words("labels"), ["a", "b", "c", "d"]);
    }
}
