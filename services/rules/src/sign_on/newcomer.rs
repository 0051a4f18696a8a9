//! The name of someone who first comes through a provider.

const MAX_PART_CHARS: usize = 28;

/// What the provider calls them, in the form of a name. Many providers give an email address as the login.
pub fn plain_name(login: &str) -> String {
    let local = login.split('@').next().unwrap_or_default();
    let plain = local.chars().map(|c| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '-' });
    let name: String = plain.skip_while(|c| !c.is_ascii_alphanumeric()).take(MAX_PART_CHARS).collect();
    if name.is_empty() { "person".to_owned() } else { name.to_ascii_lowercase() }
}

/// Names to try in turn, since one name is one account in the whole installation.
pub fn names(login: &str, org: &str) -> impl Iterator<Item = String> + use<> {
    let plain = plain_name(login);
    let qualified = format!("{plain}.{org:.MAX_PART_CHARS$}");
    [plain, qualified.clone()].into_iter().chain((2..).map(move |number: u32| format!("{qualified}-{number}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::names::check_name;

    #[test]
    fn whatever_the_provider_says_becomes_a_name() {
        assert_eq!(Vec::from_iter(names("Ann@example.com", "acme").take(3)), ["ann", "ann.acme", "ann.acme-2"]);
        for login in ["", "../x", "system:git", "<b>é", "日本", &"a".repeat(300)] {
            assert!(names(login, &"o".repeat(64)).take(3).all(|name| check_name(&name).is_ok()), "{login}");
        }
    }
}
