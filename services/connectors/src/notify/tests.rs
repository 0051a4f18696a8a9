use interlock_rules::notifications::{NotificationCommit, NotificationEvent, NotificationItem, NotificationType};
use serde_json::Value;

use super::text::inert;
use super::*;

const LOUD: &str =
    "*a* <!channel> <@U1> <at>b</at> @here [c](https://x.example) www.x.example {{DATE(1)}}\r\nBcc: d\n.\n";
const ACTIVE: [&str; 9] = ["<!", "<@", "<at>", "@here", "](", "://x", "www.", "{{D", "\r\nBcc"];

fn message(text: &str, items: usize) -> Notification {
    let item = |number| NotificationItem {
        event: NotificationEvent::SignatureNeeded,
        workspace: Some(format!("w{number}")),
        subject: format!("run-{number}"),
        address: None,
        text: text.to_owned(),
        url: format!("https://interlock.example/runs/{number}"),
        audit_seq: 1,
    };
    let (url, items) = ("https://interlock.example".to_owned(), (0..items).map(item).collect());
    let commit = NotificationCommit { id: "0".repeat(40), subject: text.to_owned(), author: text.to_owned() };
    let message = Notification::new(NotificationType::News, "acme", url, items, DateTime::UNIX_EPOCH);
    Notification { commit: Some(commit), ..message }
}

fn letter(message: &Notification) -> String {
    let mailer = Mailer::new("mail.invalid", Encryption::StartTls, "Interlock <il@example.com>", None).unwrap();
    let to = mail::recipients(&["ops@example.com".to_owned()]).unwrap();
    String::from_utf8(mailer.letter("msg-1", &to, message).unwrap()).unwrap()
}

#[test]
fn text_reads_the_same_and_does_nothing() {
    let line = inert(LOUD);
    assert!(ACTIVE.iter().all(|active| LOUD.contains(active) && !line.contains(active)), "{line}");
    assert_eq!(line.replace('\u{200b}', ""), LOUD.split_whitespace().collect::<Vec<_>>().join(" "));
    let ordinary = r#"module.db["eu-1"].aws_db_instance.a_b_c by ann@example.com: größer"#;
    assert_eq!(inert(ordinary), ordinary);
    assert_eq!(inert("a\u{202e}b\u{2028}c\u{1b}d"), "ab c d");
}

#[test]
fn chat_has_no_element_that_reads_markup() {
    let message = message(LOUD, 2);
    for body in [chat::slack(&message), chat::teams(&message)] {
        assert!(body.contains("*a*") && ACTIVE.iter().all(|active| !body.contains(active)), "{body}");
        assert!(!body.contains(r#""type":"mrkdwn""#) && !body.contains(r#""type":"TextBlock""#), "{body}");
    }
}

#[test]
fn chat_keeps_to_its_limits_and_counts_what_it_leaves_out() {
    let short = message("Destroys 1 object.", 260);
    assert!([chat::slack(&short), chat::teams(&short)].iter().all(|body| body.contains("See 240 more")));

    let long = Notification { title: "t".repeat(400), ..message(&"<😀".repeat(250), 260) };
    for (body, limit) in [(chat::slack(&long), chat::SLACK_BYTES), (chat::teams(&long), chat::TEAMS_BYTES)] {
        let shown = body.matches("/runs/").count();
        assert!(body.len() <= limit && shown > 0 && body.contains(&format!("See {} more", 260 - shown)));
    }
    let slack: Value = serde_json::from_str(&chat::slack(&long)).unwrap();
    assert_eq!(slack["blocks"][0]["text"]["text"].as_str().unwrap().len(), chat::SLACK_HEADER_CHARS);
}

#[test]
fn no_text_adds_a_header_to_a_letter() {
    let letter = letter(&Notification { title: LOUD.to_owned(), ..message(LOUD, 300) });
    let head = letter.split_once("\r\n\r\n").unwrap().0.lines().filter(|line| !line.starts_with(' '));
    let mut names: Vec<_> = head.map(|line| line.split_once(':').unwrap().0).collect();
    names.sort();
    let expected = "Auto-Submitted Content-Transfer-Encoding Content-Type Date From Message-ID Subject To";
    assert_eq!(names.join(" "), expected);
    assert!(letter.is_ascii() && letter.lines().all(|line| line.len() < 998) && letter.contains("<msg-1@example.com>"));
}

#[test]
fn recipients_are_plain_addresses() {
    let target = |given: &[&str]| {
        Destination::of_recipients(&Vec::from_iter(given.iter().map(|text| text.to_string())))?.target()
    };
    assert_eq!(target(&[" a@example.com", "A@Example.com", "b@example.com"]).unwrap(), "a@example.com, b@example.com");
    for given in
        ["ops", "a@example.com\r\nRCPT TO:<b@example.com>", "A <a@example.com>", "\"a b\"@example.com", "é@x.y"]
    {
        assert!(matches!(target(&[given]), Err(NotifyError::Mail(MailError::BadAddress(_)))), "{given}");
    }
    assert_eq!(target(&[]), Err(MailError::Recipients.into()));
}

#[test]
fn a_mail_server_has_its_usual_port_and_gets_no_password_in_clear() {
    let mailer = |server, encryption, login| Mailer::new(server, encryption, "il@example.com", login);
    let shown = |server, encryption| format!("{:?}", mailer(server, encryption, None).unwrap());
    assert_eq!(shown("mail.invalid", Encryption::StartTls), "Mailer(mail.invalid:587)");
    assert_eq!(shown("mail.invalid", Encryption::Tls), "Mailer(mail.invalid:465)");
    assert_eq!(shown("[::1]:2525", Encryption::None), "Mailer(::1:2525)");
    for server in ["", "smtp://mail.invalid", "user:password@mail.invalid", "mail.invalid:port"] {
        assert_eq!(mailer(server, Encryption::Tls, None).err(), Some(MailError::BadServer), "{server}");
    }
    let login = Some(("user".to_owned(), "password".to_owned()));
    assert_eq!(mailer("mail.invalid", Encryption::None, login).err(), Some(MailError::PasswordInClear));
}

#[test]
fn only_an_objection_to_the_message_ends_the_attempts() {
    let is_hopeless = |status| NotifyError::Web(SendError::Refused(status)).is_hopeless();
    assert!([400, 410, 413].into_iter().all(is_hopeless) && ![401, 404, 429, 500].into_iter().any(is_hopeless));
    // What an archived channel did not take goes to the next address.
    let slack = Destination::at_url(ChannelKind::Slack, "https://slack.invalid/hook", Vec::new()).unwrap();
    let archived = slack.explain(SendError::Refused(410));
    assert!(archived == NotifyError::SlackIsShut(410) && !archived.is_hopeless());
}
