//! Quotas on jobs at once and on stored bytes.

use std::collections::HashMap;

use interlock_rules::pools::{Quota, Shortage, Urgency, Usage};
use interlock_store::{Db, OrgId};

use crate::Result;

/// Every quota, with what is used of it.
pub(crate) struct Allowances(HashMap<OrgId, (Quota, Usage)>);

impl Allowances {
    pub async fn load(db: &Db<'_>) -> Result<Allowances> {
        let mut all = HashMap::new();
        for record in db.quotas().await? {
            let usage = Usage { jobs: 0, bytes: record.stored_bytes.cast_unsigned() };
            all.insert(record.org_id.clone(), (record.quota(), usage));
        }
        if all.values().any(|(quota, _)| quota.jobs.is_some()) {
            for job in db.active_jobs().await? {
                all.entry(job.org_id).and_modify(|(_, usage)| usage.jobs += 1);
            }
        }
        Ok(Allowances(all))
    }

    pub fn admit(&self, org: &OrgId, urgency: Urgency) -> Result<(), Shortage> {
        self.0.get(org).map_or(Ok(()), |(quota, usage)| quota.admit(*usage, urgency))
    }
}
