//! Paging, pausing, tokens and repeated writes.

use std::process::Command;
use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};

use super::*;

fn numbers(forge: &Forge) -> Vec<u64> {
    forge.open_pull_requests().unwrap().iter().map(|pull| pull.number).collect()
}

fn private_key() -> String {
    String::from_utf8(Command::new("openssl").args(["genrsa", "2048"]).output().unwrap().stdout).unwrap()
}

#[test]
fn no_link_or_redirect_leads_to_another_address() {
    let other = Script::start(|_| ok(json!([pull(9)])));
    let elsewhere = format!("{}/api/v3/repositories/1/pulls?after=a,b", other.url);
    let script = Script::start(move |call| match call {
        "GET /user" => (format!("301 Moved\nLocation: {elsewhere}"), Value::Null),
        "GET /repos/acme/infra/pulls?after=a,b" => ok(json!([pull(2), pull(3)])),
        _ => {
            (format!("200 OK\nLink: <x?page=1>; rel=\"first\", <{elsewhere}>; rel=\"next\""), json!([pull(1), pull(2)]))
        }
    });
    let forge = script.open(Kind::GitHub);
    assert_eq!(numbers(&forge), [1, 2, 3]);
    assert!(forge.me().unwrap_err().to_string().contains("renamed or moved"));
    assert!(other.calls("").is_empty());
}

#[test]
fn a_total_leads_on_and_an_endless_list_is_an_error() {
    let script = Script::start(|call| {
        let page = call.rsplit('=').next().unwrap().parse().unwrap();
        ("200 OK\nX-Total-Count: 3".to_owned(), json!([pull(page)]))
    });
    assert_eq!(numbers(&script.open(Kind::Gitea)), [1, 2, 3]);
    let endless = Script::start(|_| ("200 OK\nX-Next-Page: 2".to_owned(), json!([{}])));
    assert!(endless.open(Kind::GitLab).open_pull_requests().unwrap_err().to_string().contains("after 100 entries"));
}

#[test]
fn a_local_forge_must_be_allowed() {
    let (script, access) = (Script::start(|_| ok(Value::Null)), Access::token("sample").unwrap());
    let opened = Forge::open(&script.project(Kind::Gitea), &access, &Allowed::new(false, &[]));
    assert!(matches!(opened, Err(ForgeError::Barred(_))));
}

#[test]
fn after_a_limit_only_those_credentials_pause() {
    let script = Script::start(|_| ("429 Slow\nRetry-After: 600".to_owned(), Value::Null));
    let access = Access::token("busy").unwrap();
    for _ in 0..3 {
        let wait = script.open_with(Kind::GitHub, &access).me().unwrap_err().retry_after().unwrap();
        assert!((500..=600).contains(&wait.as_secs()));
    }
    assert_eq!(script.calls("").len(), 1);
    script.open(Kind::GitHub).me().unwrap_err();
    assert_eq!(script.calls("").len(), 2);
}

#[test]
fn an_apps_token_is_kept_until_it_is_old_or_refused() {
    let issued = AtomicU64::new(0);
    let script = Script::start(move |call| match call {
        "GET /repos/acme/infra/installation" => ok(json!({"id": 3, "app_slug": "sample"})),
        r#"POST /app/installations/3/access_tokens {"repositories":["infra"]}"# => {
            let count = issued.fetch_add(1, Ordering::Relaxed) + 1;
            let end = Utc::now() + TimeDelta::minutes(if count == 1 { 5 } else { 60 });
            ok(json!({"token": format!("t{count}"), "expires_at": end}))
        }
        _ if issued.load(Ordering::Relaxed) < 3 => refuse(401, "Bad credentials"),
        _ => ok(json!([pull(1)])),
    });
    let access = Access::app("7", &private_key()).unwrap();
    let token = || script.open_with(Kind::GitHub, &access).api.token().unwrap();
    assert_eq!([token(), token(), token()], ["t1", "t2", "t2"]);
    assert_eq!(numbers(&script.open_with(Kind::GitHub, &access)), [1]);
    assert_eq!(token(), "t3");
}

