//! What is read from a forge, and what is fitted to it.

use super::*;

fn read_with(field: &str, value: Value) -> PullRequest {
    let mut pull = pull(1);
    *pull.pointer_mut(field).unwrap() = value;
    reading::pull_request(&pull).unwrap()
}

#[test]
fn in_doubt_a_pull_request_is_from_a_fork() {
    let own = reading::pull_request(&pull(1)).unwrap();
    assert_eq!((own.is_from_fork, own.state, own.merge_commit), (false, PullState::Open, None));
    assert!(read_with("/head/repo", json!({"id": 2})).is_from_fork);
    assert!(read_with("/head/repo", Value::Null).is_from_fork);
    assert!(read_with("/head/ref", json!("refs/pull/1/head")).is_from_fork);
    assert_eq!(read_with("/user", user(-1, "Ghost")).author.id, "0");
    assert_eq!(reading::web_url(&json!("javascript:alert(1)")), "");
}

#[test]
fn gitlab_leaves_a_merge_a_squash_or_the_head() {
    let left = |merge: Option<&str>, squash: Option<&str>| {
        let request = json!({
            "iid": 1, "state": "merged", "sha": HEAD, "target_branch": "main",
            "merge_commit_sha": merge, "squash_commit_sha": squash,
        });
        gitlab::merge_request(&request).unwrap().merge_commit.unwrap()
    };
    assert_eq!([left(Some(MERGE), Some(HEAD)), left(None, Some(MERGE)), left(None, None)], [MERGE, MERGE, HEAD]);
}

#[test]
fn an_approval_stands_until_it_is_taken_back() {
    let review = |id, state: &str| json!({"user": user(id, "someone"), "state": state});
    let reviews = [
        review(1, "APPROVED"),
        review(1, "COMMENTED"),
        review(2, "APPROVED"),
        review(2, "CHANGES_REQUESTED"),
        review(3, "REQUEST_CHANGES"),
        review(3, "APPROVED"),
        review(4, "DISMISSED"),
        json!({"user": user(5, "someone"), "state": "APPROVED", "dismissed": true}),
    ];
    let approvers = reading::approvers(reviews.iter().filter_map(reading::verdict).collect());
    assert_eq!(approvers.iter().map(|account| account.id.as_str()).collect::<Vec<_>>(), ["1", "3"]);
}

#[test]
fn write_access_belongs_to_the_account_and_not_to_its_login() {
    let ana = Account { id: "5".to_owned(), login: "ana".to_owned() };
    let grants = |id, level: &str| reading::grants_write(&json!({"permission": level, "user": user(id, "ana")}), &ana);
    assert_eq!([grants(5, "write"), grants(5, "read"), grants(6, "admin")], [true, false, false]);
}

#[test]
fn a_status_is_fitted_and_long_names_stay_apart() {
    let long = |end: &str| Status {
        description: format!("a\n🔥 {}", "é".repeat(300)),
        url: Some(format!("https://example.com/{}", "x".repeat(300))),
        ..status(&format!("{}{end}", "é".repeat(200)), StatusState::Running)
    };
    let (github, gitlab) = (long("a").fitted(Kind::GitHub), long("b").fitted(Kind::GitLab));
    assert!(github.description.starts_with("a é") && github.description.len() <= 140 && github.url.is_some());
    assert!(gitlab.description.starts_with("a 🔥") && gitlab.description.len() <= 255 && gitlab.url.is_none());
    assert!(github.name != gitlab.name && github.name.len() <= 255);
}

#[test]
fn a_comment_fits_and_gives_no_orders() {
    let text = comment_text(Kind::GitLab, "a --> b", "/merge\r\n\r/approve\na/b");
    assert_eq!(text, "<!-- interlock a -_ b -->\n\n /merge\n /approve\na/b");
    let text = comment_text(Kind::GitHub, &"m".repeat(500), &"é".repeat(40_000));
    assert!(text.len() <= 65_535 && text.ends_with("é…"));
    assert!(comment_text(Kind::GitHub, "m", &"x".repeat(Kind::GitHub.comment_limit())).ends_with('x'));
}
