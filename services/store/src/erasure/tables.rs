//! Which rows are an organization's. The schema is asked, so that no new table can be forgotten.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DbBackend, Statement, TryGetableMany};

use crate::{Db, Result};

/// What a column refers to in a table that has no foreign key at all.
const BY_NAME: [(&str, &str); 4] =
    [("repo_id", "repos"), ("workspace_id", "workspaces"), ("run_id", "runs"), ("job_id", "jobs")];
const OWNER: &str = "org_id";

pub struct OwnedTable {
    pub name: String,
    pub(super) columns: Vec<String>,
    /// Holds for the rows of the organization `?1`.
    pub(super) condition: String,
}

#[derive(Default)]
struct Shape {
    columns: Vec<String>,
    /// A column, the table that it refers to, and that table's column.
    references: Vec<(String, String, String)>,
}

struct Schema(BTreeMap<String, Shape>);

impl Db<'_> {
    /// Each comes before those that it refers to.
    pub async fn owned_tables(&self) -> Result<Vec<OwnedTable>> {
        let schema = self.schema().await?;
        let owned = schema.0.iter().filter_map(|(name, shape)| {
            let condition = schema.condition(name, &[])?;
            Some(OwnedTable { name: name.clone(), columns: shape.columns.clone(), condition })
        });
        let mut tables: Vec<OwnedTable> = owned.collect();
        tables.sort_by_cached_key(|table| std::cmp::Reverse(schema.depth(&table.name, &[])));
        Ok(tables)
    }

    pub(super) async fn ask<Row: TryGetableMany>(&self, sql: &str) -> Result<Vec<Row>> {
        let rows = self.connection.query_all_raw(Statement::from_string(DbBackend::Sqlite, sql)).await?;
        Ok(rows.iter().map(|row| row.try_get_many_by_index()).collect::<Result<_, _>>()?)
    }

    async fn schema(&self) -> Result<Schema> {
        let columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'";
        let references = r#"SELECT t.name, k."from", k."table", k."to"
            FROM sqlite_master t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table' AND k.seq = 0"#;
        let mut shapes: BTreeMap<String, Shape> = BTreeMap::new();
        for (table, column) in self.ask::<(String, String)>(columns).await? {
            shapes.entry(table).or_default().columns.push(column);
        }
        for (table, column, other, its_column) in self.ask::<(String, String, String, String)>(references).await? {
            shapes.entry(table).or_default().references.push((column, other, its_column));
        }
        for shape in shapes.values_mut().filter(|shape| shape.references.is_empty()) {
            let named = BY_NAME.into_iter().filter(|(column, _)| shape.columns.iter().any(|own| own == column));
            shape.references = named.map(|(column, table)| (column.into(), table.into(), "id".into())).collect();
        }
        Ok(Schema(shapes))
    }
}

impl Schema {
    /// A row is the organization's if it says so, or else if it refers to one that is.
    fn condition(&self, table: &str, path: &[&str]) -> Option<String> {
        let shape = self.0.get(table).filter(|_| !path.contains(&table))?;
        if shape.columns.iter().any(|column| column == OWNER) {
            return Some(format!("{OWNER} = ?1"));
        }
        let through = |(column, other, its_column): &(String, String, String)| {
            let theirs = match other.as_str() {
                "orgs" => "id = ?1".to_owned(),
                _ => self.condition(other, &[path, &[table]].concat())?,
            };
            Some(format!(r#""{column}" IN (SELECT "{its_column}" FROM "{other}" WHERE {theirs})"#))
        };
        let ways: Vec<String> = shape.references.iter().filter_map(through).collect();
        (!ways.is_empty()).then(|| ways.join(" OR "))
    }

    fn depth(&self, table: &str, path: &[&str]) -> usize {
        let references =
            self.0.get(table).filter(|_| !path.contains(&table)).into_iter().flat_map(|shape| &shape.references);
        references.map(|(_, other, _)| 1 + self.depth(other, &[path, &[table]].concat())).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::store_with_orgs;

    const SHARED: &str = "allowed_addresses identity_keys orgs people seaql_migrations second_factors \
        sign_in_gauges terminal_logins tombstones";

    #[tokio::test]
    async fn a_table_is_an_organizations_unless_it_is_listed_here() {
        let (_directory, store, _) = store_with_orgs().await;
        let owned = store.read().owned_tables().await.unwrap();
        let mut others: Vec<String> = store.read().schema().await.unwrap().0.into_keys().collect();
        others.retain(|name| owned.iter().all(|table| table.name != *name));
        assert_eq!(others, SHARED.split_whitespace().collect::<Vec<_>>());
    }
}
