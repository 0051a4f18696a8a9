//! A GitHub App: its key, the JWTs that it accepts, and the tokens that it is given.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

/// What PKCS #8 puts before the PKCS #1 form, in which GitHub hands a key out.
const PKCS8_HEADER_BYTES: usize = 26;
const ID: u64 = 4711;

#[derive(Clone)]
pub struct App {
    pub id: String,
    /// The text of its `.pem` file.
    pub private_key: String,
}

pub(super) struct Installation {
    pub permissions: Value,
    /// Each with its end.
    pub tokens: Vec<(String, DateTime<Utc>)>,
    public_key: Vec<u8>,
}

impl Installation {
    pub fn create() -> (App, Installation) {
        let key = KeyPair::generate(KeySize::Rsa2048).expect("make an RSA key");
        let der = key.as_der().expect("encode an RSA key");
        let encoded = BASE64_STANDARD.encode(&der.as_ref()[PKCS8_HEADER_BYTES..]);
        let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        let label = "RSA PRIVATE KEY";
        let private_key = format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"));
        let permissions = json!({
            "metadata": "read", "contents": "read",
            "pull_requests": "write", "statuses": "write", "repository_hooks": "write",
        });
        let public_key = key.public_key().as_ref().to_vec();
        let installation = Installation { permissions, tokens: Vec::new(), public_key };
        (App { id: ID.to_string(), private_key }, installation)
    }

    /// Signed with RS256 by this App, issued in the past, and ending within ten minutes.
    pub fn accepts(&self, jwt: &str) -> bool {
        let parts: Vec<_> = jwt.split('.').filter_map(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok()).collect();
        let ([header, claims, signature], Some((signed, _))) = (parts.as_slice(), jwt.rsplit_once('.')) else {
            return false;
        };
        let [header, claims] = [header, claims].map(|part| serde_json::from_slice::<Value>(part).unwrap_or_default());
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public_key);
        let now = Utc::now().timestamp();
        key.verify(signed.as_bytes(), signature).is_ok()
            && header["alg"] == "RS256"
            && claims["iss"] == ID
            && claims["iat"].as_i64().is_some_and(|issued| issued <= now)
            && claims["exp"].as_i64().is_some_and(|end| end > now && end <= now + 600)
    }

    pub fn issue(&mut self) -> Value {
        let (token, end) = (format!("installation-token-{}-end", self.tokens.len()), Utc::now() + TimeDelta::hours(1));
        self.tokens.push((token.clone(), end));
        let expires_at = end.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
        json!({"token": token, "expires_at": expires_at, "permissions": self.permissions})
    }

    pub fn honours(&self, token: &str) -> bool {
        self.tokens.iter().any(|(issued, end)| issued == token && *end > Utc::now())
    }
}
