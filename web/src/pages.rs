//! The handlers, one module for each page.

pub mod account;
pub mod audit;
pub mod commit;
pub mod declared;
pub mod drift;
pub mod engines;
pub mod escrow;
pub mod external;
pub mod forges;
pub mod history;
pub mod identity;
pub mod inbox;
pub mod installation;
pub mod log;
pub mod merges;
pub mod notifications;
pub mod order;
pub mod outputs;
pub mod pools;
pub mod previews;
pub mod requests;
pub mod run;
pub mod settings;
pub mod sign_on;
pub mod triggers;
pub mod variable_sets;
pub mod workspace;
pub mod workspaces;

use interlock_protocol::api::Reason;

use crate::fields::Fields;

/// One page of a list that is ordered newest first.
pub struct Paged<Row> {
    pub rows: Vec<Row>,
    /// The address of the next page.
    pub older: Option<String>,
    /// The address of the first page, unless this is it.
    pub newest: Option<String>,
}

/// Where a page of a list begins.
#[derive(Debug, Clone, Copy)]
struct Cursor {
    before: Option<i64>,
    size: usize,
}

impl Cursor {
    /// One row more than is shown tells whether another page follows.
    fn limit(self) -> Option<u64> {
        Some(self.size as u64 + 1)
    }

    /// `address` makes the link to the page that begins before a key, or to the first page for an empty one.
    fn page<Row>(self, mut rows: Vec<Row>, key: fn(&Row) -> i64, address: impl Fn(&str) -> String) -> Paged<Row> {
        let has_more = rows.len() > self.size;
        rows.truncate(self.size);
        let older = rows.last().filter(|_| has_more).map(|last| address(&key(last).to_string()));
        Paged { rows, older, newest: self.before.map(|_| address("")) }
    }
}

fn reason(fields: &Fields) -> Reason {
    Reason { reason: fields.optional("reason") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(before: Option<i64>, rows: &[i64]) -> Paged<i64> {
        Cursor { before, size: 2 }.page(rows.to_vec(), |row| *row, |before| format!("?{before}"))
    }

    #[test]
    fn pages_link_only_to_pages_that_have_rows() {
        let first = page(None, &[4, 3, 2]);
        assert_eq!((first.rows, first.older.as_deref(), first.newest), (vec![4, 3], Some("?3"), None));
        let last = page(Some(3), &[2, 1]);
        assert_eq!((last.rows, last.older, last.newest.as_deref()), (vec![2, 1], None, Some("?")));
    }
}
