//! Addresses such as `module.db["eu"].aws_db_instance.main[0]`, whose keys can hold any text.
//!
//! A *block address* has the module path and no keys: `module.db.aws_db_instance.main`.

use std::borrow::Cow;
use std::ops::Range;

/// The address of the block that an instance belongs to.
pub fn block_of(address: &str) -> Cow<'_, str> {
    if !address.contains('[') {
        return Cow::Borrowed(address);
    }
    Cow::Owned(replace_keys(address, |_| String::new()))
}

/// Replaces each key, brackets included, with what `replace` makes of it.
pub fn replace_keys(address: &str, replace: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    let mut rest = address;
    while let Some(key) = first_key(rest) {
        result += &rest[..key.start];
        result += &replace(&rest[key.clone()]);
        rest = &rest[key.end..];
    }
    result + rest
}

/// The names and keys of an address or a reference, in order. A key keeps its brackets.
pub fn steps(address: &str) -> impl Iterator<Item = &str> {
    let mut rest = address;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches('.');
        let end = match rest.find(['.', '[']) {
            Some(0) => first_key(rest).map_or(rest.len(), |key| key.end),
            end => end.unwrap_or(rest.len()),
        };
        let step;
        (step, rest) = rest.split_at(end);
        (!step.is_empty()).then_some(step)
    })
}

/// Each key of an address, as the range that it takes with its brackets.
pub fn keys(address: &str) -> impl Iterator<Item = Range<usize>> {
    let key_from = |start: usize| first_key(&address[start..]).map(|key| start + key.start..start + key.end);
    std::iter::successors(key_from(0), move |key| key_from(key.end))
}

/// A step without its brackets and quotes. Escapes stay as they are.
pub fn key_text(step: &str) -> &str {
    let inside = step.strip_prefix('[').and_then(|key| key.strip_suffix(']')).unwrap_or(step);
    inside.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(inside)
}

fn first_key(address: &str) -> Option<Range<usize>> {
    let start = address.find('[')?;
    let (mut quoted, mut escaped) = (false, false);
    let closer = address[start..].bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            _ => {}
        }
        byte == b']' && !quoted
    });
    Some(start..closer.map_or(address.len(), |closer| start + closer + 1))
}

/// Text as the engines write it between the quotes of a key.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        match character {
            '\n' | '\r' | '\t' | '"' | '\\' => escaped.extend(character.escape_default()),
            '$' | '%' if text[offset + 1..].starts_with('{') => escaped.extend([character, character]),
            _ if is_printable(character) => escaped.push(character),
            '\0'..='\u{ffff}' => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped += &format!("\\U{:08x}", u32::from(character)),
        }
    }
    escaped
}

/// Letters, marks, numbers, punctuation, symbols and the space. The standard library has that table, and shows it
/// only by what `escape_debug` leaves alone after a string's first character.
fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().nth(1) == Some(character)
}

/// If `block` is `scope` or lies in the module `scope`, what follows `scope`. The root module is `""`.
pub fn within<'a>(block: &'a str, scope: &str) -> Option<&'a str> {
    block.strip_prefix(scope).filter(|rest| scope.is_empty() || rest.is_empty() || rest.starts_with('.'))
}

pub fn join(module: &str, name: &str) -> String {
    if module.is_empty() { name.to_owned() } else { format!("{module}.{name}") }
}

/// A block address as its module and the name of its declaration there, such as `type.name` or `data.type.name`.
pub fn split(block: &str) -> (&str, &str) {
    let mut name = block;
    while let Some((_, rest)) = name.strip_prefix("module.").and_then(|call| call.split_once('.')) {
        name = rest;
    }
    (block[..block.len() - name.len()].trim_end_matches('.'), name)
}

/// The modules around a block address, from the innermost outward, without the root.
pub fn modules_around(block: &str) -> impl Iterator<Item = &str> {
    let outer = |address| Some(split(address).0).filter(|module| !module.is_empty());
    std::iter::successors(outer(block), move |module| outer(module))
}
