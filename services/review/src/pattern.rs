//! The one rule for patterns that people write.

use wildmatch::WildMatch;

/// Whether `pattern` matches all of `text`. `*` stands for any characters and `?` for one. Nothing else is special,
/// since addresses hold brackets and quotes.
pub fn pattern_matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

/// Patterns that are matched many times.
pub(crate) struct Patterns<'a>(Vec<(&'a str, WildMatch)>);

impl<'a> Patterns<'a> {
    pub fn new(patterns: &'a [String]) -> Patterns<'a> {
        Patterns(patterns.iter().map(|pattern| (pattern.as_str(), WildMatch::new(pattern))).collect())
    }

    /// The first that matches any of `names`.
    pub fn matching(&self, names: &[&str]) -> Option<&'a str> {
        self.0.iter().find(|(_, pattern)| names.iter().any(|name| pattern.matches(name))).map(|(written, _)| *written)
    }
}

#[cfg(test)]
mod tests {
    use super::pattern_matches;

    #[test]
    fn only_star_and_question_mark_are_special() {
        assert!(pattern_matches("*orders*", r#"module.db["a/b"].aws_db_instance.orders[0]"#));
        assert!(pattern_matches(r#"a.b["\?"]"#, r#"a.b["\é"]"#));
        assert!(pattern_matches("a.b[0]", "a.b[0]"));
        assert!(!pattern_matches("a.b[01]", "a.b0"));
        assert!(!pattern_matches("orders", "a.orders"));
        assert!(!pattern_matches("A.*", "a.b"));
    }
}
