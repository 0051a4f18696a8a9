//! Removing a person, and all that would let them act afterwards.

use interlock_store::sign_on::Link;
use interlock_store::{Json, MemberId, Token};
use serde_json::json;

use super::end_session;
use super::members::view;
use crate::work::{Event, Work};
use crate::{Error, Result};

impl Work<'_> {
    pub(crate) async fn remove_member(&mut self, id: &MemberId) -> Result<()> {
        let roster = self.roster().await?;
        roster.without(id).require_an_admin()?;
        let seat = roster.seats.iter().find(|seat| seat.member.id == *id);
        let seat = seat.ok_or_else(|| Error::internal(format!("{id} is no member")))?;
        let member = &seat.member;
        self.delete(member).await?;
        // Until they join, the name is only a label, and the account of that name may be a stranger's.
        if member.joined {
            self.shut_out(&member.name).await?;
            self.void_signatures_of(&member.name).await?;
        }
        if let Some(link) = seat.link.clone() {
            let (teams, own, removed_with) = (Json::default(), Json::default(), Some(member.emails.clone()));
            self.update(&Link { teams, own, removed_with, waived_until: None, ..link }).await?;
        }
        self.record(Event::new("member.removed", json!({"name": member.name, "before": view(seat, &roster)}))).await
    }

    /// A token that opens something else lives on, but stays closed to this organization even if they return.
    async fn shut_out(&mut self, name: &str) -> Result<()> {
        let org = self.org.id.clone();
        for token in self.service_tokens(&org).await?.iter().filter(|token| token.person == name) {
            self.revoke_service_token(token).await?;
        }
        let opens_more = !self.memberships(name).await?.is_empty()
            || self.person(name).await?.is_some_and(|person| person.administers_installation);
        for mut token in self.own_tokens(name).await? {
            match token {
                Token { org_id: Some(ref other), .. } if *other != org => {}
                Token { org_id: None, .. } if opens_more => {
                    token.closed_to.push(org.clone());
                    self.update(&token).await?;
                }
                _ => {
                    let ended = end_session(self, &token).await?;
                    self.record(ended).await?;
                }
            }
        }
        Ok(())
    }
}
