//! Parsing locations, branch names and credentials, and who may be contacted. Nothing here uses the network.

use super::*;
use crate::git::{failure, is_branch_name, reach};

#[test]
fn a_location_is_shown_in_a_form_that_parses_back() {
    for (written, shown, is_ssh) in [
        ("https://git.example.com/team/infra.git", "https://git.example.com/team/infra.git", false),
        ("\u{feff} HTTPS://Git.Example.com:443/infra\r\n", "https://git.example.com/infra", false),
        ("http://0x7f.1:8080/infra", "http://127.0.0.1:8080/infra", false),
        ("git://git.example.com/infra", "git://git.example.com/infra", false),
        ("ssh://deploy@git.example.com:2222/my infra", "ssh://deploy@git.example.com:2222/my%20infra", true),
        ("git+ssh://2130706433/infra", "ssh://git@127.0.0.1/infra", true),
        ("git@git.example.com:team/infra.git", "git@git.example.com:team/infra.git", true),
        ("git.example.com:/srv/infra", "git@git.example.com:/srv/infra", true),
        ("git@[::1]:infra", "git@[::1]:infra", true),
        ("file:///srv/my%20infra", "/srv/my infra", false),
        ("/srv/a:b@c%20", "/srv/a:b@c%20", false),
    ] {
        let (location, credentials) = Location::parse(written).unwrap();
        assert_eq!((location.to_string().as_str(), location.is_ssh(), credentials), (shown, is_ssh, None));
        assert_eq!(Location::parse(shown).unwrap().0, location);
    }
}

#[test]
fn f16_credentials_are_split_from_the_location() {
    for (userinfo, username, token) in
        [("bot:s3cret", Some("bot"), "s3cret"), ("s3cret", None, "s3cret"), (":s3cret%2F%40", None, "s3cret/@")]
    {
        let remote = remote(&format!("https://{userinfo}@git.example.com/infra"));
        assert_eq!(remote.location.to_string(), "https://git.example.com/infra");
        assert!(!format!("{remote:?}").contains("s3cret"));
        let expected = Credentials::Token { username: username.map(str::to_owned), token: token.to_owned() };
        assert_eq!(remote.credentials, Some(expected));
    }
}

#[test]
fn f16_a_bad_location_is_refused_without_being_repeated() {
    for url in [
        "",
        "s3cret",
        "../s3cret",
        "ftp://git.example.com/s3cret",
        "ext::sh -c s3cret",
        "file://git.example.com/s3cret",
        "file:///srv/%0as3cret",
        "https://bot:s3/cret@git.example.com/infra",
        "https://bot:123/s3cret@git.example.com/infra",
        "https://bot:#s3cret@git.example.com/infra",
        "https://git.example.com/infra?token=s3cret",
        "https://git.example.com/in\nfra",
        "ssh://git:s3cret@git.example.com/infra",
        "ssh://git.example.com",
        "ssh://-oProxyCommand=s3cret/infra",
        "bot:s3cret@git.example.com:infra",
        "git@git.example.com:--upload-pack=s3cret",
        "git@git.example.com:",
    ] {
        let error = Location::parse(url).expect_err(url);
        assert!(!format!("{error} {error:?}").contains("s3"), "{error}");
        assert_error!(error, InvalidLocation);
    }
}

#[test]
fn stored_credentials_keep_their_format() {
    let key = Credentials::SshKey { private_key: "k".to_owned(), passphrase: Some("p".to_owned()) };
    assert_eq!(format!("{key:?}"), "SshKey { .. }");
    for (credentials, stored) in [
        (token("t").unwrap(), r#"{"kind":"token.v1","username":null,"token":"t"}"#),
        (key, r#"{"kind":"ssh_key.v1","private_key":"k","passphrase":"p"}"#),
    ] {
        assert_eq!(serde_json::to_string(&credentials).unwrap(), stored);
        assert_eq!(serde_json::from_str::<Credentials>(stored).unwrap(), credentials);
    }
}

#[test]
fn a_branch_name_is_one_plain_name() {
    for name in ["main", "release/1.2", "größe", "a+b", "a@b", "fix#1"] {
        assert!(is_branch_name(name), "{name}");
    }
    let syntax = ["*", "a?", "a[b]", "a:b", "+a", "^a", "-a", "a~1", "a..b", "a@{1}", "HEAD", "@", "a\\b"];
    for name in syntax.into_iter().chain(["", "a b", "a\n", "a\0", "/a", "a/", "a//b", ".a", "a.", "a.lock/b"]) {
        assert!(!is_branch_name(name), "{name:?}");
    }
}

fn permit(url: &str, allow_local: bool, addresses: &[&str]) -> Result<(), GitError> {
    reach::permit(&Remote { allowed: crate::address::Allowed::new(allow_local, &[]), ..remote(url) }, |_| {
        addresses.iter().map(|at| at.parse().unwrap()).collect()
    })
}

#[test]
fn local_places_and_plain_protocols_need_allow_local() {
    for (url, addresses) in [
        ("/srv/infra", &[][..]),
        ("https://git.example.com/infra", &["10.0.0.1"]),
        ("git@git.example.com:infra", &["11.0.0.1", "::1"]),
        ("http://git.example.com/infra", &["11.0.0.1"]),
        ("git://git.example.com/infra", &["11.0.0.1"]),
    ] {
        assert_error!(permit(url, false, addresses).unwrap_err(), LocalRefused, "--allow-local");
        assert_eq!(permit(url, true, addresses), Ok(()));
    }
    assert_eq!(permit("https://t@git.example.com/infra", false, &["11.0.0.1"]), Ok(()));
    assert_eq!(permit("git@git.example.com:infra", false, &["11.0.0.1"]), Ok(()));
}

#[test]
fn a_token_goes_in_clear_only_to_a_local_host() {
    let url = "http://s3cret@git.example.com/infra";
    assert_eq!(permit(url, true, &["10.0.0.1"]), Ok(()));
    assert_error!(permit(url, true, &["10.0.0.1", "11.0.0.1"]).unwrap_err(), TokenInClear, "https://");
}

#[test]
fn a_name_without_addresses_is_not_found() {
    assert_error!(permit("https://git.example.com/infra", false, &[]).unwrap_err(), NameNotFound, "git.example.com");
}

#[test]
fn only_this_machines_disk_counts_as_full() {
    let explain = |class| {
        let error = git2::Error::new(git2::ErrorCode::GenericError, class, "cannot write: No space left on device");
        failure::explain(&error, &remote("/srv/infra"))
    };
    assert!(explain(git2::ErrorClass::Os).is_disk_full());
    assert!(!explain(git2::ErrorClass::Net).is_disk_full());
    assert!(GitError::from(std::io::Error::from(std::io::ErrorKind::StorageFull)).is_disk_full());
}
