//! Keeps SQLite from compiling a prepared statement again for each use.
//!
//! Its planner looks at the value of a bare placeholder, as in `id = ?` or `LIMIT ?`, and the plan then holds for that
//! value alone. Compiling takes longer than most statements do. `+?` has the same value, and is not looked at. So a
//! partial index serves only a statement that spells its condition out.

/// Puts a `+` before each placeholder.
pub(super) fn opaque(sql: &str) -> String {
    let mut changed = String::with_capacity(sql.len() + sql.len() / 8);
    let mut rest = sql;
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'?' | b'$' | b'\'' | b'"' | b'-')) {
        let (before, found) = rest.split_at(at);
        changed.push_str(before);
        let through = |closing: char| found[1..].find(closing).map_or(found.len(), |end| end + 2);
        let length = match found.as_bytes() {
            [quote @ (b'\'' | b'"'), ..] => through(char::from(*quote)),
            [b'-', b'-', ..] => through('\n'),
            [b'-', ..] => 1,
            _ => {
                changed.push('+');
                1
            }
        };
        changed.push_str(&found[..length]);
        rest = &found[length..];
    }
    changed + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_placeholders_change() {
        assert_eq!(opaque(r#"SELECT "a?" WHERE b IN (?, ?) LIMIT ?"#), r#"SELECT "a?" WHERE b IN (+?, +?) LIMIT +?"#);
        assert_eq!(opaque("a = $12 - $2 AND b = 'é''s $1?' || $1"), "a = +$12 - +$2 AND b = 'é''s $1?' || +$1");
        assert_eq!(opaque("a -- isn't it?\n= $1 AND b LIKE '%\"'"), "a -- isn't it?\n= +$1 AND b LIKE '%\"'");
        assert_eq!(opaque("'open ?"), "'open ?");
    }
}
