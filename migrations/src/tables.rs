//! Shorthand for the tables and indexes of migrations.

use sea_orm_migration::prelude::*;

/// A column, the table that it refers to, and that table's column.
pub(crate) type Reference = (&'static str, &'static str, &'static str);
pub(crate) const ORG: Reference = ("org_id", "orgs", "id");
pub(crate) const WORKSPACE: Reference = ("workspace_id", "workspaces", "id");
pub(crate) const RUN: Reference = ("run_id", "runs", "id");

pub(crate) fn table(
    name: &'static str,
    key: &[&'static str],
    references: &[Reference],
    columns: Vec<ColumnDef>,
) -> TableCreateStatement {
    let mut table = Table::create().table(name).take();
    for column in columns {
        table.col(column);
    }
    let mut primary_key = Index::create();
    for column in key {
        primary_key.col(*column);
    }
    for (column, other, other_column) in references {
        table.foreign_key(ForeignKey::create().from(name, *column).to(*other, *other_column));
    }
    table.primary_key(&mut primary_key).take()
}

pub(crate) fn index(table: &'static str, columns: &[&'static str]) -> IndexCreateStatement {
    let mut index = Index::create().name(format!("{table}_by_{}", columns.join("_"))).table(table).take();
    for column in columns {
        index.col(*column);
    }
    index
}
