//! SSH: pinned host keys, and private keys as people save them.

use super::sshd::{Sshd, make_key};
use super::*;

fn origin_with_commit() -> (Origin, String) {
    let origin = Origin::new();
    let head = origin.commit("First");
    (origin, head)
}

fn key(private_key: &str, passphrase: Option<&str>) -> Option<Credentials> {
    Some(Credentials::SshKey { private_key: private_key.to_owned(), passphrase: passphrase.map(str::to_owned) })
}

#[test]
fn a_pin_of_each_key_type_is_accepted() {
    let origin = Origin::new();
    for name in ["ed25519", "ecdsa-256", "ecdsa-384", "ecdsa-521", "rsa-2048"] {
        let (sshd, head) = (Sshd::start(&[name]), origin.commit(name));
        assert_eq!(origin.fetch_main_from(&sshd.remote(&origin.path, &sshd.read(&format!("{name}.pub")))), Ok(head));
        let by_fingerprint = sshd.remote(&origin.path, &sshd.fingerprint(name));
        assert_eq!(by_fingerprint.probe().unwrap().default_branch.as_deref(), Some("main"));
    }
}

#[test]
fn a_pin_is_accepted_as_people_paste_it() {
    let (origin, head) = origin_with_commit();
    let sshd = Sshd::start(&["rsa-2048", "ecdsa-256", "ed25519"]);
    let (scan, fingerprint) = (sshd.keyscan(), sshd.fingerprint("ed25519"));
    assert!(scan.contains('#') && scan.contains("ssh-rsa") && scan.contains("ssh-ed25519"), "{scan}");
    let scanned_keys: Vec<&str> = scan.lines().filter(|line| !line.starts_with('#')).collect();
    for pin in [
        format!("\u{feff}{}\r\n\r\n", scan.replace('\n', "\r\n")),
        scanned_keys.join(" "),
        format!("|1|c2FsdA==|aGFzaA== {}", sshd.read("ed25519.pub")),
        format!("256 {fingerprint} git.example.com (ED25519)"),
        format!("ED25519 key fingerprint is {fingerprint}."),
    ] {
        assert_eq!(origin.fetch_main_from(&sshd.remote(&origin.path, &pin)).as_ref(), Ok(&head), "{pin}");
    }
}

#[test]
fn a_host_with_a_certificate_is_pinned_by_its_key() {
    let (origin, head) = origin_with_commit();
    let sshd = Sshd::start(&["ed25519"]);
    let mut sign = Command::new("ssh-keygen");
    run(sign.args(["-h", "-I", "host", "-s"]).arg(sshd.path("user")).arg(sshd.path("ed25519.pub")), b"");
    let certificate = format!("HostCertificate \"{}\"\n", sshd.path("ed25519-cert.pub").display());
    fs::write(sshd.path("sshd_config"), sshd.read("sshd_config") + &certificate).unwrap();
    assert_eq!(origin.fetch_main_from(&sshd.remote(&origin.path, &sshd.fingerprint("ed25519"))), Ok(head));
}

#[test]
fn a_missing_or_different_pin_shows_the_offered_key() {
    let (origin, head) = origin_with_commit();
    let sshd = Sshd::start(&["rsa-2048", "ed25519"]);
    let offered = format!("ssh-ed25519 {}", sshd.fingerprint("ed25519"));
    let pinning = |pin: &str| origin.failure_of(&sshd.remote(&origin.path, pin));

    let unpinned = Remote { host_key: None, ..sshd.remote(&origin.path, "") };
    assert_error!(origin.failure_of(&unpinned), HostKeyMissing, &offered, "Verify", "--host-key");
    assert_error!(pinning("# only a comment\n"), HostKeyMissing);
    assert_error!(pinning(&sshd.read("user.pub")), HostKeyMismatch, &offered, "Verify", "--host-key");
    assert_error!(pinning(&sshd.read("rsa-2048.pub")), HostKeyMismatch, &offered, "another type");
    assert_error!(pinning(&format!("@revoked * {}", sshd.read("ed25519.pub"))), InvalidHostKey, "revoked");
    assert_error!(pinning(&sshd.read("ed25519.pub")[..50]), InvalidHostKey, "line 1");
    assert_error!(pinning(&sshd.read("user")), InvalidHostKey);
    assert_eq!(origin.fetch_main_from(&sshd.remote(&origin.path, &offered)), Ok(head));
}

