//! The rows of any table, in a form that is the same for SQLite and PostgreSQL.

use std::pin::pin;

use chrono::{DateTime, SubsecRound, Utc};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use sea_orm::{
    AccessMode, ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, IsolationLevel,
    QueryResult, Statement, StreamTrait, TransactionTrait, Value,
};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::connection::at_home;
use crate::schema::{Column, Kind, Table, quoted};

const ROWS_PER_BATCH: usize = 500;
const BYTES_PER_BATCH: usize = 4 << 20;
/// Both databases take a little more in one statement.
const VALUES_PER_BATCH: usize = 30_000;

pub(crate) type Row = Vec<Value>;

/// One query's answer. It is read as it is needed, so a table of any size takes little memory.
pub(crate) struct Rows<'a> {
    table: &'a Table,
    answer: BoxStream<'a, Result<QueryResult, DbErr>>,
}

/// Equal for tables that hold the same rows, in whatever order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Checksum {
    pub rows: u64,
    pub sum: u128,
}

/// A transaction that sees the records as they are at its first statement, and keeps nobody from writing.
pub(crate) async fn at_one_moment(database: &DatabaseConnection) -> Result<DatabaseTransaction> {
    if database.get_database_backend() != DbBackend::Postgres {
        return Ok(database.begin().await?);
    }
    let begin = database.begin_with_config(Some(IsolationLevel::RepeatableRead), Some(AccessMode::ReadOnly));
    let moment = at_home(pin!(begin)).await?;
    // It holds no lock that anything but a migration waits for, and its reader may be slow.
    let patience = "SET LOCAL idle_in_transaction_session_timeout = '10min'; SET LOCAL statement_timeout = 0";
    moment.execute_unprepared(patience).await?;
    Ok(moment)
}

impl<'a> Rows<'a> {
    /// `clause` follows the table's name, with `values` for its placeholders.
    pub async fn of(
        database: &'a DatabaseTransaction,
        table: &'a Table,
        clause: &str,
        values: Vec<Value>,
    ) -> Result<Rows<'a>> {
        let read = |column: &Column| match column.kind {
            Some(Kind::Integer) => format!("CAST({} AS bigint)", quoted(&column.name)),
            _ => quoted(&column.name),
        };
        let columns = table.columns.iter().map(read).collect::<Vec<_>>().join(", ");
        let sql = format!("SELECT {columns} FROM {} {clause}", quoted(&table.name));
        let statement = Statement::from_sql_and_values(ConnectionTrait::get_database_backend(database), sql, values);
        Ok(Rows { table, answer: database.stream_raw(statement).await?.fuse().boxed() })
    }

    /// As many as one statement can insert. `None` at the end.
    pub async fn batch(&mut self) -> Result<Option<Vec<Row>>> {
        let (most, mut batch, mut bytes) =
            (ROWS_PER_BATCH.min(VALUES_PER_BATCH / self.table.columns.len()), Vec::new(), 0);
        while batch.len() < most && bytes < BYTES_PER_BATCH {
            let Some(found) = self.answer.try_next().await? else { break };
            let cells = self.table.columns.iter().enumerate().map(|(index, column)| cell(&found, index, column));
            let row: Row = cells.collect::<Result<_, _>>()?;
            bytes += row.iter().map(size).sum::<usize>();
            batch.push(row);
        }
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }
}

impl Table {
    pub fn order_by_key(&self) -> String {
        let column = |column: &&Column| format!("{}.{}", quoted(&self.name), quoted(&column.name));
        format!("ORDER BY {}", self.key().iter().map(column).collect::<Vec<_>>().join(", "))
    }

    pub async fn insert(&self, database: &impl ConnectionTrait, batch: Vec<Row>) -> Result<()> {
        let (backend, width) = (database.get_database_backend(), self.columns.len());
        let place = |index: usize| if backend == DbBackend::Postgres { format!("${}", index + 1) } else { "?".into() };
        let row =
            |row: usize| format!("({})", (row * width..(row + 1) * width).map(place).collect::<Vec<_>>().join(","));
        let columns = self.columns.iter().map(|column| quoted(&column.name)).collect::<Vec<_>>().join(", ");
        let rows = (0..batch.len()).map(row).collect::<Vec<_>>().join(",");
        let sql = format!("INSERT INTO {} ({columns}) VALUES {rows}", quoted(&self.name));
        database.execute_raw(Statement::from_sql_and_values(backend, sql, batch.into_iter().flatten())).await?;
        Ok(())
    }

