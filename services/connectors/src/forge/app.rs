//! A GitHub App proves itself with a signed JWT, and gets for it a token that opens one repository for an hour.

use chrono::{DateTime, TimeDelta, Utc};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use super::http::Api;
use super::memory::lock;
use super::{ForgeError, Result};

/// A token must outlast the fetch or the calls that it is taken for.
const RENEW_BEFORE: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone)]
pub(super) struct Grant {
    pub token: String,
    /// The App's name in addresses.
    pub slug: String,
    /// Such as `{"contents": "read"}`.
    pub permissions: Value,
    expires_at: DateTime<Utc>,
}

pub(super) fn grant(api: &Api, app_id: &str, private_key: &str) -> Result<Grant> {
    let mut grants = lock(&api.memory.grants);
    if let Some(grant) = grants.get(&api.project.path).filter(|grant| grant.expires_at - RENEW_BEFORE > Utc::now()) {
        return Ok(grant.clone());
    }
    let grant = request_grant(api, &sign(app_id, private_key)?)?;
    grants.insert(api.project.path.clone(), grant.clone());
    Ok(grant)
}

/// GitHub refuses a JWT from the future, or one that lasts beyond ten minutes, so both ends allow for a wrong clock.
pub(super) fn sign(app_id: &str, private_key: &str) -> Result<String> {
    let now = Utc::now().timestamp();
    let issuer = app_id.parse::<u64>().map_or_else(|_| json!(app_id), |number| json!(number));
    let claims = json!({"iss": issuer, "iat": now - 60, "exp": now + 8 * 60});
    let key = EncodingKey::from_rsa_pem(private_key.as_bytes());
    key.and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key)).map_err(|_| {
        ForgeError::Invalid(
            "That is not an App's private key. Generate one in the App's settings, and supply the whole .pem file."
                .to_owned(),
        )
    })
}

/// The installation is looked up each time, since installing the App again changes its id.
fn request_grant(api: &Api, jwt: &str) -> Result<Grant> {
    let path = &api.project.path;
    let found = api.exchange(&Method::GET, &format!("/repos/{path}/installation"), None, jwt)?;
    if found.status == 404 {
        return Err(ForgeError::Refused(format!(
            "The App is not installed on {path}. Install it on that repository, from the App's page on GitHub."
        )));
    }
    let installation = api.accept(&found)?;
    let id = installation["id"].as_u64().ok_or_else(|| api.unreadable())?;
    let only = json!({"repositories": [path.rsplit('/').next()]});
    let made = api.exchange(&Method::POST, &format!("/app/installations/{id}/access_tokens"), Some(&only), jwt)?;
    let made = api.accept(&made)?;
    let read = || {
        Some(Grant {
            token: made["token"].as_str()?.to_owned(),
            slug: installation["app_slug"].as_str()?.to_owned(),
            permissions: made["permissions"].clone(),
            expires_at: DateTime::parse_from_rfc3339(made["expires_at"].as_str()?).ok()?.to_utc(),
        })
    };
    read().ok_or_else(|| api.unreadable())
}