#[test]
fn private_keys_work_in_each_format_and_with_crlf_and_a_bom() {
    let (origin, head) = origin_with_commit();
    let sshd = Sshd::start(&["ed25519"]);
    for (options, passphrase) in [
        ("-t ed25519", None),
        ("-t ecdsa", None),
        ("-t rsa -b 2048", None),
        ("-t rsa -b 2048 -m PEM", None),
        ("-t ed25519 -a 1", Some("open sesame")),
        ("-t rsa -b 2048 -m PEM", Some("open sesame")),
    ] {
        make_key(&sshd.path("user"), options, passphrase.unwrap_or_default());
        let saved = format!("\u{feff}{}", sshd.read("user").trim().replace('\n', "\r\n"));
        let remote = sshd.remote(&origin.path, &sshd.fingerprint("ed25519"));
        let using = |passphrase| Remote { credentials: key(&saved, passphrase), ..remote.clone() };
        assert_eq!(origin.fetch_main_from(&using(passphrase)).as_ref(), Ok(&head), "{options}");
        if passphrase.is_some() {
            assert_error!(origin.failure_of(&using(None)), InvalidCredentials, "passphrase");
            assert_error!(origin.failure_of(&using(Some("wrong"))), InvalidCredentials, "passphrase");
        }
    }
}

#[test]
fn wrong_credentials_name_their_cause() {
    let (origin, _) = origin_with_commit();
    let sshd = Sshd::start(&["ed25519"]);
    let remote = sshd.remote(&origin.path, &sshd.fingerprint("ed25519"));
    let using = |credentials| origin.failure_of(&Remote { credentials, ..remote.clone() });
    assert_error!(using(key(&sshd.read("ed25519"), None)), AuthenticationRefused);
    assert_error!(using(None), AuthenticationRequired, "--ssh-key-file");
    assert_error!(using(key(&sshd.read("user.pub"), None)), InvalidCredentials, ".pub");
    assert_error!(using(key(&sshd.read("user")[..150], None)), InvalidCredentials, "damaged");
    assert_error!(using(token("t")), InvalidCredentials, "https://");
}

#[test]
fn a_path_reaches_the_hosts_shell_as_text() {
    let (origin, head) = origin_with_commit();
    let sshd = Sshd::start(&["ed25519"]);
    let (path, pin) = (origin.root.path().join("it's $(my) infra"), sshd.fingerprint("ed25519"));
    assert_error!(origin.failure_of(&sshd.remote(&path, &pin)), NotARepository);
    fs::rename(&origin.path, &path).unwrap();
    assert_eq!(origin.fetch_main_from(&sshd.remote(&path, &pin)), Ok(head));
}

#[test]
fn the_servers_own_keys_and_known_hosts_are_not_used() {
    let Some(input) = child_input() else {
        let (origin, sshd) = (Origin::new(), Sshd::start(&["rsa-2048", "ed25519"]));
        let (home, scan) = (sshd.path("home"), sshd.keyscan());
        fs::create_dir_all(home.join(".ssh")).unwrap();
        fs::write(home.join(".ssh/known_hosts"), scan.lines().find(|line| line.contains("ssh-rsa")).unwrap()).unwrap();
        fs::copy(sshd.path("user"), home.join(".ssh/id_ed25519")).unwrap();
        let input = format!("{} {}", sshd.fingerprint("ed25519"), sshd.remote(&origin.path, "").location);
        return rerun_in_child(&input, &[("HOME", home.as_os_str())]);
    };
    let (pin, url) = input.split_once(' ').unwrap();
    assert_error!(remote(url).probe().unwrap_err(), HostKeyMissing, "ssh-ed25519");
    let pinned = Remote { host_key: Some(pin.to_owned()), ..remote(url) };
    assert_error!(pinned.probe().unwrap_err(), AuthenticationRequired);
}
