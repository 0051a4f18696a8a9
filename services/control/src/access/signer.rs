//! Makes and checks JSON Web Tokens.

use chrono::{DateTime, Utc};
use interlock_store::{Store, random_hex};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Where a token is honoured. It is refused everywhere else.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Audience {
    Api,
    Browser,
    /// A form of the browser session that is its subject.
    Form,
    Runner,
    Job,
    /// Repository code can read it, so it opens only the outputs that are shared with its workspace.
    Engine,
}

pub(crate) struct Signer {
    encoding: EncodingKey,
    decoding: DecodingKey,
    /// The subject of the built-in runner's token, which thus ends with this process.
    pub boot_id: String,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    aud: String,
    sub: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    exp: Option<i64>,
}

impl Signer {
    pub fn new(store: &Store) -> Result<Signer> {
        let key = store.derive_key("tokens");
        Ok(Signer {
            encoding: EncodingKey::from_secret(&key).map_err(Error::internal)?,
            decoding: DecodingKey::from_secret(&key).map_err(Error::internal)?,
            boot_id: random_hex::<16>(),
        })
    }

    pub fn sign(&self, audience: Audience, subject: &str, expires_at: Option<DateTime<Utc>>) -> Result<String> {
        let claims = Claims {
            aud: audience.name().to_owned(),
            sub: subject.to_owned(),
            exp: expires_at.map(|at| at.timestamp()),
        };
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.encoding).map_err(Error::internal)
    }

    /// The subject of a token that is ours, unexpired and for this audience.
    pub fn subject(&self, token: &str, audience: Audience) -> Option<String> {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[audience.name()]);
        validation.set_required_spec_claims(&["aud", "sub"]);
        validation.leeway = 0;
        jsonwebtoken::decode::<Claims>(token.trim(), &self.decoding, &validation).ok().map(|token| token.claims.sub)
    }
}

impl Audience {
    /// The version lets a later release tell these tokens from its own.
    fn name(self) -> &'static str {
        match self {
            Audience::Api => "interlock/v1/api",
            Audience::Browser => "interlock/v1/browser",
            Audience::Form => "interlock/v1/form",
            Audience::Runner => "interlock/v1/runner",
            Audience::Job => "interlock/v1/job",
            Audience::Engine => "interlock/v1/engine",
        }
    }
}
