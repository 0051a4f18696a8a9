//! Which features the installation uses at all, so that the background work of the others can rest.

use sea_orm::{ConnectionTrait, Statement};

use crate::{Db, Result};

/// A feature with background work. That work finds nothing to do while the feature's table is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    AuditStreams,
    Checks,
    CheckSchedules,
    Deletions,
    DriftHolds,
    Escrow,
    Forges,
    Notifications,
    Previews,
    Reservations,
    SharedOutputs,
}

const TABLES: [(Feature, &str); 11] = [
    (Feature::AuditStreams, "audit_streams"),
    (Feature::Checks, "checks"),
    (Feature::CheckSchedules, "check_schedules"),
    (Feature::Deletions, "tombstones"),
    (Feature::DriftHolds, "drift_holds"),
    (Feature::Escrow, "escrows"),
    (Feature::Forges, "forge_connections"),
    (Feature::Notifications, "notification_channels"),
    (Feature::Previews, "previews"),
    (Feature::Reservations, "reservations"),
    (Feature::SharedOutputs, "output_shares"),
];

impl Db<'_> {
    /// With one statement.
    pub async fn unused_features(&self) -> Result<Vec<Feature>> {
        let tests = TABLES.map(|(feature, table)| format!("EXISTS (SELECT 1 FROM {table}) AS {feature:?}")).join(", ");
        let statement = Statement::from_string(self.connection.get_database_backend(), format!("SELECT {tests}"));
        let mut unused = Vec::new();
        if let Some(row) = self.connection.query_one_raw(statement).await? {
            for (index, (feature, _)) in TABLES.into_iter().enumerate() {
                if !row.try_get_by_index::<bool>(index)? {
                    unused.push(feature);
                }
            }
        }
        Ok(unused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AuditStream, Location, Store, clock};

    #[tokio::test]
    async fn a_feature_is_in_use_from_its_first_record() {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::in_directory(directory.path(), None)).await.unwrap();
        let all = TABLES.map(|(feature, _)| feature);
        assert_eq!(store.read().unused_features().await.unwrap(), all);

        let org = store.new_org("acme").unwrap();
        let stream = AuditStream {
            org_id: org.id.clone(),
            name: "siem".to_owned(),
            queue: "stream-1".to_owned(),
            target: String::new(),
            receiver: Vec::new(),
            delivered_through: 0,
            delivered_at: None,
            created_at: clock::now(),
        };
        let mut tx = store.begin().await.unwrap();
        tx.insert(&org).await.unwrap();
        tx.insert(&stream).await.unwrap();
        tx.commit().await.unwrap();
        assert_eq!(store.read().unused_features().await.unwrap(), all[1..]);
    }
}
