//! Values that must not be shown, wherever they turn up.
//!
//! Marks do not follow a value through a provider, into an error message or into a log. So every marked value is
//! collected, and then looked for everywhere.

mod masker;
mod sources;
#[cfg(test)]
mod tests;
mod unfolded;

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use interlock_config::address;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use self::masker::Masker;
use self::unfolded::Unfolded;
use crate::value::Value;

/// What stands for a secret.
pub const SENSITIVE: &str = "(sensitive)";
/// The fewest characters that are looked for inside other text.
const SHORTEST: usize = 4;

#[derive(Default, Clone)]
pub struct Secrets {
    /// Hidden wherever they occur.
    anywhere: BTreeSet<String>,
    /// Hidden where they are the whole text.
    alone: BTreeSet<String>,
    /// Digests of the lists and maps that are marked as a whole.
    collections: BTreeSet<u64>,
}

impl Secrets {
    /// Adds a value, each of its lines, and the forms that they take in JSON, addresses, URLs and Base64.
    ///
    /// A value under four characters, and `true`, `false` and `null`, is hidden only where it is the whole text, as
    /// an identifier or an attribute can be. Hiding each `1` would shred a log, and the gaps would give the value
    /// away. For the same reason such a line, like the `}` of a JSON document, is not hidden by itself.
    pub fn add(&mut self, value: &str) {
        let trimmed = value.trim();
        if trimmed.is_empty() {
            return;
        }
        if !is_distinctive(trimmed) {
            self.alone.extend([value.to_owned(), trimmed.to_owned(), address::escape(value)]);
            return;
        }
        let mut forms = BTreeSet::from_iter(encoded_forms(trimmed));
        let parts: BTreeSet<&str> = value.split(['\n', '\r']).map(str::trim).chain([trimmed]).collect();
        for part in parts.into_iter().filter(|part| is_distinctive(part)) {
            forms.extend([part.to_owned(), address::escape(part)]);
            // What `jsonencode` wrote is escaped again in a state, and in the engine's JSON log.
            for once in json_forms(part) {
                forms.extend(json_forms(&once));
                forms.insert(once);
            }
        }
        let folded =
            forms.iter().filter(|form| form.contains(|c: char| c.is_ascii_whitespace() || c == '%' || c == '\\'));
        let unfolded = folded.filter_map(|form| String::from_utf8(Unfolded::of(form).bytes).ok());
        self.anywhere.extend(unfolded.filter(|form| is_distinctive(form)));
        self.anywhere.extend(forms);
    }

    pub fn masker(&self) -> Masker {
        Masker::new(self)
    }

    fn merge(&mut self, other: Secrets) {
        self.anywhere.extend(other.anywhere);
        self.alone.extend(other.alone);
        self.collections.extend(other.collections);
    }

    /// Adds the parts of `value` that are marked.
    pub(crate) fn add_marked(&mut self, value: &Value) {
        match value {
            Value::Sensitive(inner) => self.add_whole(inner),
            _ => value.children().for_each(|child| self.add_marked(child)),
        }
    }

    /// For what is secret as a whole, yet mostly holds names that stand in clear elsewhere.
    fn add_credential_members(&mut self, value: &Value) {
        let credentials = value.members().filter(|(name, _)| is_credential(name));
        credentials.filter_map(|(_, member)| member.text()).for_each(|text| self.add(text));
        value.children().for_each(|child| self.add_credential_members(child));
    }

    /// The keys of a marked map are secret too. Those that are mere words, like `name` or `port`, also name things
    /// everywhere else, so they are hidden only with a copy of the whole map.
    fn add_whole(&mut self, value: &Value) {
        let value = value.unmarked();
        if let Some(text) = value.text() {
            self.add(text);
            Value::parse_document(text).iter().for_each(|document| self.add_credential_members(document));
        } else if value.children().next().is_some() && !value.is_empty() {
            self.collections.insert(value.digest());
            let is_word = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
            value.members().filter(|(key, _)| !is_word(key)).for_each(|(key, _)| self.add(key));
            value.children().for_each(|child| self.add_whole(child));
        }
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// Where nothing is marked, as in a provider's settings or a JSON document, credentials are told by their names.
pub(crate) fn is_credential(name: &str) -> bool {
    const WORDS: [&str; 9] =
        ["secret", "password", "passwd", "token", "credentials", "accesskey", "apikey", "privatekey", "clientkey"];
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    WORDS.iter().any(|word| name.contains(word))
}

fn is_distinctive(text: &str) -> bool {
    text.chars().nth(SHORTEST - 1).is_some() && !matches!(text, "true" | "false" | "null")
}

/// Text inside a JSON string: as most programs escape it, and as the engines do, who escape five characters more.
fn json_forms(text: &str) -> [String; 2] {
    let quoted = serde_json::Value::from(text).to_string();
    let plain = quoted[1..quoted.len() - 1].to_owned();
    let escape = |text: String, character: char| text.replace(character, &format!("\\u{:04x}", u32::from(character)));
    [['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(plain.clone(), escape), plain]
}

/// Text inside a URL, and inside Base64 wherever it begins there. Of the latter, only the characters count that its
/// neighbours have no part in. Other ways to escape or wrap these are undone while searching.
fn encoded_forms(text: &str) -> Vec<String> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    /// Fewer would turn up by chance.
    const SHORTEST_BASE64: usize = 8;
    let in_url = utf8_percent_encode(text, ESCAPED).to_string();
    let mut forms = vec![text.replace(' ', "+"), in_url.replace("%20", "+"), in_url];
    for offset in 0..3 {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..offset], text.as_bytes()].concat());
        let own = &encoded[(offset * 8).div_ceil(6)..(offset + text.len()) * 8 / 6];
        if own.len() >= SHORTEST_BASE64 {
            forms.extend([own.replace('+', "-").replace('/', "_"), own.to_owned()]);
        }
    }
    forms
}
