//! Tokens that the operator makes up, and gives to servers and runners alike. With one, a shared pool has its runners
//! before anybody has signed in.
//!
//! The id of its record is its digest. So it is listed, bound and revoked like any other, and is stored nowhere.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use interlock_rules::names;
use interlock_store::OrgId;
use interlock_store::pools::{Pool, PoolId, RunnerTokenId};
use serde_json::json;

use super::pool_named;
use crate::work::Event;
use crate::{Control, Error, Result};

const FEWEST_CHARS: usize = 32;

pub struct GivenToken {
    digest: String,
}

/// Those that this server was given, which rate limits know without a query.
#[derive(Default)]
pub(super) struct Admitted(Mutex<HashSet<RunnerTokenId>>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a token is one word of at least {FEWEST_CHARS} random characters, without a dot")]
pub struct NotAGivenToken;

impl FromStr for GivenToken {
    type Err = NotAGivenToken;

    /// Tokens that Interlock signs have dots, so none of them can be given a second meaning.
    fn from_str(text: &str) -> Result<GivenToken, NotAGivenToken> {
        let word = text.trim();
        if word.len() < FEWEST_CHARS || !word.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'.') {
            return Err(NotAGivenToken);
        }
        Ok(GivenToken { digest: interlock_protocol::digest(format!("interlock/v1/given-token/{word}").as_bytes()) })
    }
}

impl GivenToken {
    pub(crate) fn id(&self) -> RunnerTokenId {
        RunnerTokenId::given(&format!("rtk-{}", &self.digest[..32]))
    }

    fn name(&self) -> String {
        format!("given-{}", &self.digest[..8])
    }
}

impl Admitted {
    pub fn id_of(&self, token: &str) -> Option<String> {
        let id = token.parse::<GivenToken>().ok()?.id();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&id).then(|| id.to_string())
    }
}

impl Control {
    /// Makes the shared pool and the token's record, unless they exist. A token that was revoked stays so.
    pub async fn admit_runners(&self, pool_name: &str, token: &GivenToken) -> Result<()> {
        names::check_name(pool_name)?;
        let mut work = self.system_work(&OrgId::installation(), "setup").await?;
        let pool = match pool_named(&work, None, pool_name).await? {
            Some(pool) => pool,
            None => {
                let pool = Pool { id: PoolId::generate(), org_id: None, name: pool_name.into(), created_at: work.now };
                work.insert(&pool).await?;
                work.record(Event::new("pool.created", json!({"pool": pool.name}))).await?;
                pool
            }
        };
        match work.find(&token.id()).await? {
            Some(known) if known.pool_id != pool.id => {
                return Err(Error::Conflict(format!(
                    "The token for the pool {pool_name} already belongs to the pool {}. Give each pool its own.",
                    work.get(&known.pool_id).await?.name
                )));
            }
            Some(known) if known.revoked_at.is_some() => {
                tracing::warn!(pool = pool_name, token = known.name, "the pool's token is revoked; give it a new one");
            }
            Some(_) => {}
            None => _ = work.add_runner_token(&pool, token.id(), token.name()).await?,
        }
        self.pools.admitted.0.lock().unwrap_or_else(PoisonError::into_inner).insert(token.id());
        work.commit().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_given_token_is_one_long_word_that_interlock_did_not_sign() {
        let id = |text: &str| text.parse::<GivenToken>().map(|token| token.id());
        let word = "0123456789abcdef0123456789abcdef";
        // Records in the database have this id, so it never changes.
        assert_eq!(id(&format!(" {word}\r\n")).unwrap().as_str(), "rtk-5b699b2faf60c8963bedc627e142b1a4");
        for wrong in [&word[1..], &format!("{word} {word}"), &format!("{word}.{word}"), &format!("{word}é"), ""] {
            assert_eq!(id(wrong), Err(NotAGivenToken), "{wrong}");
        }
    }
}
