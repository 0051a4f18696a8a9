//! A workspace's own say in which pushes concern it.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_PATTERNS: usize = 200;
const MAX_PATTERN_BYTES: usize = 500;
/// As an ignore pattern, it leaves what the configuration is known to read, and the extra paths.
const ALL_ELSE: &str = "**";

/// Patterns count from the top of the repository. `*` stays within a name, `**` crosses directories, and a directory
/// stands for all that is in it. The default leaves everything to the configuration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = TriggerPatterns)]
pub struct Patterns {
    /// A change of these plans too.
    pub paths: Vec<String>,
    /// A change of these does not plan, unless it is configuration or a file that the configuration reads.
    pub ignore: Vec<String>,
    /// Every move of the branch plans.
    pub always: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadPattern {
    #[error(
        "The pattern {pattern:?} cannot be used: {why}. Count from the top of the repository, as in scripts/** or \
         **/*.yaml."
    )]
    Unusable { pattern: String, why: String },
    #[error("A workspace has at most {MAX_PATTERNS} patterns of each kind. Name directories instead of files.")]
    TooMany,
    #[error("The pattern {0:?} is both watched and ignored. Give it only once.")]
    Both(String),
    #[error("A workspace that always plans ignores nothing. Leave out either that setting or the ignore patterns.")]
    AlwaysIgnoring,
}

/// [`Patterns`], ready to match.
#[derive(Default)]
pub struct Matcher {
    paths: GlobSet,
    ignore: GlobSet,
    ignores_all_else: bool,
}

impl Patterns {
    /// The form to store and to compare: tidied, sorted and without repeats.
    pub fn checked(&self) -> Result<Patterns, BadPattern> {
        let (paths, ignore) = (tidied(&self.paths)?, tidied(&self.ignore)?);
        if let Some(both) = paths.iter().find(|pattern| ignore.contains(pattern)) {
            return Err(BadPattern::Both(both.clone()));
        }
        if self.always && !ignore.is_empty() {
            return Err(BadPattern::AlwaysIgnoring);
        }
        let patterns = Patterns { paths, ignore, always: self.always };
        patterns.matcher().map(|_| patterns)
    }

    pub fn matcher(&self) -> Result<Matcher, BadPattern> {
        Ok(Matcher {
            paths: compiled(self.paths.iter())?,
            ignore: compiled(self.ignore.iter().filter(|pattern| *pattern != ALL_ELSE))?,
            ignores_all_else: self.ignore.iter().any(|pattern| pattern == ALL_ELSE),
        })
    }
}

impl Matcher {
    pub fn has_paths(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn watches(&self, path: &str) -> bool {
        self.paths.is_match(path)
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignore.is_match(path) || (self.ignores_all_else && !self.watches(path))
    }
}

fn tidied(given: &[String]) -> Result<Vec<String>, BadPattern> {
    let given = given.iter().map(|pattern| pattern.trim_start_matches('\u{feff}').trim());
    let mut patterns = given.filter(|pattern| !pattern.is_empty()).map(tidy).collect::<Result<Vec<_>, _>>()?;
    patterns.sort();
    patterns.dedup();
    if patterns.len() > MAX_PATTERNS { Err(BadPattern::TooMany) } else { Ok(patterns) }
}

fn tidy(pattern: &str) -> Result<String, BadPattern> {
    let names: Vec<&str> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let why = if pattern.len() > MAX_PATTERN_BYTES {
        "it is too long"
    } else if pattern.contains(char::is_control) {
        "it holds a line break or control character"
    } else if pattern.starts_with('!') {
        "it begins with !, while exceptions go among the ignore patterns"
    } else if pattern.contains('\\') {
        "it holds a backslash, while directories are separated by /"
    } else if names.contains(&"..") {
        "it holds .."
    } else if names.is_empty() {
        return Ok(ALL_ELSE.to_owned());
    } else {
        return Ok(names.join("/"));
    };
    Err(BadPattern::Unusable { pattern: pattern.chars().take(80).collect(), why: why.to_owned() })
}

fn compiled<'a>(patterns: impl Iterator<Item = &'a String>) -> Result<GlobSet, BadPattern> {
    let unusable = |pattern: &str, error: globset::Error| BadPattern::Unusable {
        pattern: pattern.to_owned(),
        why: error.kind().to_string(),
    };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        for form in [pattern.clone(), format!("{pattern}/**")] {
            set.add(GlobBuilder::new(&form).literal_separator(true).build().map_err(|error| unusable(pattern, error))?);
        }
    }
    set.build().map_err(|_| BadPattern::TooMany)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patterns(paths: &[&str], ignore: &[&str]) -> Patterns {
        let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
        Patterns { paths: owned(paths), ignore: owned(ignore), always: false }
    }

    #[test]
    fn a_star_stays_within_a_name_and_a_directory_stands_for_its_content() {
        let matcher = patterns(&["/scripts/", "./data/*.yaml"], &["**/*.png"]).checked().unwrap().matcher().unwrap();
        assert!(matcher.watches("scripts/a/b.sh") && matcher.watches("data/a.yaml"));
        assert!(!matcher.watches("data/old/a.yaml") && !matcher.watches("scripts2/a.sh"));
        assert!(matcher.ignores("a.png") && matcher.ignores("scripts/a.png") && !matcher.ignores("scripts/a.sh"));
    }

    #[test]
    fn ignoring_all_else_leaves_the_extra_paths() {
        let matcher = patterns(&["data"], &["**"]).matcher().unwrap();
        assert!(matcher.ignores("other/a") && !matcher.ignores("data/a"));
    }

    #[test]
    fn patterns_are_stored_in_one_form_and_a_mistake_is_named() {
        assert_eq!(patterns(&["\u{feff}b/ \r", "", "/a", "b"], &[]).checked(), Ok(patterns(&["a", "b"], &[])));
        for mistake in ["../modules/**", "!docs", "a\\b", "a/[", "{a,b", "a\nb"] {
            assert!(matches!(patterns(&[mistake], &[]).checked(), Err(BadPattern::Unusable { .. })), "{mistake}");
        }
        assert_eq!(patterns(&["a"], &["a/"]).checked(), Err(BadPattern::Both("a".to_owned())));
        assert_eq!(Patterns { always: true, ..patterns(&[], &["a"]) }.checked(), Err(BadPattern::AlwaysIgnoring));
    }
}
