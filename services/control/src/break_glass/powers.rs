//! What other operations ask of break-glass.

use chrono::{DateTime, Utc};
use interlock_protocol::api::BreakGlassUse;
use interlock_rules::break_glass::GRACE;
use interlock_store::lists::ByWorkspace;
use interlock_store::{Db, Opening, OpeningId, RequestId, RunId, WorkspaceId};

use crate::Result;
use crate::work::Work;

/// The openings that can still matter in a workspace.
pub(crate) struct Glass {
    openings: Vec<Opening>,
    now: DateTime<Utc>,
}

/// The same for many workspaces.
pub(crate) struct Glasses {
    openings: ByWorkspace<Vec<Opening>>,
    now: DateTime<Utc>,
}

impl Glasses {
    pub async fn load(db: &Db<'_>, workspaces: Vec<&WorkspaceId>, now: DateTime<Utc>) -> Result<Glasses> {
        Ok(Glasses { openings: db.openings_by_workspace(workspaces, now - GRACE).await?, now })
    }

    pub fn of(&self, workspace: &WorkspaceId) -> Glass {
        Glass { openings: self.openings.get(workspace).cloned().unwrap_or_default(), now: self.now }
    }
}

impl Glass {
    pub async fn load(db: &Db<'_>, workspace: &WorkspaceId, now: DateTime<Utc>) -> Result<Glass> {
        Ok(Glasses::load(db, vec![workspace], now).await?.of(workspace))
    }

    pub fn open_for(&self, person: &str) -> Option<&Opening> {
        self.openings.iter().find(|opening| opening.person == person && opening.is_open(self.now))
    }

    /// The opening by which a person's signature or approval still counts.
    pub fn vouching(
        &self,
        person: &str,
        acted_at: DateTime<Utc>,
        approved_at: Option<DateTime<Utc>>,
    ) -> Option<&Opening> {
        let vouches = |opening: &&Opening| opening.window().vouches(acted_at, approved_at, self.now);
        self.openings.iter().filter(|opening| opening.person == person).find(vouches)
    }
}

impl Work<'_> {
    /// Adds to what the reviewer is shown.
    pub(crate) async fn note_glass_use(
        &mut self,
        id: &OpeningId,
        what: String,
        run: Option<&RunId>,
        request: Option<&RequestId>,
    ) -> Result<()> {
        let mut opening = self.get(id).await?;
        let (run, request) = (run.map(RunId::to_string), request.map(RequestId::to_string));
        opening.uses.push(BreakGlassUse { what, run, request, at: self.now });
        Ok(self.update(&opening).await?)
    }
}
