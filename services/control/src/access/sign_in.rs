//! Signing in and out, and a person's own account.

use chrono::{TimeDelta, Utc};
use interlock_protocol::api::{ChangePassword, Done, Login, Me, SignedIn};
use interlock_store::{Db, Person, Token, TokenId, TokenKind, Tx, Word};
use serde_json::json;

use super::Audience;
use crate::work::Event;
use crate::{Caller, Control, Error, Result};

pub const SESSION_HOURS: i64 = 12;
const LOGIN_DAYS: i64 = 90;

/// How a token travels. One that was issued for a cookie is refused as a bearer token, and the reverse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Api,
    Browser,
}

impl Control {
    pub async fn authenticate(&self, token: &str, channel: Channel) -> Result<Caller> {
        let audience = if channel == Channel::Browser { Audience::Browser } else { Audience::Api };
        let record = match self.signer.subject(token, audience) {
            Some(id) => self.store.read().find(&TokenId::given(&id)).await?,
            None => None,
        };
        record.map(Caller::new).ok_or_else(|| {
            Error::Unauthenticated(
                "The token is missing, expired or revoked. Run `interlock login`, or set INTERLOCK_TOKEN.".to_owned(),
            )
        })
    }

    pub async fn sign_in(&self, login: Login, channel: Channel) -> Result<SignedIn> {
        let name = login.name.trim();
        let hash = self.store.read().person(name).await?.and_then(|person| person.password_hash);
        if !self.passwords.matches(login.password, hash).await? {
            self.note_wrong_password(name);
            return Err(Error::Unauthenticated("The name or the password is wrong. Try again.".to_owned()));
        }
        let mut tx = self.store.begin().await?;
        let token = self.start_session(&mut tx, name, channel).await?;
        let org = home_org(&tx, name).await?;
        tx.commit().await?;
        Ok(SignedIn { token, name: name.to_owned(), org })
    }

    /// Revokes the token in use.
    pub async fn sign_out(&self, caller: &Caller) -> Result<()> {
        if let Some(org) = &caller.token.org_id {
            let mut work = self.work_as(self.store.read().get(org).await?, caller.name()).await?;
            work.revoke_service_token(&caller.token).await?;
            return work.commit().await;
        }
        let mut tx = self.store.begin().await?;
        end_session(&mut tx, &caller.token).await?;
        Ok(tx.commit().await?)
    }

    /// What a browser's forms must carry. It is bound to the session.
    pub fn csrf_token(&self, caller: &Caller) -> String {
        // A token that nothing matches is the safe answer to a signer that fails.
        self.signer
            .sign(Audience::Form, caller.token.id.as_str(), None)
            .unwrap_or_else(|_| interlock_store::random_hex::<32>())
    }

    pub async fn me(&self, caller: &Caller) -> Result<Me> {
        Ok(Me {
            name: caller.name().to_owned(),
            is_person: caller.is_person(),
            administers_installation: self.administers_installation(caller).await?,
            orgs: self.orgs(caller).await?,
        })
    }

    /// Also ends the person's other sign-ins, since whoever knew the old password may hold one.
    pub async fn password_change(&self, caller: &Caller, change: ChangePassword) -> Result<Done> {
        let name = caller.person()?;
        let present = self.store.read().person(name).await?.and_then(|person| person.password_hash);
        if !self.passwords.matches(change.current, present).await? {
            self.note_wrong_password(name);
            return Err(Error::Invalid("The current password is wrong. Try again.".to_owned()));
        }
        let hash = self.passwords.hash(change.new).await?;
        let mut tx = self.store.begin().await?;
        let person = tx.person(name).await?.ok_or_else(|| Error::internal("a token outlived its person"))?;
        tx.update(&Person { password_hash: Some(hash), setup_digest: None, ..person }).await?;
        for token in tx.own_tokens(name).await?.iter().filter(|token| token.id != caller.token.id) {
            end_session(&mut tx, token).await?;
        }
        record_new_password(&mut tx, name, "password").await?;
        tx.commit().await?;
        Ok(Done { message: "The password is changed, and your other sign-ins have ended.".to_owned() })
    }

    pub(super) async fn administers_installation(&self, caller: &Caller) -> Result<bool> {
        let person = self.store.read().person(&caller.token.person).await?;
        Ok(caller.is_person() && person.is_some_and(|person| person.administers_installation))
    }

    pub(super) async fn start_session(&self, tx: &mut Tx<'_>, person: &str, channel: Channel) -> Result<String> {
        let now = Utc::now();
        for expired in tx.own_tokens(person).await?.iter().filter(|token| token.expires_at.is_some_and(|at| at < now)) {
            tx.delete(expired).await?;
        }
        let (kind, name, lifetime) = match channel {
            Channel::Api => (TokenKind::Personal, "login", TimeDelta::days(LOGIN_DAYS)),
            Channel::Browser => (TokenKind::Browser, "browser", TimeDelta::hours(SESSION_HOURS)),
        };
        let token = Token { expires_at: Some(now + lifetime), ..lasting_token(kind, name, person) };
        let details = json!({"name": person, "channel": channel, "session": token.id, "expires_at": token.expires_at});
        Event::new("account.signed_in", details).record_for_person(tx, person, person).await?;
        self.issue(tx, &token).await
    }

    pub(super) async fn issue(&self, tx: &mut Tx<'_>, token: &Token) -> Result<String> {
        tx.insert(token).await?;
        let audience = if *token.kind == TokenKind::Browser { Audience::Browser } else { Audience::Api };
        self.signer.sign(audience, token.id.as_str(), token.expires_at)
    }
}

pub(super) async fn end_session(tx: &mut Tx<'_>, token: &Token) -> Result<()> {
    tx.delete(token).await?;
    let event = Event::new("account.signed_out", json!({"name": token.person, "session": token.id}));
    event.record_for_person(tx, &token.person, &token.person).await
}

/// `proof` is what the person showed: their `password` or a `code`.
pub(super) async fn record_new_password(tx: &mut Tx<'_>, person: &str, proof: &str) -> Result<()> {
    Event::new("account.password_set", json!({"name": person, "proof": proof}))
        .record_for_person(tx, person, person)
        .await
}

/// The organization that a person joined first.
pub(super) async fn home_org(db: &Db<'_>, person: &str) -> Result<Option<String>> {
    match db.memberships(person).await?.pop() {
        Some(oldest) => Ok(Some(db.get(&oldest.org_id).await?.name)),
        None => Ok(None),
    }
}

pub(super) fn lasting_token(kind: TokenKind, name: &str, person: &str) -> Token {
    Token {
        id: TokenId::generate(),
        kind: Word(kind),
        name: name.to_owned(),
        person: person.to_owned(),
        org_id: None,
        role: None,
        created_at: Utc::now(),
        expires_at: None,
    }
}
