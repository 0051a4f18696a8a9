//! Setting, changing and removing escrow. The first two hand out raw state and the last weakens recovery, so each takes
//! two people.

use interlock_connectors::escrow::{AccessKey, Recipients};
use interlock_protocol::api::escrow::NewEscrow;
use interlock_protocol::api::{Changed, Reason};
use interlock_rules::access::Permission;
use interlock_rules::escrow::{BucketOwner, EscrowPlace, PlaceError, PlaceWords};
use interlock_rules::names;
use interlock_store::escrow::{Escrow, EscrowChange, EscrowSetting};
use interlock_store::{Change, Db, Json, Request, random_hex};
use serde_json::{Value, json};

use super::{key_purpose, leave_guide, required};
use crate::requests::Proposal;
use crate::work::{Event, Work};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn escrow_set(&self, actor: &Actor, new: NewEscrow) -> Result<Changed> {
        actor.require(Permission::Administer)?;
        let (mut setting, reason) = (self.escrow_setting(actor, &new).await?, names::reason(&new.reason)?);
        // A wrong key or path shows now, and not after a second person has been asked.
        leave_guide(&self.open_shelf(&actor.org.id, &setting).await?).await?;
        let warnings = self.escrow_warnings(&actor.org.id, &setting).await?;

        let mut work = self.work(actor).await?;
        let before = work.escrow(&actor.org.id).await?.map(|escrow| escrow.setting.0);
        if let Some(before) =
            before.as_ref().filter(|old| old.place == setting.place && old.recipients == setting.recipients)
        {
            setting.series.clone_from(&before.series);
        }
        let mut details = consequences(before.as_ref(), &setting);
        details.extend(warnings.into_iter().map(|warning| warning.message));
        let summary = format!("Copy every state to {}", setting.place);
        let change = EscrowChange { over: before.map(|before| before.id), to: Some(Box::new(setting)) };
        let proposal = Proposal { summary, details, reason: Some(reason), ..Proposal::of(Change::Escrow { change }) };
        let reply = work.change(actor, proposal, true).await?;
        work.commit().await.map(|()| reply)
    }

    pub async fn escrow_remove(&self, actor: &Actor, reason: Reason) -> Result<Changed> {
        actor.require(Permission::Administer)?;
        let mut work = self.work(actor).await?;
        let setting = required(&work, &actor.org.id).await?.setting.0;
        let proposal = Proposal {
            summary: format!("Stop copying state to {}", setting.place),
            details: vec![
                "The copies there stay. Later states will exist only on this server and in its backups.".to_owned(),
            ],
            reason: Some(names::reason(&reason.reason.unwrap_or_default())?),
            ..Proposal::of(Change::Escrow { change: EscrowChange { over: Some(setting.id), to: None } })
        };
        let reply = work.change(actor, proposal, true).await?;
        work.commit().await.map(|()| reply)
    }

    async fn escrow_setting(&self, actor: &Actor, new: &NewEscrow) -> Result<EscrowSetting> {
        let words = PlaceWords { target: &new.target, region: given(&new.region), endpoint: given(&new.endpoint) };
        let (place, recipients) = (EscrowPlace::parse(words)?, Recipients::parse(&new.recipients)?.into_keys());
        let id = format!("escrow-{}", random_hex::<8>());
        let (account, access_key) = match (&place, given(&new.access_key_id), given(&new.secret_access_key)) {
            (EscrowPlace::Directory { .. }, None, None) if given(&new.account).is_none() => (None, None),
            (EscrowPlace::Directory { .. }, ..) => return Err(PlaceError::NotABucket.into()),
            (EscrowPlace::Bucket { .. }, key_id, secret) => {
                let key = key_id.zip(secret).and_then(|(id, secret)| AccessKey::new(id, secret));
                let key = key.ok_or(PlaceError::AccessKey)?;
                let sealed = self.store.vault(&actor.org.id).await?.seal_json(&key_purpose(&id), &key)?;
                (BucketOwner::account_from(given(&new.account), key.id())?, Some(sealed))
            }
        };
        Ok(EscrowSetting { series: id.clone(), id, place, recipients, account, access_key })
    }
}

pub(crate) async fn outdated(db: &Db<'_>, request: &Request, change: &EscrowChange) -> Result<Option<&'static str>> {
    let now = db.escrow(&request.org_id).await?.map(|escrow| escrow.setting.0.id);
    Ok((now != change.over).then_some("escrow changed after it was made"))
}

impl Work<'_> {
    pub(crate) async fn make_escrow_change(&mut self, change: &EscrowChange, request: &Request) -> Result<()> {
        let (org_id, now) = (self.org.id.clone(), self.now);
        let old = self.escrow(&org_id).await?;
        let (before, after) = (old.as_ref().map(|old| &old.setting.0), change.to.as_deref());
        if before.map(|setting| &setting.series) != after.map(|setting| &setting.series) {
            self.forget_state_copies(&org_id, None).await?;
        }
        if let Some(old) = &old {
            self.delete(old).await?;
        }
        if let Some(setting) = after {
            let setting = Json(setting.clone());
            let (attempts, error, checked_at, check_error) = (0, None, None, None);
            self.insert(&Escrow {
                org_id,
                setting,
                attempts,
                error,
                due_at: now,
                checked_at,
                check_error,
                created_at: now,
            })
            .await?;
        }
        let details = json!({
            "before": before.map(shown), "after": after.map(shown), "request": request.id, "reason": request.reason,
        });
        self.record(Event::new(if after.is_some() { "escrow.set" } else { "escrow.removed" }, details)).await
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn shown(setting: &EscrowSetting) -> Value {
    json!({"place": setting.place.to_string(), "recipients": setting.recipients, "account": setting.account})
}

fn consequences(before: Option<&EscrowSetting>, after: &EscrowSetting) -> Vec<String> {
    let mut lines = vec![
        "Whoever holds a recipient's identity and can read that place can read every state, past and future, with its \
         secrets. Those reads are not audited. Check each recipient with its holder."
            .to_owned(),
    ];
    let earlier = before.map_or(&[][..], |before| &before.recipients);
    let label = |key| if earlier.contains(key) { "Recipient, as before" } else { "New recipient" };
    lines.extend(after.recipients.iter().map(|key| format!("{}: {key}", label(key))));
    let dropped = earlier.iter().filter(|key| !after.recipients.contains(key));
    lines.extend(dropped.map(|key| format!("No longer a recipient, but still opens the copies made so far: {key}")));
    lines.extend(before.map(|before| match before.place == after.place {
        true if before.series == after.series => "The place and the recipients stay as they are.".to_owned(),
        true => "Every version is copied again, beside the copies made so far.".to_owned(),
        false => format!("Copying to {} stops. The copies there stay.", before.place),
    }));
    lines
}
