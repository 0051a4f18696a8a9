//! Deliveries in the shape that each forge sends.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;

use super::*;

const SECRET: &str = "sample secret";
const MINIMAL: &str = r#"{"ref":"refs/heads/main"}"#;
const FIRST: &str = "1111111111111111111111111111111111111111";
const HEAD: &str = "2222222222222222222222222222222222222222";

fn digest(body: &str, secret: &str) -> String {
    hex::encode(Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(body).finalize().into_bytes())
}

fn deliver(headers: &[(&str, &str)], body: &str) -> Result<Delivery, WebhookError> {
    let header = |name: &str| headers.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned());
    verify(header, body.as_bytes(), SECRET)
}

fn from_github(event: &str, body: &str) -> Result<Delivery, WebhookError> {
    deliver(&[("x-github-event", event), ("x-hub-signature-256", &format!("sha256={}", digest(body, SECRET)))], body)
}

fn as_form(json: &str) -> String {
    url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", json).finish()
}

fn bare_push() -> Push {
    Push { branch: "main".to_owned(), after: None, commits: Vec::new(), pusher_email: None, pusher_login: None }
}

fn full_push() -> Result<Delivery, WebhookError> {
    Ok(Delivery::Push(Push {
        branch: "release/größe+1".to_owned(),
        after: Some(HEAD.to_owned()),
        commits: vec![FIRST.to_owned(), HEAD.to_owned()],
        pusher_email: Some("sample@example.com".to_owned()),
        pusher_login: Some("sample".to_owned()),
    }))
}

fn push_body(mut person: serde_json::Value) -> String {
    person["ref"] = json!("refs/heads/release/größe+1");
    person["after"] = json!(HEAD);
    person["commits"] = json!([{"id": FIRST, "message": "a & b = c"}, {"id": HEAD}]);
    person.to_string()
}

#[test]
fn github_sends_json_or_a_form_and_signs_the_body() {
    let body = push_body(json!({"pusher": {"name": "sample", "email": "sample@example.com"}}));
    assert_eq!(from_github("push", &body), full_push());
    assert_eq!(from_github("push", &as_form(&body)), full_push());
}

#[test]
fn gitea_and_forgejo_sign_the_json_even_inside_a_form() {
    let json =
        push_body(json!({"pusher": {"login": "sample", "full_name": "A Sample", "email": "sample@example.com"}}));
    let signature = digest(&json, SECRET);
    let prefixed = format!("sha256={signature}");
    let gitea = [("x-gitea-event", "push"), ("x-gitea-signature", &signature)];
    let forgejo = [("x-forgejo-event", "push"), ("x-forgejo-signature", &signature)];
    let with_githubs = [gitea, [("x-github-event", "push"), ("x-hub-signature-256", &prefixed)]].concat();
    for headers in [&gitea[..], &forgejo, &with_githubs] {
        assert_eq!(deliver(headers, &json), full_push());
        assert_eq!(deliver(headers, &as_form(&json)), full_push());
    }
}

#[test]
fn gitlab_sends_the_secret_itself() {
    let body =
        push_body(json!({"user_name": "A Sample", "user_username": "sample", "user_email": "sample@example.com"}));
    let send = |event, token| deliver(&[("x-gitlab-event", event), ("x-gitlab-token", token)], &body);
    assert_eq!(send("Push Hook", SECRET), full_push());
    assert_eq!(send("Tag Push Hook", SECRET), Ok(Delivery::Ignored));
    assert_eq!(send("Push Hook", "sample"), Err(WebhookError::BadSignature));
    assert_eq!(send("Push Hook", ""), Err(WebhookError::Unsigned));
}

