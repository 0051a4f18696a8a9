//! One-time codes that set the password of an existing account. Only the server's operator makes them: an
//! organization's admin who could would become any approver.

use chrono::Utc;
use interlock_protocol::api::SignedIn;
use interlock_store::Person;
use serde_json::json;

use super::invitations::{Code, LIFETIME, unknown_code};
use super::sign_in::{end_session, home_org, record_new_password};
use crate::work::Event;
use crate::{Channel, Control, Error, Result};

impl Control {
    /// Returns the code. Each of the person's organizations has the event before the code exists.
    pub async fn password_reset(&self, name: &str) -> Result<String> {
        for member in self.store.read().memberships(name).await? {
            let mut work = self.system_work(&member.org_id, "operator").await?;
            work.record(Event::new("member.password_reset", json!({"name": name}))).await?;
            work.commit().await?;
        }
        Ok(self.issue_password_code(name).await?.0)
    }

    /// An earlier code stops working. The present password does not, until this code is used.
    pub(super) async fn issue_password_code(&self, name: &str) -> Result<Code> {
        let mut tx = self.store.begin().await?;
        let person = tx.person(name).await?.ok_or_else(|| {
            Error::NotFound(format!(
                "Nobody has the account {name:?}. `interlock user list` shows an organization's people."
            ))
        })?;
        let code = Code::generate();
        tx.update(&Person {
            setup_digest: Some(code.digest()),
            setup_expires_at: Some(Utc::now() + LIFETIME),
            ..person
        })
        .await?;
        tx.commit().await?;
        Ok(code)
    }

    /// Replacing a password ends the person's sign-ins. Setting the first one leaves the admin's token in force.
    pub(super) async fn set_password_by_code(
        &self,
        code: &Code,
        password: String,
        channel: Channel,
    ) -> Result<SignedIn> {
        let hash = self.passwords.hash(password).await?;
        let mut tx = self.store.begin().await?;
        let person = tx.person_setting_up(&code.digest()).await?.ok_or_else(unknown_code)?;
        if person.password_hash.is_some() {
            for token in tx.own_tokens(&person.name).await? {
                end_session(&mut tx, &token).await?;
            }
        }
        let person = Person { password_hash: Some(hash), setup_digest: None, ..person };
        tx.update(&person).await?;
        record_new_password(&mut tx, &person.name, "code").await?;
        let token = self.start_session(&mut tx, &person.name, channel).await?;
        let org = home_org(&tx, &person.name).await?;
        tx.commit().await?;
        Ok(SignedIn { token, name: person.name, org })
    }
}
