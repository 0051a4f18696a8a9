//! Which records name which blobs. A new column that names one belongs here, so that its loss is noticed.

use sea_orm::{ConnectionTrait, EntityTrait, Statement};

use crate::{BlobKind, Change, Db, OrgId, Result, request};

pub(crate) struct BlobReference {
    pub org: OrgId,
    pub kind: BlobKind,
    pub digest: String,
    /// The record, as a person would look it up.
    pub holder: String,
}

const STATE: &str = "CASE WHEN w.state_id = r.id THEN 'current state ' ELSE 'state ' END || r.id";
/// The artifacts of drift checks and previews are not kept.
const RUNS: &str = "(SELECT * FROM runs WHERE kind NOT IN ('drift', 'preview')) r";
const JOBS: &str =
    "(SELECT j.* FROM jobs j JOIN runs ON runs.id = j.run_id WHERE runs.kind NOT IN ('drift', 'preview')) r";
const PLANS: &str = "plans p JOIN runs r ON r.id = p.run_id";

/// The kind, the column with the digest, the record's name, and tables in which `r` belongs to a workspace.
const COLUMNS: [(BlobKind, &str, &str, &str); 6] = [
    (BlobKind::State, "r.digest", STATE, "states r"),
    (BlobKind::Artifact, "r.digest", "r.id", RUNS),
    (BlobKind::Artifact, "r.artifact", "r.run_id", JOBS),
    (BlobKind::Review, "p.review", "r.id", PLANS),
    (BlobKind::Configuration, "p.configuration", "r.id", PLANS),
    (BlobKind::Memory, "p.memory", "r.id", PLANS),
];

impl Db<'_> {
    pub(crate) async fn blob_references(&self) -> Result<Vec<BlobReference>> {
        let mut references = Vec::new();
        for (kind, digest, name, tables) in COLUMNS {
            let sql = format!(
                "SELECT o.id, {digest}, {name} || ' of ' || o.name || '/' || w.name FROM {tables} \
                 JOIN workspaces w ON w.id = r.workspace_id JOIN orgs o ON o.id = w.org_id WHERE {digest} IS NOT NULL"
            );
            let statement = Statement::from_string(self.connection.get_database_backend(), sql);
            for row in self.connection.query_all_raw(statement).await? {
                let (org, digest, holder) = row.try_get_many_by_index()?;
                references.push(BlobReference { org, kind, digest, holder });
            }
        }
        for request in request::Entity::find().all(&self.connection).await? {
            if let Change::PushState { digest, .. } = request.change.0 {
                let holder = format!("request {}", request.id);
                references.push(BlobReference { org: request.org_id, kind: BlobKind::State, digest, holder });
            }
        }
        Ok(references)
    }
}
