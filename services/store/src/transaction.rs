//! Reading and writing records.

use std::ops::Deref;

use chrono::{DateTime, Utc};
use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DatabaseConnection, DatabaseExecutor, DbBackend, EntityName, EntityTrait,
    IntoActiveModel, ModelTrait, SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait, Value,
};
use tokio::sync::OwnedMutexGuard;

use crate::connection::{Connection, within};
use crate::postgres::{self, Lock, Locked};
use crate::signals::Signals;
use crate::turns::may_change;
use crate::{OrgId, RecordId, Result, Signal, Store, StoreError, clock};

/// Reads records. The queries stand beside their entities, in [`crate::records`].
pub struct Db<'a> {
    pub(crate) connection: Connection<'a>,
}

/// A transaction. Dropping it without [`Tx::commit`] undoes everything, signals included.
pub struct Tx<'a> {
    db: Db<'a>,
    signals: &'a Signals,
    unsent: Vec<Signal>,
    began_at: DateTime<Utc>,
    /// `None` where it is alone in the whole installation.
    org: Option<OrgId>,
    _turn: Option<OwnedMutexGuard<()>>,
}

pub(crate) type ModelOf<I> = <<I as RecordId>::Entity as EntityTrait>::Model;
pub(crate) type ActiveOf<M> = <<M as ModelTrait>::Entity as EntityTrait>::ActiveModel;

impl<'a> Db<'a> {
    pub(crate) fn new(connection: &'a DatabaseConnection) -> Db<'a> {
        Db { connection: Connection::new(connection.into(), None) }
    }

    /// For work that grows with the installation, such as a backup: a statement may take as long as it needs.
    pub fn patiently(mut self) -> Db<'a> {
        self.connection.patience = None;
        self
    }

    /// For what an entity's query cannot say. Both databases take `$1` for the first value.
    pub(crate) fn statement(&self, sql: impl Into<String>, values: impl IntoIterator<Item = Value>) -> Statement {
        Statement::from_sql_and_values(self.connection.get_database_backend(), sql, values)
    }

    /// Looks up an id that came from outside. The caller checks whose record it is.
    pub async fn find<I: RecordId>(&self, id: &I) -> Result<Option<ModelOf<I>>> {
        Ok(I::Entity::find_by_id(id.clone()).one(&self.connection).await?)
    }

    /// Loads a record that another one names.
    pub async fn get<I: RecordId>(&self, id: &I) -> Result<ModelOf<I>> {
        self.find(id).await?.ok_or_else(|| StoreError::MissingRecord(id.to_string()))
    }

    /// The same, for a reference that can be null.
    pub async fn get_optional<I: RecordId>(&self, id: Option<&I>) -> Result<Option<ModelOf<I>>> {
        match id {
            Some(id) => self.get(id).await.map(Some),
            None => Ok(None),
        }
    }
}

impl<'a> Tx<'a> {
    pub(crate) async fn begin(store: &'a Store, org: Option<&OrgId>) -> Result<Tx<'a>> {
        let patience = store.is_shared().then_some(postgres::WRITE_WITHIN);
        let turn = async {
            let turn = if store.is_shared() { Some(store.turns.wait(org).await) } else { None };
            let immediate = Some(SqliteTransactionMode::Immediate);
            let options = TransactionOptions { sqlite_transaction_mode: immediate, ..Default::default() };
            let transaction = store.writer.begin_with_options(options).await?;
            let began_at = if store.is_shared() { postgres::take_turn(&transaction, org).await? } else { clock::now() };
            Ok((turn, transaction, began_at))
        };
        let (_turn, transaction, began_at) = within(patience, turn).await?;
        let db = Db { connection: Connection::new(DatabaseExecutor::OwnedTransaction(transaction), patience) };
        Ok(Tx { db, signals: &store.signals, unsent: Vec::new(), began_at, org: org.cloned(), _turn })
    }

    /// See [`Db::patiently`].
    pub fn be_patient(&mut self) {
        self.db.connection.patience = None;
    }

    /// SQLite would let it pass, but refuses too, so that every test notices.
    pub(crate) fn require_turn_in(&self, org: &OrgId) -> Result<()> {
        match &self.org {
            Some(own) if own != org => Err(StoreError::OutOfTurn(org.to_string())),
            _ => Ok(()),
        }
    }

    pub(crate) fn require_turn_for<M: ModelTrait>(&self) -> Result<()> {
        let table = M::Entity::default().table_name();
        let is_out_of_turn = self.org.as_ref().is_some_and(|org| !may_change(org, table));
        if is_out_of_turn { Err(StoreError::OutOfTurn(table.to_owned())) } else { Ok(()) }
    }

    /// By the database's clock, once it was this transaction's turn.
    pub fn began_at(&self) -> DateTime<Utc> {
        self.began_at
    }

    /// Lets a transaction of one organization change what several share, such as a pool. Each that does
    /// so locks the thing before it reads it, and holds it to its end.
    pub async fn lock(&self, thing: Locked<'_>) -> Result<()> {
        if self.connection.get_database_backend() == DbBackend::Postgres {
            postgres::lock(&self.connection, &[Lock::Exclusive(thing)]).await?;
        }
        Ok(())
    }

    pub async fn insert<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        self.require_turn_for::<M>()?;
        M::Entity::insert(record.clone().into_active_model()).exec_without_returning(&self.connection).await?;
        Ok(())
    }

    /// Saves the whole record, so it must have been loaded in this transaction.
    pub async fn update<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        self.require_turn_for::<M>()?;
        let changed = record.clone().into_active_model().reset_all();
        M::Entity::update(changed).exec_without_returning(&self.connection).await?;
        Ok(())
    }

    pub async fn delete<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        self.require_turn_for::<M>()?;
        M::Entity::delete(record.clone().into_active_model()).exec(&self.connection).await?;
        Ok(())
    }

    /// Published after the commit.
    pub fn signal(&mut self, signal: Signal) {
        if !self.unsent.contains(&signal) {
            self.unsent.push(signal);
        }
    }

    pub fn will_signal(&self, signal: &Signal) -> bool {
        self.unsent.contains(signal)
    }

    pub async fn commit(self) -> Result<()> {
        self.db.connection.commit().await?;
        self.unsent.into_iter().for_each(|signal| self.signals.publish(signal));
        Ok(())
    }
}

impl<'a> Deref for Tx<'a> {
    type Target = Db<'a>;

    fn deref(&self) -> &Db<'a> {
        &self.db
    }
}