    /// `passed` hears of each batch's size.
    pub async fn checksum(&self, database: &DatabaseTransaction, mut passed: impl FnMut(u64)) -> Result<Checksum> {
        let (mut rows, mut checksum) = (Rows::of(database, self, "", Vec::new()).await?, Checksum::default());
        while let Some(batch) = rows.batch().await? {
            batch.iter().for_each(|row| checksum.add(row));
            passed(batch.len() as u64);
        }
        Ok(checksum)
    }

    /// Binary columns are sealed, and left null.
    pub fn to_json(&self, row: Row) -> serde_json::Value {
        let json = |value| match value {
            Value::String(Some(text)) => text.into(),
            Value::BigInt(Some(number)) => number.into(),
            Value::Double(Some(number)) => number.into(),
            Value::Bool(Some(truth)) => truth.into(),
            Value::ChronoDateTimeUtc(Some(time)) => serde_json::json!(time),
            _ => serde_json::Value::Null,
        };
        self.columns.iter().map(|column| column.name.clone()).zip(row.into_iter().map(json)).collect()
    }
}

impl Checksum {
    fn add(&mut self, row: &Row) {
        let mut hash = Sha256::new();
        let mut feed = |bytes: Option<&[u8]>| {
            hash.update(bytes.map_or(u64::MAX, |bytes| bytes.len() as u64).to_be_bytes());
            hash.update(bytes.unwrap_or_default());
        };
        for value in row {
            match value {
                Value::String(Some(text)) => feed(Some(text.as_bytes())),
                Value::Bytes(Some(bytes)) => feed(Some(bytes)),
                Value::BigInt(Some(number)) => feed(Some(&number.to_be_bytes())),
                Value::Double(Some(number)) => feed(Some(&number.to_be_bytes())),
                Value::Bool(Some(truth)) => feed(Some(&[u8::from(*truth)])),
                Value::ChronoDateTimeUtc(Some(time)) => feed(Some(&time.timestamp_micros().to_be_bytes())),
                _ => feed(None),
            }
        }
        let hash = hash.finalize()[..16].iter().fold(0, |number, byte| number << 8 | u128::from(*byte));
        (self.rows, self.sum) = (self.rows + 1, self.sum.wrapping_add(hash));
    }
}

/// Only what both databases can hold: no NUL in text, and no part of a microsecond.
fn cell(row: &QueryResult, index: usize, column: &Column) -> Result<Value, DbErr> {
    let storable = |text: String| if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text };
    Ok(match column.kind.ok_or_else(|| DbErr::Type(format!("the column {} has an unknown type", column.name)))? {
        Kind::Text => row.try_get_by_index::<Option<String>>(index)?.map(storable).into(),
        Kind::Integer => row.try_get_by_index::<Option<i64>>(index)?.into(),
        Kind::Real => row.try_get_by_index::<Option<f64>>(index)?.into(),
        Kind::Boolean => row.try_get_by_index::<Option<bool>>(index)?.into(),
        Kind::Bytes => row.try_get_by_index::<Option<Vec<u8>>>(index)?.into(),
        Kind::Time => row.try_get_by_index::<Option<DateTime<Utc>>>(index)?.map(|time| time.trunc_subsecs(6)).into(),
    })
}

fn size(value: &Value) -> usize {
    match value {
        Value::String(Some(text)) => text.len(),
        Value::Bytes(Some(bytes)) => bytes.len(),
        _ => 8,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checksum(rows: &[[Option<&str>; 2]]) -> Checksum {
        let mut checksum = Checksum::default();
        rows.iter().for_each(|row| checksum.add(&row.map(|text| Value::from(text.map(str::to_owned))).to_vec()));
        checksum
    }

    #[test]
    fn a_checksum_ignores_the_order_of_rows_and_nothing_else() {
        let (first, second) = ([Some("ab"), Some("")], [Some("c"), None]);
        assert_eq!(checksum(&[first, second]), checksum(&[second, first]));
        for other in [[Some("a"), Some("b")], [Some("ab"), None], [Some(""), Some("ab")], second] {
            assert_ne!(checksum(&[first, second]), checksum(&[other, second]), "{other:?}");
        }
    }
}
