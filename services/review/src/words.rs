//! Small parts of messages.

/// How many names a message lists.
const MAX_NAMED: usize = 5;

/// None for an empty list.
pub(crate) fn listed(mut names: impl Iterator<Item = String>) -> Option<String> {
    let mut named: Vec<String> = names.by_ref().take(MAX_NAMED).collect();
    let last = match names.count() {
        0 => named.pop()?,
        more => format!("{more} more"),
    };
    Some(if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) })
}
