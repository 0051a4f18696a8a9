//! Reading and writing records.

use std::ops::Deref;

use sea_orm::{
    ActiveModelTrait, DatabaseConnection, DatabaseExecutor, EntityTrait, IntoActiveModel, ModelTrait,
    SqliteTransactionMode, TransactionOptions, TransactionTrait,
};

use crate::signals::Signals;
use crate::{RecordId, Result, Signal, StoreError};

/// Reads records. The queries stand beside their entities, in [`crate::records`].
pub struct Db<'a> {
    pub(crate) connection: DatabaseExecutor<'a>,
}

/// A transaction. Dropping it without [`Tx::commit`] undoes everything, signals included.
pub struct Tx<'a> {
    db: Db<'a>,
    signals: &'a Signals,
    unsent: Vec<Signal>,
}

type ModelOf<I> = <<I as RecordId>::Entity as EntityTrait>::Model;
type ActiveOf<M> = <<M as ModelTrait>::Entity as EntityTrait>::ActiveModel;

impl<'a> Db<'a> {
    pub(crate) fn new(connection: &'a DatabaseConnection) -> Db<'a> {
        Db { connection: connection.into() }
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
    pub(crate) async fn begin(writer: &DatabaseConnection, signals: &'a Signals) -> Result<Tx<'a>> {
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        let connection = DatabaseExecutor::OwnedTransaction(writer.begin_with_options(options).await?);
        Ok(Tx { db: Db { connection }, signals, unsent: Vec::new() })
    }

    pub async fn insert<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        M::Entity::insert(record.clone().into_active_model()).exec_without_returning(&self.connection).await?;
        Ok(())
    }

    /// Saves the whole record, so it must have been loaded in this transaction.
    pub async fn update<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        let changed = record.clone().into_active_model().reset_all();
        M::Entity::update(changed).exec_without_returning(&self.connection).await?;
        Ok(())
    }

    pub async fn delete<M>(&mut self, record: &M) -> Result<()>
    where
        M: ModelTrait + IntoActiveModel<ActiveOf<M>>,
    {
        M::Entity::delete(record.clone().into_active_model()).exec(&self.connection).await?;
        Ok(())
    }

    /// Published after the commit.
    pub fn signal(&mut self, signal: Signal) {
        if !self.unsent.contains(&signal) {
            self.unsent.push(signal);
        }
    }

    pub async fn commit(self) -> Result<()> {
        if let DatabaseExecutor::OwnedTransaction(transaction) = self.db.connection {
            transaction.commit().await?;
        }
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
