//! What counts as a branch name and as a commit id.

const MAX_BRANCH_BYTES: usize = 1024;

/// Whether `name` is one branch by git's rules, with nothing that a refspec or a command would read as syntax.
pub fn is_branch_name(name: &str) -> bool {
    let is_component = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.len() <= MAX_BRANCH_BYTES
        && name.split('/').all(is_component)
        && !matches!(name, "HEAD" | "@")
        && !name.starts_with(['-', '+'])
        && !name.ends_with('.')
        && !name.contains("..")
        && !name.contains("@{")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
}

/// Whether `id` is a full SHA-1 hash. Abbreviations are never accepted, as they can come to mean another commit.
pub fn is_commit_id(id: &str) -> bool {
    id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
