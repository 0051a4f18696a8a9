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
        let slips = distance(given.as_bytes(), plain.as_bytes());
        (slips <= plain.len().div_ceil(4) || given.starts_with(&plain)).then_some((slips, word))
    });
    close.min().map(|(_, word)| word)
}

/// How many letters are added, dropped, replaced or swapped with their neighbour.
fn distance(one: &[u8], other: &[u8]) -> usize {
    let (mut older, mut above) = (Vec::<usize>::new(), Vec::from_iter(0..=other.len()));
    for (i, letter) in one.iter().enumerate() {
        let mut row = vec![i + 1];
        for (j, theirs) in other.iter().enumerate() {
            let best = (above[j] + usize::from(letter != theirs)).min(above[j + 1] + 1).min(row[j] + 1);
            let is_swap = i > 0 && j > 0 && *letter == other[j - 1] && one[i - 1] == *theirs;
            row.push(if is_swap { best.min(older[j - 1] + 1) } else { best });
        }
        older = std::mem::replace(&mut above, row);
    }
    above[other.len()]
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
