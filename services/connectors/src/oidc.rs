//! A client of OpenID Connect providers: the authorization code flow, with PKCE, state and nonce.
//!
//! Nothing is cached, so a provider can change its keys and endpoints between any two sign-ins.

mod claims;
mod http;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use interlock_rules::installation::addresses::Allowed;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

pub use self::claims::Identity;
use self::claims::{Claims, KeySet};
use self::http::Http;
use crate::address::Barred;

/// Interlock's registration with a provider. It has no `Debug`, since it holds a secret.
pub struct Client {
    pub issuer: String,
    pub id: String,
    pub secret: Option<String>,
    pub scopes: Vec<String>,
    pub groups_claim: String,
    pub redirect_url: String,
    pub allowed: Allowed,
}

/// Random values that tie the provider's answer to one visit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Challenge {
    pub nonce: String,
    pub verifier: String,
}

/// What a provider says about itself.
#[derive(Deserialize)]
pub struct Description {
    pub issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    #[serde(default)]
    pub scopes_supported: Vec<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: Option<String>,
}

/// No message repeats a code, a token or a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OidcError {
    #[error("{0:?} is not a provider's address. Give its issuer, such as https://login.example.com.")]
    BadUrl(String),
    #[error(transparent)]
    Barred(#[from] Barred),
    #[error("The provider's {part} cannot be reached ({cause}). Check that it is up and open to this server.")]
    Unreachable { part: &'static str, cause: String },
    #[error("The provider's {part} answered {answer}. Check the issuer, the client's id and secret, and its log.")]
    Refused { part: &'static str, answer: String },
    #[error("The provider's {0} did not answer as OpenID Connect asks. Check the issuer, and the scope `openid`.")]
    Unreadable(&'static str),
    #[error("The provider calls itself {0:?}. If that is the one you mean, give exactly that as the issuer.")]
    OtherIssuer(String),
    #[error("The provider's ID token is refused: {0}. Try again, and then tell an admin of the organization.")]
    BadToken(&'static str),
    #[error(
        "The provider left your groups out, since you have too many. An admin can have it send only the groups that \
         are assigned to Interlock."
    )]
    GroupsLeftOut,
}

const DISCOVERY: &str = "/.well-known/openid-configuration";

/// Also takes an issuer as people paste it: with a stray slash, or as the address of its description.
pub fn describe(issuer: &str, allowed: &Allowed) -> Result<Description, OidcError> {
    let base = issuer.trim().trim_end_matches(DISCOVERY).trim_end_matches('/');
    let is_plain = |url: Url| url.query().is_none() && url.fragment().is_none();
    if !http::web_url(base).is_ok_and(is_plain) {
        return Err(OidcError::BadUrl(http::shortened(issuer)));
    }
    let description: Description = Http::new("description", &format!("{base}{DISCOVERY}"), allowed)?.get(None)?;
    if description.issuer.trim_end_matches('/') != base {
        return Err(OidcError::OtherIssuer(http::shortened(&description.issuer)));
    }
    Ok(description)
}

impl Client {
    /// Where the browser goes. `max_age` is how many seconds ago the provider may have last asked the person; giving
    /// it also obliges the provider to say when that was.
    pub fn authorization_url(&self, state: &str, challenge: &Challenge, max_age: u32) -> Result<String, OidcError> {
        let mut url = http::web_url(&self.description()?.authorization_endpoint)?;
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", &self.id),
                ("redirect_uri", &self.redirect_url),
                ("scope", &self.scopes.join(" ")),
                ("state", state),
                ("nonce", &challenge.nonce),
                ("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&challenge.verifier))),
                ("code_challenge_method", "S256"),
                ("max_age", &max_age.to_string()),
            ])
            .extend_pairs((max_age == 0).then_some(("prompt", "login")));
        Ok(url.into())
    }

    /// Trades the code that the browser brought back for who the person is.
    pub fn identify(&self, code: &str, challenge: &Challenge) -> Result<Identity, OidcError> {
        let description = self.description()?;
        let tokens = self.redeem(&description, code, challenge)?;
        let keys: KeySet = Http::new("key set", &description.jwks_uri, &self.allowed)?.get(None)?;
        let mut claims = Claims::verify(&tokens.id_token, &keys, self, &challenge.nonce)?;
        if claims.is_thin(&self.groups_claim)
            && let Some((endpoint, token)) = description.userinfo_endpoint.zip(tokens.access_token)
        {
            claims.complete(Http::new("user information", &endpoint, &self.allowed)?.get(Some(&token))?)?;
        }
        claims.identity(&self.groups_claim)
    }

    fn description(&self) -> Result<Description, OidcError> {
        describe(&self.issuer, &self.allowed)
    }

    fn redeem(&self, description: &Description, code: &str, challenge: &Challenge) -> Result<Tokens, OidcError> {
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect_url),
            ("code_verifier", &challenge.verifier),
        ];
        // Where both work, the form is the safer: providers disagree on how the header is escaped.
        let in_form = description.token_endpoint_auth_methods_supported.iter().any(|way| way == "client_secret_post");
        let basic = self.secret.as_deref().filter(|_| !in_form).map(|secret| (self.id.as_str(), secret));
        if basic.is_none() {
            form.push(("client_id", &self.id));
            form.extend(self.secret.as_deref().map(|secret| ("client_secret", secret)));
        }
        Http::new("token endpoint", &description.token_endpoint, &self.allowed)?.post(&form, basic)
    }
}
