//! The forms of the names and short texts that people give.

use std::collections::BTreeSet;

const MAX_NAME_BYTES: usize = 64;
const MAX_LABELS: usize = 50;
const MAX_TEXT_CHARS: usize = 2000;
const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=256;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormError {
    #[error(
        "{0:?} cannot be a name. Use up to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`, starting with a letter or digit."
    )]
    Name(String),
    #[error(
        "{0:?} cannot be a label. Use up to {MAX_NAME_BYTES} letters, digits, `-`, `_`, `.` and `:`, starting with a letter or digit."
    )]
    Label(String),
    #[error("A workspace has at most {MAX_LABELS} labels. Leave some out.")]
    Labels,
    #[error("{0:?} is not an email address. Give the one that the person's commits carry, such as ann@example.com.")]
    Email(String),
    #[error("{0:?} is not a directory inside the repository. Give a relative path without `..`, such as envs/prod.")]
    Directory(String),
    #[error("{0:?} is not a resource address. Give one such as aws_instance.web or module.db.")]
    Address(String),
    #[error("A password has {} to {} characters. Choose another.", PASSWORD_CHARS.start(), PASSWORD_CHARS.end())]
    Password,
    #[error("This needs a reason (--reason), which goes into the audit log.")]
    NoReason,
    #[error("The text is longer than {MAX_TEXT_CHARS} characters or holds a NUL. Shorten it, or link to the details.")]
    Text,
}

/// Names appear in URLs, commands and audit events, so they need no quoting in any of them.
pub fn check_name(name: &str) -> Result<(), FormError> {
    let well_formed = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= MAX_NAME_BYTES
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if well_formed { Ok(()) } else { Err(FormError::Name(name.to_owned())) }
}

/// In lower case, so that `Prod` cannot slip past the policy of `prod`.
pub fn label(given: &str) -> Result<String, FormError> {
    let label = given.trim().to_ascii_lowercase();
    check_name(&label.replace(':', "-")).map_err(|_| FormError::Label(given.to_owned()))?;
    Ok(label)
}

pub fn labels(given: &[String]) -> Result<BTreeSet<String>, FormError> {
    let labels = given.iter().map(|given| label(given)).collect::<Result<BTreeSet<_>, _>>()?;
    if labels.len() > MAX_LABELS { Err(FormError::Labels) } else { Ok(labels) }
}

/// The form in which addresses are compared.
pub fn fold_email(email: &str) -> String {
    email.trim().to_lowercase()
}

pub fn email(given: &str) -> Result<String, FormError> {
    let email = fold_email(given);
    let has_both_parts = email.split_once('@').is_some_and(|(local, host)| !local.is_empty() && !host.is_empty());
    let is_plain = email.len() <= 254 && !email.contains(|c: char| c.is_whitespace() || c.is_control() || c == '<');
    if has_both_parts && is_plain { Ok(email) } else { Err(FormError::Email(given.to_owned())) }
}

/// A path inside a repository, without empty or `.` parts. The top is the empty string.
pub fn directory(given: &str) -> Result<String, FormError> {
    let parts: Vec<&str> = given.split(['/', '\\']).filter(|part| !part.is_empty() && *part != ".").collect();
    if parts.contains(&"..") || given.len() > 1000 || given.contains(char::is_control) {
        return Err(FormError::Directory(given.to_owned()));
    }
    Ok(parts.join("/"))
}

/// Only the engine can tell whether an address exists; this keeps out what could not be one.
pub fn check_address(address: &str) -> Result<(), FormError> {
    let plausible = address.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && address.contains('.')
        && address.len() <= 1000
        && !address.contains(char::is_control);
    if plausible { Ok(()) } else { Err(FormError::Address(address.to_owned())) }
}

pub fn check_password(password: &str) -> Result<(), FormError> {
    if PASSWORD_CHARS.contains(&password.chars().count()) { Ok(()) } else { Err(FormError::Password) }
}

/// Trims a free text. A blank one is none.
pub fn optional_text(given: Option<&str>) -> Result<Option<String>, FormError> {
    match given.map(str::trim) {
        None | Some("") => Ok(None),
        Some(text) if text.chars().count() > MAX_TEXT_CHARS || text.contains('\0') => Err(FormError::Text),
        Some(text) => Ok(Some(text.to_owned())),
    }
}

pub fn reason(given: &str) -> Result<String, FormError> {
    optional_text(Some(given))?.ok_or(FormError::NoReason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_need_no_quoting() {
        assert_eq!(check_name("prod-eu_1.db"), Ok(()));
        for name in ["", "-x", "..", "a/b", "a b", "é", &"a".repeat(65)] {
            assert!(check_name(name).is_err(), "{name}");
        }
    }

    #[test]
    fn labels_compare_without_case() {
        assert_eq!(label(" Env:Prod ").unwrap(), "env:prod");
        assert!(["", ":a", "a b", "a/b", "a,b"].into_iter().all(|given| label(given).is_err()));
    }

    #[test]
    fn directories_are_read_as_people_type_them() {
        for given in ["envs/prod", "./envs/prod/", "/envs//prod", r"envs\prod"] {
            assert_eq!(directory(given).unwrap(), "envs/prod");
        }
        assert_eq!(directory(".").unwrap(), "");
        assert!(directory("envs/../../etc").is_err());
    }

    #[test]
    fn addresses_compare_without_case() {
        assert_eq!(email(" Ann@Example.com ").unwrap(), "ann@example.com");
        assert!(email("Ann <ann@example.com>").is_err() && email("ann").is_err());
    }

    #[test]
    fn an_address_is_never_a_flag() {
        assert_eq!(check_address(r#"module.db["a b"].x.y[0]"#), Ok(()));
        assert!(check_address("-destroy.x").is_err());
    }
}
