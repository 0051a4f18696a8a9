//! The one rule for patterns that people write.

/// Whether `pattern` matches all of `text`. `*` stands for any characters and `?` for one. Nothing else is special,
/// since addresses hold brackets and quotes.
pub fn pattern_matches(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(text)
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
