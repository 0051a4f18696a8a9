//! What a person probably meant by a word in the declarative file.

/// The known word that is closest to `given`, if any is close: a slip of the keyboard, or a longer form of it.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_BYTES: usize = 64;
    if given.len() > MAX_BYTES {
        return None;
    }
    let folded = |word: &str| word.to_ascii_lowercase().replace(['-', '_'], "");
    let given = folded(given);
    let close = known.into_iter().filter_map(|word| {
        let plain = folded(word);
        let slips = strsim::osa_distance(&given, &plain);
        (slips <= plain.len().div_ceil(4) || given.starts_with(&plain)).then_some((slips, word))
    });
    close.min().map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_word_is_suggested() {
        let meant = |given| suggestion(given, ["repo", "dir", "auto_apply", "engine", "engine_version"]);
        assert_eq!(["rpeo", "repository", "directory"].map(meant), [Some("repo"), Some("repo"), Some("dir")]);
        assert_eq!(["autoApply", "engine-verison"].map(meant), [Some("auto_apply"), Some("engine_version")]);
        assert_eq!(["workflow", ""].map(meant), [None, None]);
    }
}