#[test]
fn a_secret_reads_the_same_however_it_was_saved() {
    let key = private_key();
    let saved = format!("\u{feff}\r\n  {}\r\n", key.replace('\n', " \r\n\r\n  "));
    assert_eq!(Access::app(" 7\n", &saved).unwrap(), Access::app("7", &key).unwrap());
    assert!(Access::app("7", &key[..key.len() / 2]).unwrap_err().to_string().contains("whole .pem file"));
    assert_eq!(Access::token("\u{feff}sample\r\n"), Access::token("sample"));
    assert!(Access::token("two\nlines").is_err() && Access::token(" ").is_err());
}

#[test]
fn only_our_own_comment_is_edited_and_a_deleted_one_comes_back() {
    let script = Script::start(|call| match call {
        "GET /user" => ok(user(1, "interlock")),
        _ if call.starts_with("GET") => ok(json!([
            {"id": 10, "user": user(2, "interlock"), "body": "<!-- interlock plan -->\n\nplanted"},
            {"id": 11, "user": user(1, "interlock"), "body": "<!-- interlock other -->\n\n<!-- interlock plan -->"},
            {"id": 12, "user": user(1, "interlock"), "body": "<!-- interlock plan -->\n\nold"},
        ])),
        _ if call.starts_with("PATCH") => refuse(404, "Not Found"),
        _ => ok(json!({})),
    });
    let forge = script.open(Kind::GitHub);
    forge.put_comment(4, "plan", "old\n").unwrap();
    assert!(script.calls("P").is_empty());
    forge.put_comment(4, "plan", "new").unwrap();
    let body = r#"{"body":"<!-- interlock plan -->\n\nnew"}"#;
    let issues = "/repos/acme/infra/issues";
    assert_eq!(
        script.calls("P"),
        [format!("PATCH {issues}/comments/12 {body}"), format!("POST {issues}/4/comments {body}")]
    );
}

#[test]
fn gitlab_may_refuse_only_to_repeat_an_unfinished_state() {
    let script = Script::start(|_| refuse(400, "Cannot transition status via :enqueue from :pending"));
    let forge = script.open(Kind::GitLab);
    assert_eq!(forge.set_status(HEAD, &status("prod", StatusState::Pending)), Ok(()));
    assert!(forge.set_status(HEAD, &status("prod", StatusState::Failure)).is_err());
}

#[test]
fn one_webhook_remains_and_others_are_left_alone() {
    let hook = |id: u64, url: &str| json!({"id": id, "url": "the hook's own", "config": {"url": url}});
    let hooks = json!([hook(1, "https://ci.example"), hook(2, "https://a.example"), hook(3, "https://a.example")]);
    let script = Script::start(move |call| match call {
        _ if call.contains("wrong") => refuse(422, "wrong-secret is too short"),
        _ => ok(hooks.clone()),
    });
    let forge = script.open(Kind::GitHub);
    forge.install_webhook("https://a.example", "right").unwrap();
    assert!(script.calls("P").len() == 1 && script.calls("PATCH /repos/acme/infra/hooks/2 ").len() == 1);
    assert_eq!(script.calls("DELETE"), ["DELETE /repos/acme/infra/hooks/3"]);
    let error = forge.install_webhook("https://a.example", "wrong-secret").unwrap_err().to_string();
    assert!(error.contains("[secret] is too short"), "{error}");
}

#[test]
fn a_hidden_project_is_not_taken_for_a_missing_pull_request() {
    let hidden = Script::start(|_| refuse(404, "Not Found"));
    assert!(hidden.open(Kind::Gitea).pull_request(1).is_err());
    assert!(hidden.open(Kind::Gitea).open_pull_requests().is_err());
    assert!(hidden.open(Kind::Gitea).pull_requests_of(HEAD).is_err());
    let seen = Script::start(|call| if call.contains("pull") { refuse(404, "Not Found") } else { ok(json!({})) });
    assert_eq!(seen.open(Kind::Gitea).pull_request(1), Ok(None));
    assert_eq!(seen.open(Kind::Gitea).open_pull_requests(), Ok(Vec::new()));
    assert_eq!(seen.open(Kind::Gitea).pull_requests_of(HEAD), Ok(Vec::new()));
}

#[test]
fn after_twenty_writes_each_waits_a_second_until_there_is_a_lull() {
    let (memory, start) = (memory::Memory::default(), Instant::now());
    let pause = |at: u64| memory.pause_before_write(start + Duration::from_secs(at)).as_secs();
    assert_eq!([0; 20].map(pause), [0; 20]);
    assert_eq!([0, 0, 2, 60].map(pause), [1, 2, 1, 0]);
}
