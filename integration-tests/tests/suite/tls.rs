//! A server that speaks HTTPS itself.

mod visitor;

use std::fs;
use std::path::Path;

use interlock_integration_tests::{
    Authority, Cli, Client, Daemon, Outside, Repo, assert_lacks, assert_says, binary, clean_command, send, wait_until,
};
pub use visitor::Visitor;

fn serve(root: &Path) -> std::process::Command {
    let mut command = clean_command(binary(), root);
    command
        .args("serve --data data --listen 127.0.0.1:0 --allow-local --tls-cert tls.crt --tls-key tls.key".split(' '));
    command.current_dir(root).env("TMPDIR", root);
    command
}

fn text(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

#[test]
fn the_built_in_runner_works_behind_tls_and_a_renewal_needs_no_restart() {
    let (directory, first, second) = (tempfile::tempdir().unwrap(), Authority::create(), Authority::create());
    let root = directory.path();
    // As saved on Windows, and as cut from a YAML file.
    fs::write(root.join("tls.crt"), format!("\u{feff}{}", text(&first.server_certificate).replace('\n', "\r\n")))
        .unwrap();
    fs::write(root.join("tls.key"), format!("  {}", text(&first.server_key).replace('\n', "\n  "))).unwrap();
    let mut server = Daemon::spawn(&mut serve(root), &root.join("server"));
    let url =
        server.wait_for_output(|out| Some(out.split_once("listening on ")?.1.split_once('\n')?.0.to_owned())).unwrap();
    assert!(url.starts_with("https://127.0.0.1:"), "{url}");
    let token = text(&root.join("data/admin-token"));
    assert_says(&Client::new("admin", &token, &url, root).refused("org list"), &["certificate", "SSL_CERT_FILE"]);
    let plain = url.replace("https://", "http://");
    assert_says(&Client::new("admin", &token, &plain, root).refused("org list"), &["try https://"]);

    let admin = Visitor::new(&url, &first, root).with_token(&token);
    assert_says(send(admin.request("GET", "/login")).headers["set-cookie"].to_str().unwrap(), &["__Host-", "Secure"]);
    let (outside, repo) = (Outside::create(&root.join("outside")), Repo::create(&root.join("infra")));
    let look = Outside::provisioner(
        &outside.record(&format!("$(cat {0}/tls.crt {0}/tls.key | grep -c BEGIN)", root.display())),
    );
    repo.write("main.tf", outside.resource_with("orders", "v1", &look)).commit("Add orders");
    assert_eq!(admin.status_after(&admin.approve_first_run(&repo)), "applied");
    // Of the two files, a job sees only the certificate.
    assert_eq!(outside.ledger(), ["create orders v1", "1"]);

    fs::copy(&second.server_certificate, root.join("tls.crt")).unwrap();
    wait_until("a warning", || {
        assert_eq!(send(admin.request("GET", "/healthz")).status, 200);
        server.stderr().contains("is not that of the first certificate")
    });
    fs::copy(&second.server_key, root.join("tls.key")).unwrap();
    let renewed = Visitor::new(&url, &second, root);
    wait_until("the new certificate", || renewed.request("GET", "/healthz").send().is_ok());
}

#[test]
fn files_that_cannot_serve_stop_the_start_and_say_why() {
    let (directory, ours, other) = (tempfile::tempdir().unwrap(), Authority::create(), Authority::create());
    let root = directory.path();
    let (certificate, key) = (text(&ours.server_certificate), text(&ours.server_key));
    let openssl = |words: &str| Cli::new(clean_command("openssl", root)).words(words).stdin(key.clone()).text();
    for (certificate, key, words) in [
        (&certificate, &text(&other.server_key), "is not that of the first certificate"),
        (&(text(&ours.certificate) + &certificate), &key, "before the intermediate ones"),
        (&key, &certificate, "tls.crt holds no certificate"),
        (&certificate[..300].to_owned(), &key, "tls.crt holds no certificate"),
        (&certificate, &String::new(), "tls.key holds no private key"),
        (&certificate, &key.replace('\n', " "), "tls.key holds no private key"),
        (&certificate, &openssl("pkey -aes256 -passout pass:phrase"), "has a passphrase"),
        (&certificate, &openssl("genrsa 1024"), "from 2048 bits"),
    ] {
        fs::write(root.join("tls.crt"), certificate).unwrap();
        fs::write(root.join("tls.key"), key).unwrap();
        let refusal = Cli::new(serve(root)).refused();
        assert_says(&refusal, &[words]);
        assert_lacks("the refusal", refusal, &[text(&ours.server_key).lines().nth(1).unwrap()]);
    }
    assert_says(&Cli::new(serve(root)).words("--public-url http://example.com").refused(), &["only HTTPS"]);
    fs::remove_file(root.join("tls.crt")).unwrap();
    assert_says(&Cli::new(serve(root)).refused(), &["Cannot read tls.crt"]);
    assert!(!root.join("data/admin-token").exists());
}
