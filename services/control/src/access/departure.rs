//! Removing a person, and all that would let them act afterwards.

use interlock_rules::access::Role;
use interlock_store::sign_on::Link;
use interlock_store::{Json, Member, MemberId, Token};
use serde_json::json;

use super::members::view;
use super::{Roster, end_session};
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
        } else if member.joined && roster.settings.provider.is_some() {
            let bar = self.bar(member);
            self.insert(&bar).await?;
        }
        self.record(Event::new("member.removed", json!({"name": member.name, "before": view(seat, &roster)}))).await
    }

    /// What the person may know, and a removal cannot end without shutting others out.
    pub(super) async fn loose_ends(&self, roster: &Roster, member: &Member) -> Result<Vec<String>> {
        let mut steps = Vec::new();
        for pool in self.pools(Some(&self.org.id)).await?.iter().filter(|pool| pool.org_id.is_some()) {
            for token in self.runner_tokens(&pool.id).await? {
                if token.revoked_at.is_none() && token.created_by == member.name {
                    steps.push(format!("replace the token {} of the pool {}", token.name, pool.name));
                }
            }
        }
        if member.joined && member.role_in(None) == Some(Role::Admin) {
            let invited = roster.seats.iter().filter(|seat| !seat.member.joined);
            steps.extend(invited.map(|seat| format!("invite {} again", seat.member.name)));
        }
        Ok(steps)
    }

    /// A link to no provider. It keeps someone who was never linked from returning as a newcomer, who could then
    /// sign what they themselves asked for.
    fn bar(&self, member: &Member) -> Link {
        Link {
            org_id: self.org.id.clone(),
            person: member.name.clone(),
            issuer: String::new(),
            subject: member.name.clone(),
            profile: Json::default(),
            teams: Json::default(),
            own: Json::default(),
            removed_with: Some(member.emails.clone()),
            waived_until: None,
            signed_in_at: self.now,
        }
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
