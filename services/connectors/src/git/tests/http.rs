//! Smart HTTP and HTTPS, and hosts that misbehave.

use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;

use super::http_server::{Listener, challenge, git_backend, make_certificates, response};
use super::*;
use crate::git::settings;

const TOKEN: &str = "s3cret-t0ken";
const LOGIN: &str = "x-access-token:s3cret-t0ken";

fn with_token(url: &str) -> Remote {
    Remote { credentials: token(TOKEN), ..remote(url) }
}

#[test]
fn a_token_fetches_from_empty_through_force_push_and_deletion() {
    let origin = Origin::new();
    let server = Listener::http(git_backend(&origin, LOGIN));
    let remote = Remote { credentials: token(&format!("\u{feff}{TOKEN}\r\n")), ..remote(&server.url("http", "infra")) };
    let branches = ["main".to_owned()];
    assert_eq!(remote.probe().unwrap().default_branch, None);
    assert_eq!(origin.mirror.fetch(&remote, &branches), Ok(Heads::default()));

    for message in ["First", "Second"] {
        origin.write("main.tf", &format!("{}{message}", "# shared\n".repeat(100)));
        let head = origin.commit(message);
        assert_eq!(origin.fetch_main_from(&remote).as_ref(), Ok(&head));
        assert_eq!(origin.fetch_main_from(&remote).as_ref(), Ok(&head));
        assert!(origin.mirror.archive(&head).is_ok());
    }
    assert_eq!(remote.probe().unwrap().default_branch.as_deref(), Some("main"));

    origin.git(&["commit", "--amend", "-m", "Rewritten"]);
    assert_eq!(origin.mirror.commit(&origin.fetch_main_from(&remote).unwrap()).unwrap().subject, "Rewritten");
    origin.git(&["branch", "-m", "trunk"]);
    let renamed = Heads { default_branch: Some("trunk".to_owned()), ..Heads::default() };
    assert_eq!(origin.mirror.fetch(&remote, &branches), Ok(renamed));
}

#[test]
fn f16_credentials_in_the_url_work_and_are_not_written_to_disk() {
    let origin = Origin::new();
    let head = origin.commit("First");
    let server = Listener::http(git_backend(&origin, "bot:s3cret/t0ken"));
    let url = server.url("http", "infra").replace("://", "://bot:s3cret%2Ft0ken@");
    assert_eq!(origin.fetch_main_from(&remote(&url)), Ok(head));
    let search = Command::new("grep").args(["-r", "s3cret"]).arg(origin.mirror_path()).status().unwrap();
    assert_eq!(search.code(), Some(1));
}

#[test]
fn refusals_name_their_cause() {
    let origin = Origin::new();
    let server = Listener::http(git_backend(&origin, LOGIN));
    let url = server.url("http", "infra");
    let using = |credentials| origin.failure_of(&Remote { credentials, ..remote(&url) });
    assert_error!(using(None), AuthenticationRequired, "--token-stdin");
    assert_error!(using(token("wrong")), AuthenticationRefused, &url);
    assert_error!(using(token("\n")), InvalidCredentials, "empty");
    assert_error!(using(token("a\r\nX-Header: b")), InvalidCredentials, "line break");
    assert_error!(origin.failure_of(&with_token(&server.url("http", "missing"))), NotARepository);

    let answering = |status: &'static str| {
        let server = Listener::http(move |_| response(status, "Content-Type: text/html", b"<html>"));
        origin.failure_of(&with_token(&server.url("http", "infra")))
    };
    assert_error!(answering("200 OK"), NotARepository);
    assert_error!(answering("403 Forbidden"), AuthenticationRefused);
    assert_error!(answering("503 Unavailable"), Unreachable, "503");
}

#[test]
fn a_sha256_repository_is_refused_by_name() {
    let origin = Origin::with_format("sha256");
    origin.commit("First");
    let server = Listener::http(git_backend(&origin, LOGIN));
    assert_error!(origin.failure_of(&with_token(&server.url("http", "infra"))), Sha256Repository);
}

#[test]
fn a_shallow_repository_is_not_copied() {
    let origin = Origin::new();
    origin.commit("First");
    origin.commit("Second");
    origin.git(&["clone", "--depth=1", "--no-local", ".", "../shallow"]);
    let server = Listener::http(git_backend(&origin, LOGIN));
    assert_error!(origin.failure_of(&with_token(&server.url("http", "shallow"))), Fetch);
}

