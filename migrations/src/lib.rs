//! Database migrations. A released migration never changes; a new one follows it.

mod m0001_first_schema;
mod m0002_gates;
mod m0003_approvals;
mod m0004_audit;
mod m0005_external;
mod m0006_escrow;
mod m0007_history;
mod m0008_outputs;
mod m0009_confirmations;
mod tables;

pub use sea_orm_migration::MigratorTrait;
use sea_orm_migration::prelude::*;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_first_schema::Migration),
            Box::new(m0002_gates::Migration),
            Box::new(m0003_approvals::Migration),
            Box::new(m0004_audit::Migration),
            Box::new(m0005_external::Migration),
            Box::new(m0006_escrow::Migration),
            Box::new(m0007_history::Migration),
            Box::new(m0008_outputs::Migration),
            Box::new(m0009_confirmations::Migration),
        ]
    }
}
