//! Refusals are worded for the command line. On a page, each flag is a field.

use interlock_control::Error;

/// They are replaced in order, so a phrase comes before the flags in it.
const WORDINGS: [(&str, &str); 12] = [
    (" choose managed state", " choose an answer under “Existing state”"),
    (" with `interlock state push`", " by a push on its State tab"),
    (" of `interlock repo add` or `interlock repo update`", ""),
    (" with `interlock user role`", " on their page"),
    (" with --branch", ""),
    (" Give --", " Fill in --"),
    (" Pass --host-key", " As the host key, give"),
    (" pass it with --host-key", " enter it as the host key"),
    (" Pass --ssh-key-file", " Paste"),
    (" with --token-stdin or --ssh-key-file", ""),
    (" --token-stdin", " “Access token”"),
    (" --ssh-key-file", " “Private key”"),
];

pub fn in_page_words(refusal: Error) -> Error {
    match refusal {
        Error::Invalid(message) => Error::Invalid(reword(message)),
        Error::Conflict(message) => Error::Conflict(reword(message)),
        Error::RepositoryBarred(message) => Error::RepositoryBarred(reword(message)),
        Error::Repository(message) => Error::Repository(reword(message)),
        other => other,
    }
}

fn reword(message: String) -> String {
    // A flag in brackets only names, for the command line, what the words before it said.
    let mut parts = message.split(" (--");
    let first = parts.next().unwrap_or_default().to_owned();
    let message = parts.fold(first, |kept, part| kept + part.split_once(')').map_or(part, |(_, rest)| rest));
    WORDINGS.iter().fold(message, |message, (flag, words)| message.replace(flag, words))
}

#[cfg(test)]
mod tests {
    use interlock_rules::variables::VariableError;

    use super::*;

    #[test]
    fn flags_become_fields_and_what_was_typed_stays() {
        let phase = in_page_words(VariableError::PhaseOfOrdinary("size".into()).into()).to_string();
        assert!(phase.contains("an environment variable, or") && !phase.contains("--"), "{phase}");
        let key = in_page_words(VariableError::BadKey("--token-stdin".into()).into()).to_string();
        assert!(key.starts_with("\"--token-stdin\" is not"), "{key}");
    }
}