#[test]
fn f16_a_host_that_repeats_the_token_does_not_get_it_shown() {
    let server = Listener::http(|request| {
        let Some(authorization) = request.headers.get("authorization") else { return challenge() };
        let line = format!("ERR \x1b[2J{TOKEN} in\n{authorization}");
        let body = format!("{:04x}{line}", line.len() + 4);
        response("200 OK", "Content-Type: application/x-git-upload-pack-advertisement", body.as_bytes())
    });
    let error = Origin::new().failure_of(&with_token(&server.url("http", "infra")));
    assert!(!error.to_string().contains(char::is_control));
    assert_error!(error, Fetch, "[secret] in Basic [secret]");
}

#[test]
fn redirects_are_followed_only_within_the_host() {
    let origin = Origin::new();
    let head = origin.commit("First");
    let backend = git_backend(&origin, LOGIN);
    let server = Listener::http(move |request| {
        let redirect = |to: String| response("301 Moved", &format!("Location: {to}"), b"");
        let same_server_by_name = request.headers["host"].replace("127.0.0.1", "localhost");
        match request.target[1..].split_once('/').unwrap() {
            ("renamed", rest) => redirect(format!("/infra/{rest}")),
            ("moved", rest) => redirect(format!("http://{same_server_by_name}/infra/{rest}")),
            _ => backend(request),
        }
    });
    assert_eq!(origin.fetch_main_from(&with_token(&server.url("http", "renamed"))), Ok(head));
    assert_error!(origin.failure_of(&with_token(&server.url("http", "moved"))), Redirected);
}

#[test]
fn without_allow_local_a_loopback_host_is_never_dialled() {
    let (dialled, connections) = mpsc::channel();
    let server = Listener::start(move |_| dialled.send(()).unwrap());
    let origin = Origin::new();
    for start in ["https://127.0.0.1", "https://localhost", "ssh://localhost", "http://127.0.0.1", "git://127.0.0.1"] {
        let remote = Remote {
            allowed: crate::address::Allowed::new(false, &[]),
            ..remote(&format!("{start}:{}/infra", server.port))
        };
        assert_error!(origin.failure_of(&remote), LocalRefused, "--allow-local");
    }
    assert!(connections.try_recv().is_err());
}

#[test]
fn a_closed_port_is_unreachable() {
    // The near end of a connection is a port that this test holds and on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    for scheme in ["https", "ssh"] {
        let remote = remote(&format!("{scheme}://{}/infra", connection.local_addr().unwrap()));
        assert_error!(Origin::new().failure_of(&remote), Unreachable, "refused");
    }
}

#[test]
fn a_silent_host_cannot_hang_a_fetch() {
    let Some(address) = child_input() else {
        let never_answers = TcpListener::bind("127.0.0.1:0").unwrap();
        return rerun_in_child(&never_answers.local_addr().unwrap().to_string(), &[]);
    };
    settings::init_with(Duration::from_millis(200)).unwrap();
    for scheme in ["http", "https", "git", "ssh"] {
        assert_error!(Origin::new().failure_of(&remote(&format!("{scheme}://{address}/infra"))), TimedOut);
    }
}

fn https_server(origin: &Origin, name: &str) -> Listener {
    make_certificates(origin.root.path(), name);
    Listener::https(origin.root.path(), git_backend(origin, LOGIN))
}

#[test]
fn https_refuses_an_unknown_authority() {
    let origin = Origin::new();
    let server = https_server(&origin, "IP:127.0.0.1");
    assert_error!(origin.failure_of(&with_token(&server.url("https", "infra"))), Tls, "certificate");
}

// On macOS, libgit2 takes its roots from the keychain, which a test must not change.
#[cfg(not(target_os = "macos"))]
#[test]
fn https_trusts_ssl_cert_file_for_the_certified_name_only() {
    let origin = Origin::new();
    let Some(url) = child_input() else {
        origin.commit("Over TLS");
        let server = https_server(&origin, "DNS:localhost");
        let authority = origin.root.path().join("authority.pem");
        return rerun_in_child(&server.url("https", "infra"), &[("SSL_CERT_FILE", authority.as_os_str())]);
    };
    let head = origin.fetch_main_from(&with_token(&url.replace("127.0.0.1", "localhost"))).unwrap();
    assert_eq!(origin.mirror.commit(&head).unwrap().subject, "Over TLS");
    assert_error!(origin.failure_of(&with_token(&url)), Tls);
}
