//! Checks each forge's proof that it knows the secret, in constant time.

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::WebhookError;

const HMAC_HEADERS: [&str; 3] = ["x-hub-signature-256", "x-gitea-signature", "x-forgejo-signature"];
const TOKEN_HEADER: &str = "x-gitlab-token";

/// Any one proof is enough: each needs the secret, and Gitea and Forgejo repeat theirs under GitHub's header.
///
/// For a form-encoded delivery GitHub signs `body`, while Gitea signs the `json` inside it.
pub(super) fn check(
    header: impl Fn(&str) -> Option<String>,
    body: &[u8],
    json: &[u8],
    secret: &str,
) -> Result<(), WebhookError> {
    let values: Vec<String> = HMAC_HEADERS.into_iter().filter_map(&header).collect();
    // Without a secret, Gitea still sends the headers, with no digest in them.
    let digests: Vec<&str> =
        values.iter().map(|value| value.trim().trim_start_matches("sha256=")).filter(|hex| !hex.is_empty()).collect();
    let token = header(TOKEN_HEADER).filter(|token| !token.is_empty());
    if digests.is_empty() && token.is_none() {
        return Err(WebhookError::Unsigned);
    }
    let is_proven = token.is_some_and(|token| is_secret(token.trim(), secret))
        || digests.iter().any(|digest| signs(digest, body, secret) || (json != body && signs(digest, json, secret)));
    if is_proven && !secret.is_empty() { Ok(()) } else { Err(WebhookError::BadSignature) }
}

fn signs(hex_digest: &str, message: &[u8], secret: &str) -> bool {
    let (Ok(digest), Ok(mac)) = (hex::decode(hex_digest), Hmac::<Sha256>::new_from_slice(secret.as_bytes())) else {
        return false;
    };
    mac.chain_update(message).verify_slice(&digest).is_ok()
}

/// Compares hashes, so that the time does not tell the secret's length either.
fn is_secret(token: &str, secret: &str) -> bool {
    Sha256::digest(token).as_slice().ct_eq(Sha256::digest(secret).as_slice()).into()
}
