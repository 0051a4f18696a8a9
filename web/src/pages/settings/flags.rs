//! Refusals are worded for the command line. On a page, each flag is a field.

use interlock_control::Error;

/// The first that fits is used, so a phrase comes before the flags in it.
const WORDINGS: [(&str, &str); 14] = [
    (
        " To agree, give --state managed. Then bring the present state with `interlock state push`, or add --new if \
         nothing exists yet.",
        " To agree, say under “Existing state” whether you will push a state, or nothing exists yet.",
    ),
    (" of `interlock repo add` or `interlock repo update`", ""),
    (" with `interlock user role`", " on their page"),
    (" Check --dir and --branch", " Check the directory and the branch"),
    (" with --branch", ""),
    (" Leave out --phase", " Give it to plans and applies"),
    (" (--env)", ""),
    (" Leave out --replace", " Leave “Replace” empty"),
    (" Pass --host-key", " As the host key, give"),
    (" pass it with --host-key", " enter it as the host key"),
    (" Pass --ssh-key-file", " Paste"),
    (" with --token-stdin or --ssh-key-file", ""),
    (" --token-stdin", " “Access token”"),
    (" --ssh-key-file", " “Private key”"),
];

pub fn in_page_words(refusal: Error) -> Error {
    let reword = |message: String| WORDINGS.iter().fold(message, |message, (flag, words)| message.replace(flag, words));
    match refusal {
        Error::Invalid(message) => Error::Invalid(reword(message)),
        Error::Conflict(message) => Error::Conflict(reword(message)),
        Error::Repository(message) => Error::Repository(reword(message)),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use interlock_rules::variables::VariableError;

    use super::*;

    #[test]
    fn flags_become_fields_and_what_was_typed_stays() {
        let phase = in_page_words(VariableError::PhaseOfOrdinary("size".into()).into()).to_string();
        assert!(phase.contains("Give it to plans and applies") && !phase.contains("--"), "{phase}");
        let key = in_page_words(VariableError::BadKey("--token-stdin".into()).into()).to_string();
        assert!(key.starts_with("\"--token-stdin\" is not"), "{key}");
    }
}
