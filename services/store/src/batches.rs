//! Reading and writing many records with few statements. A list loads what its rows name before it shows the first.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use sea_orm::{
    ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, FromQueryResult, IntoActiveModel, ModelTrait, QueryFilter,
    Select, Value,
};

use crate::transaction::{ActiveOf, ModelOf};
use crate::{Db, RecordId, Result, StoreError, Tx};

/// Both databases bind a little over 30,000 values in one statement.
pub(crate) const KEYS_AT_ONCE: usize = 10_000;
const ROWS_AT_ONCE: usize = 250;

/// What [`Db::find_all`] found. It answers as [`Db`] does, without asking again.
pub struct Records<I: RecordId>(BTreeMap<I, ModelOf<I>>);

impl<I: RecordId> Records<I> {
    pub fn find(&self, id: &I) -> Option<&ModelOf<I>> {
        self.0.get(id)
    }

    pub fn get(&self, id: &I) -> Result<&ModelOf<I>> {
        self.find(id).ok_or_else(|| StoreError::MissingRecord(id.to_string()))
    }

    pub fn all(&self) -> impl Iterator<Item = &ModelOf<I>> {
        self.0.values()
    }

    pub fn get_optional(&self, id: Option<&I>) -> Result<Option<&ModelOf<I>>> {
        id.map(|id| self.get(id)).transpose()
    }
}

impl Db<'_> {
    pub async fn find_all<I: RecordId>(&self, ids: Vec<&I>) -> Result<Records<I>> {
        let found = self.among(I::Entity::find(), I::column(), ids).await?;
        Ok(Records(found.into_iter().map(|record| (I::of(&record).clone(), record)).collect()))
    }

    /// Those of `rows` that have one of `keys` in `column`. The order of `rows` holds among those of one key.
    pub(crate) async fn among<E: EntityTrait, K: Ord + Clone + Into<Value>>(
        &self,
        rows: Select<E>,
        column: E::Column,
        keys: Vec<&K>,
    ) -> Result<Vec<E::Model>> {
        let (keys, mut found) = (distinct(keys), Vec::new());
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let some = rows.clone().filter(column.is_in(keys.to_vec()));
            found.extend(some.all(&self.connection).await?);
        }
        Ok(found)
    }

    /// The same for the text of a `select` without a condition.
    pub(crate) async fn select_among<Row: FromQueryResult, K: Ord + Clone + Into<Value>>(
        &self,
        select: &str,
        column: &str,
        keys: Vec<&K>,
    ) -> Result<Vec<Row>> {
        let (backend, keys, mut found) = (self.connection.get_database_backend(), distinct(keys), Vec::new());
        let place = |number: usize| if backend == DbBackend::Postgres { format!("${number}") } else { "?".to_owned() };
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let places = (1..=keys.len()).map(place).collect::<Vec<_>>().join(", ");
            let sql = format!("{select} WHERE {column} IN ({places})");
            let statement = self.statement(sql, keys.iter().cloned());
            found.extend(Row::find_by_statement(statement).all(&self.connection).await?);
        }
        Ok(found)
    }
}

fn distinct<K: Ord + Clone + Into<Value>>(mut keys: Vec<&K>) -> Vec<Value> {
    keys.sort_unstable();
    keys.dedup();
    keys.into_iter().cloned().map(K::into).collect()
}

/// Of several rows with one key, the last stays.
pub(crate) fn keyed<K: Clone + Eq + Hash, Row>(rows: Vec<Row>, key: fn(&Row) -> &K) -> HashMap<K, Row> {
    rows.into_iter().map(|row| (key(&row).clone(), row)).collect()
}

pub(crate) fn grouped<K: Clone + Eq + Hash, Row>(rows: Vec<Row>, key: fn(&Row) -> &K) -> HashMap<K, Vec<Row>> {
    let mut groups: HashMap<K, Vec<Row>> = HashMap::new();
    rows.into_iter().for_each(|row| groups.entry(key(&row).clone()).or_default().push(row));
    groups
}

impl Tx<'_> {
    pub async fn insert_all<M>(&mut self, records: &[M]) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        self.require_turn_for::<M>()?;
        for records in records.chunks(ROWS_AT_ONCE) {
            let rows: Vec<ActiveOf<M>> = records.iter().cloned().map(M::into_active_model).collect();
            M::Entity::insert_many(rows).exec_without_returning(&self.connection).await?;
        }
        Ok(())
    }
}
