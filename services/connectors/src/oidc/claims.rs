//! Checks an ID token, and reads the person from it.

use chrono::{DateTime, Utc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::http::shortened;
use super::{Client, OidcError};

const CLOCK_LEEWAY_SECONDS: u64 = 60;
const MAX_SUBJECT_BYTES: usize = 255;

#[derive(Debug, Clone)]
pub struct Identity {
    /// With the issuer, the only thing that says who this is.
    pub subject: String,
    pub login: String,
    pub email: Option<String>,
    pub email_is_verified: bool,
    pub groups: Vec<String>,
    /// When the provider last asked the person to show who they are, if it says.
    pub authenticated_at: Option<DateTime<Utc>>,
}

/// Read key by key, so that one of an unknown kind spoils no other.
#[derive(Deserialize)]
pub(super) struct KeySet {
    keys: Vec<Value>,
}

pub(super) struct Claims(Map<String, Value>);

impl Claims {
    pub fn verify(token: &str, keys: &KeySet, client: &Client, nonce: &str) -> Result<Claims, OidcError> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| OidcError::BadToken("it is not a signed JWT"))?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(OidcError::BadToken("it is not signed with a public key"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&client.issuer]);
        validation.set_audience(&[&client.id]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        (validation.leeway, validation.validate_nbf) = (CLOCK_LEEWAY_SECONDS, true);

        let readable = keys.keys.iter().filter_map(|key| Jwk::deserialize(key).ok());
        let named = readable.filter(|key| header.kid.is_none() || key.common.key_id == header.kid);
        for key in named.filter_map(|key| DecodingKey::from_jwk(&key).ok()) {
            match jsonwebtoken::decode(token, &key, &validation) {
                Ok(token) => return Claims(token.claims).meant_for(client, nonce),
                Err(error) => fault_of_claims(error.kind()).map_or(Ok(()), |fault| Err(OidcError::BadToken(fault)))?,
            }
        }
        Err(OidcError::BadToken("none of the provider's keys signed it"))
    }

    fn meant_for(self, client: &Client, nonce: &str) -> Result<Claims, OidcError> {
        let has_others = self.0.get("aud").and_then(Value::as_array).is_some_and(|audiences| audiences.len() > 1);
        let is_subject = |text: &str| text.len() <= MAX_SUBJECT_BYTES && !text.contains(char::is_control);
        let fault = if self.text("nonce") != Some(nonce) {
            "it belongs to another sign-in"
        } else if self.text("azp").map_or(has_others, |party| party != client.id) {
            "it is for another client"
        } else if !self.text("sub").is_some_and(is_subject) {
            "it names nobody"
        } else {
            return Ok(self);
        };
        Err(OidcError::BadToken(fault))
    }

    /// Some providers keep the profile out of the token, and give it on request.
    pub fn is_thin(&self, groups_claim: &str) -> bool {
        self.text("email").is_none() || self.find(groups_claim).is_none()
    }

    pub fn complete(&mut self, mut more: Map<String, Value>) -> Result<(), OidcError> {
        if more.get("sub") != self.0.get("sub") {
            return Err(OidcError::BadToken("the provider's user information is about someone else"));
        }
        // Whether an address is verified must come from where the address does.
        if self.text("email").is_none() {
            self.0.remove("email");
            self.0.remove("email_verified");
        } else if more.get("email") != self.0.get("email") {
            more.remove("email_verified");
        }
        more.append(&mut self.0);
        self.0 = more;
        Ok(())
    }

    pub fn identity(&self, groups_claim: &str) -> Result<Identity, OidcError> {
        let groups = match self.find(groups_claim) {
            Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            Some(Value::String(group)) => vec![group.clone()],
            _ if self.0.get("_claim_names").is_some_and(|names| names.get(groups_claim).is_some()) => {
                return Err(OidcError::GroupsLeftOut);
            }
            _ => Vec::new(),
        };
        let login = ["preferred_username", "nickname", "email", "sub"].into_iter().find_map(|name| self.text(name));
        let seconds = self.0.get("auth_time").and_then(Value::as_f64);
        Ok(Identity {
            subject: self.text("sub").unwrap_or_default().to_owned(),
            login: shortened(login.unwrap_or_default()),
            email: self.text("email").map(str::to_owned),
            email_is_verified: self.0.get("email_verified").is_some_and(|value| *value == true || value == "true"),
            groups,
            authenticated_at: seconds.and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0)),
        })
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// A claim by its name, which may be a URL, or else by a path such as `realm_access.roles`.
    fn find(&self, name: &str) -> Option<&Value> {
        let nested = || {
            let (first, rest) = name.split_once('.')?;
            rest.split('.').try_fold(self.0.get(first)?, |value, step| value.get(step))
        };
        self.0.get(name).or_else(nested)
    }
}

/// `None` if the key did not fit, so that another may.
fn fault_of_claims(kind: &ErrorKind) -> Option<&'static str> {
    match kind {
        ErrorKind::ExpiredSignature => Some("it has expired, or this server's clock is wrong"),
        ErrorKind::ImmatureSignature => Some("it is not valid yet, or this server's clock is wrong"),
        ErrorKind::InvalidIssuer => Some("it is from another issuer"),
        ErrorKind::InvalidAudience => Some("it is for another client"),
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => Some("it lacks a required claim"),
        _ => None,
    }
}
