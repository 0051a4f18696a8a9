//! Email, against a mail server on loopback.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock_integration_tests::*;

use super::delivery::{break_glass, newest_is, with_glass};
use super::receivers::{MailServer, Tls, certificate};

const PASSWORD: &str = "the relay's password";

#[test]
fn p8_mail_goes_only_over_trusted_tls_and_reaches_those_who_are_still_there() {
    let (files, other_files) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ((tls, trusted), password_file) = (certificate(files.path()), files.path().join("password"));
    std::fs::write(&password_file, format!("\u{feff}{PASSWORD}\r\n")).unwrap();
    let mail = MailServer::start(Tls::Offered(tls.clone()));
    let options = ServerOptions::default()
        .without_runner()
        .flag("--smtp-server", &mail.address)
        .flag("--smtp-from", "Interlock <interlock@example.com>")
        .flag("--smtp-user", "interlock")
        .flag("--smtp-password-file", password_file.to_str().unwrap())
        .env("SSL_CERT_FILE", trusted);
    let mut world = with_glass(World::with(options));
    let admin = world.admin.clone();
    admin.json("channel add ops --kind email --to gone@example.com,ops@example.com");

    break_glass(&admin, "Outage\r\n.\r\nRCPT TO:<other@example.com>\r\nBcc: other@example.com");
    let talk = mail.talk(1);
    let (in_clear, encrypted) = talk.split_once("\nTLS\n").unwrap();
    assert_eq!(in_clear, "EHLO example.com\nSTARTTLS");
    let login = STANDARD.encode(format!("\0interlock\0{PASSWORD}"));
    assert_says(encrypted, &[&login, "Subject: [Interlock default] Break-glass was opened in prod", "Outage"]);
    let recipients: Vec<_> = talk.lines().filter(|line| line.starts_with("RCPT") || line.starts_with("Bcc")).collect();
    assert_eq!(recipients, ["RCPT TO:<gone@example.com>", "RCPT TO:<ops@example.com>"]);
    assert_says(newest_is(&admin, "ops", "delivered")["error"].text(), &["gone@example.com (550)"]);

    let strangers = [(Tls::Absent, "STARTTLS"), (Tls::Offered(certificate(other_files.path()).0), "certificate")];
    for (tls, cause) in strangers {
        let stranger = MailServer::start(tls);
        world.server.set_flag("--smtp-server", &stranger.address);
        world.server.restart();
        assert_says(&admin.refused("channel test ops"), &["cannot be reached safely", cause]);
        assert_lacks("an unsafe connection", stranger.talk(1), &["AUTH", "MAIL"]);
    }

    let mail = MailServer::start(Tls::AtOnce(tls));
    world.server.set_flag("--smtp-server", &mail.address);
    world.server.set_flag("--smtp-tls", "tls");
    world.server.restart();
    admin.json("channel update ops --to ops@example.com");
    assert!(admin.json("channel test ops")["error"].is_null());
    assert_says(&mail.talk(1), &[&login, "This is a test"]);
    assert_lacks("the log", world.server.log(), &[PASSWORD, &login]);

    world.server.stop();
    world.server.set_flag("--smtp-tls", "none");
    assert_says(&world.server.try_start().unwrap_err(), &["unencrypted"]);
}
