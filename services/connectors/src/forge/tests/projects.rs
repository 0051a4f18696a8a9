//! From a clone URL to a project.

use super::*;

fn derived(clone_url: &str, kind: &str, api_url: &str) -> String {
    let overrides = Overrides { kind: kind.parse().ok(), api_url: Some(api_url), path: None };
    match Project::derive(clone_url, overrides) {
        Ok(project) => format!("{} {} {} {}", project.kind.as_str(), project.api_url, project.path, project.site()),
        Err(error) => error.to_string(),
    }
}

#[test]
fn well_known_hosts_need_no_settings() {
    for url in [
        "https://github.com/acme/infra",
        "\u{feff} https://me:secret@GitHub.com/acme/infra.git/\r\n",
        "git@github.com:acme/infra.git",
        "ssh://git@ssh.github.com:443/acme/infra.git",
    ] {
        assert_eq!(derived(url, "", ""), "github https://api.github.com acme/infra github.com", "{url}");
    }
    for (url, expected) in [
        ("https://acme.ghe.com/a/b", "github https://api.acme.ghe.com a/b acme.ghe.com"),
        ("https://github.acme.io/a/b", "github https://github.acme.io/api/v3 a/b github.acme.io"),
        ("git@gitlab.com:a/b/c.git", "gitlab https://gitlab.com/api/v4 a/b/c gitlab.com"),
        ("ssh://git@gitlab.acme.io:2222/a/b.git", "gitlab https://gitlab.acme.io/api/v4 a/b gitlab.acme.io"),
        ("https://codeberg.org/a/b.git", "gitea https://codeberg.org/api/v1 a/b codeberg.org"),
    ] {
        assert_eq!(derived(url, "", ""), expected);
    }
}

#[test]
fn a_forge_may_live_below_a_path() {
    let gitea = "gitea https://acme.io:8443/git/api/v1 a/b acme.io:8443/git";
    assert_eq!(derived("https://acme.io:8443/git/a/b.git", "Forgejo", ""), gitea);
    assert_eq!(derived("git@acme.io:a/b.git", "", "https://acme.io:8443/git/api/v1/"), gitea);
    for url in ["https://acme.io/lab/a/b/c.git", "git@acme.io:a/b/c.git"] {
        assert_eq!(
            derived(url, "gitlab", "https://acme.io/lab"),
            "gitlab https://acme.io/lab/api/v4 a/b/c acme.io/lab"
        );
    }
}

#[test]
fn what_cannot_be_told_is_asked_for() {
    for (url, kind, api_url, asked) in [
        ("https://git.acme.io/a/b", "", "", "Name its kind"),
        ("/srv/a/b", "gitea", "", "API URL"),
        ("https://github.com/acme", "", "", "owner/name"),
        ("https://github.com/acme/in%2Ffra", "", "", "owner/name"),
        ("https://github.com/a/b", "", "https://secret@github.com", "no secret"),
        ("https://github.com/a/b", "", "github.com", "plain web address"),
    ] {
        assert!(derived(url, kind, api_url).contains(asked), "{url}: {}", derived(url, kind, api_url));
    }
    for path in ["a/..", "a/b?c", "a/b/c"] {
        assert!(
            Project::derive("https://github.com/a/b", Overrides { path: Some(path), ..Overrides::default() }).is_err()
        );
    }
}

#[test]
fn the_token_is_for_the_forges_own_host() {
    let project = Project::derive("git@github.com:acme/infra.git", Overrides::default()).unwrap();
    assert!(project.serves("https://github.com/acme/infra.git"));
    for other in ["http://github.com/a/b", "https://github.com.example/a/b", "ssh://git@github.com/a/b", "/srv/a"] {
        assert!(!project.serves(other), "{other}");
    }
}