#[test]
fn a_push_needs_only_its_ref() {
    // Made with `openssl dgst -sha256 -hmac`.
    let signature = "sha256=474908d11f7cdcf439ad0cdc471e8da0e17179de190999182c5fa049c1fa4461";
    assert_eq!(deliver(&[("x-hub-signature-256", signature)], MINIMAL), Ok(Delivery::Push(bare_push())));

    let deleted =
        json!({"ref": "refs/heads/main", "after": "0".repeat(40), "commits": null, "pusher": {"email": null}});
    let odd = json!({"ref": "main", "after": 7, "commits": [3, {"id": "x"}], "pusher": "", "user_email": "[REDACTED]"});
    for body in [deleted.to_string(), odd.to_string(), format!("\u{feff}{MINIMAL}\r\n")] {
        assert_eq!(from_github("push", &body), Ok(Delivery::Push(bare_push())), "{body}");
    }
}

#[test]
fn tags_and_other_events_are_ignored() {
    assert_eq!(from_github("ping", r#"{"hook_id":1}"#), Ok(Delivery::Ignored));
    assert_eq!(from_github("create", MINIMAL), Ok(Delivery::Ignored));
    for reference in ["refs/tags/main", "refs/pull/1/head", "refs/heads/*", "refs/heads/"] {
        assert_eq!(from_github("push", &json!({"ref": reference}).to_string()), Ok(Delivery::Ignored));
    }
}

#[test]
fn a_pull_request_event_gives_only_its_number() {
    let body = r#"{"action":"synchronize","number":7,"pull_request":{"id":900,"number":7}}"#;
    assert_eq!(from_github("pull_request", body), Ok(Delivery::PullRequest(7)));
    assert_eq!(from_github("pull_request", &as_form(body)), Ok(Delivery::PullRequest(7)));
    assert_eq!(from_github("pull_request_review_thread", body), Ok(Delivery::Ignored));
    let gitea = [("x-gitea-event", "pull_request"), ("x-gitea-signature", &digest(body, SECRET))];
    assert_eq!(deliver(&gitea, body), Ok(Delivery::PullRequest(7)));
    let gitlab = [("x-gitlab-event", "Merge Request Hook"), ("x-gitlab-token", SECRET)];
    assert_eq!(deliver(&gitlab, r#"{"object_attributes":{"id":900,"iid":7}}"#), Ok(Delivery::PullRequest(7)));
    for body in ["{}", r#"{"number":-1}"#, r#"{"number":18446744073709551615}"#] {
        assert!(matches!(from_github("pull_request", body), Err(WebhookError::Malformed(_))), "{body}");
    }
}

#[test]
fn nothing_passes_without_the_right_signature() {
    let right = digest(MINIMAL, SECRET);
    for wrong in [&digest(MINIMAL, "other"), &digest("{}", SECRET), &right[..32], "not hex", SECRET] {
        for event in ["push", "ping"] {
            let headers = [("x-github-event", event), ("x-hub-signature-256", &format!("sha256={wrong}"))];
            assert_eq!(deliver(&headers, MINIMAL), Err(WebhookError::BadSignature));
        }
    }
    let gitea_without_a_secret = [("x-gitea-signature", ""), ("x-hub-signature-256", "sha256=")];
    for headers in [&[("x-github-event", "ping")][..], &[("x-hub-signature", "sha1=00")], &gitea_without_a_secret] {
        assert_eq!(deliver(headers, MINIMAL), Err(WebhookError::Unsigned));
    }
}

#[test]
fn an_empty_secret_proves_nothing() {
    let header = |name: &str| (name == "x-gitea-signature").then(|| digest(MINIMAL, ""));
    assert_eq!(verify(header, MINIMAL.as_bytes(), ""), Err(WebhookError::BadSignature));
}

#[test]
fn a_signed_push_that_cannot_be_read_says_why() {
    for (body, cause) in
        [("", "not JSON"), ("payload=%7B", "not JSON"), ("[]", "no `ref`"), (r#"{"ref":1}"#, "no `ref`")]
    {
        let error = from_github("push", body).unwrap_err();
        assert!(matches!(&error, WebhookError::Malformed(detail) if detail.contains(cause)), "{error}");
    }
}
