//! `interlock doctor`, with each thing really broken. Here: an installation's data.

mod machine;
mod services;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use serde_json::Value;

struct Report(Value);

impl Report {
    /// Checks what holds for every report.
    #[track_caller]
    fn of(doctor: Cli) -> Report {
        let output = doctor.arg("--json").output();
        let Ok(report) = serde_json::from_str::<Value>(&output.stdout) else { panic!("no report: {output:?}") };
        let has_failed = report["findings"].each("status").contains(&"failed");
        assert_eq!((output.code, &report["ok"]), (Some(has_failed.into()), &Value::Bool(!has_failed)), "{report:#}");
        Report(report)
    }

    #[track_caller]
    fn says(&self, check: &str, status: &str, phrases: &[&str]) -> &Report {
        let is_meant = |finding: &&Value| finding["check"] == check && finding["status"] == status;
        let messages: Vec<&str> =
            self.0["findings"].list().iter().filter(is_meant).map(|it| it["message"].text()).collect();
        assert!(!messages.is_empty(), "{check} is not {status}: {:#}", self.0);
        assert_says(&messages.join("\n"), phrases);
        self
    }

    #[track_caller]
    fn passes(&self) -> &Report {
        assert_eq!(self.0["ok"], true, "{:#}", self.0);
        self
    }
}

/// Without jobs, which saves starting the engines.
fn doctor_of(server: &Server) -> Cli {
    server.offline("doctor --jobs 0 --listen 127.0.0.1:0 --allow-local")
}

/// Before any start, with the data in `root`.
fn doctor_in(root: &Path, words: impl AsRef<str>) -> Cli {
    let mut command = clean_command(binary(), root);
    command.current_dir(root).env("TMPDIR", root);
    Cli::new(command).words("doctor --data data").words(words)
}

/// SQLite's readers keep their places in the `-shm` file, and make an empty log.
fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = files_below(directory).into_iter().filter(|file| !file.ends_with("interlock.db-shm"));
    files.map(|file| (file.clone(), fs::read(file).unwrap())).filter(|(_, bytes)| !bytes.is_empty()).collect()
}

#[test]
fn a_sound_server_passes_while_it_runs_and_nothing_is_changed() {
    let mut world = World::without_runner();
    let url = world.server.url.clone();
    let beside = format!("doctor --allow-local --listen {} --public-url {url}", url.trim_start_matches("http://"));
    Report::of(world.server.offline(&beside))
        .passes()
        .says("engine", "ok", &["OpenTofu 1.", "Terraform 1."])
        .says("database", "ok", &["this version's schema"])
        .says("keys", "ok", &["master.key opens the data"])
        .says("blobs", "ok", &["this installation's"])
        .says("git", "ok", &["default/infra"])
        .says("listen", "ok", &["a server runs"])
        .says("public_url", "ok", &["is ready"]);

    world.server.stop();
    let before = contents(&world.server.data());
    let text = doctor_of(&world.server).text();
    assert_says(&text, &["warning  public url", "No failures"]);
    assert_lacks("the report", &text, &["\u{1b}"]);
    assert!(before == contents(&world.server.data()), "the data directory has changed");
}

#[test]
fn each_repository_is_tried_with_its_own_credentials() {
    let world = World::without_runner();
    let host = GitHost::serve(&world.repo, "the-secret-token");
    world.admin.json("org create acme");
    world
        .admin
        .in_org("acme")
        .cli(format!("repo add hosted {} --token-stdin", host.url))
        .stdin("the-secret-token")
        .json();
    Report::of(doctor_of(&world.server)).passes().says("git", "ok", &["acme/hosted", "default/infra"]);

    host.set_failing(true);
    let report = Report::of(doctor_of(&world.server));
    report.says("git", "failed", &["acme/hosted", "has expired"]).says("git", "ok", &["default/infra"]);
    assert_lacks("the report", report.0.to_string(), &["the-secret-token"]);

    let barred = Report::of(world.server.offline("doctor --jobs 0 --listen 127.0.0.1:0"));
    barred.says("git", "failed", &["default/infra", "--allow-local"]);
}

#[test]
fn a_wrong_key_lost_blobs_and_a_damaged_database_are_told_apart() {
    let directory = tempfile::tempdir().unwrap();
    let mut server = Server::start(directory.path(), ServerOptions::default().without_runner().on_one_machine());
    server.stop();
    let broken = |file: &str, content: &[u8]| {
        let file = server.data().join(file);
        let whole = fs::read(&file).unwrap();
        fs::write(&file, content).unwrap();
        let report = Report::of(doctor_of(&server));
        fs::write(&file, whole).unwrap();
        report
    };
    broken("master.key", "7".repeat(64).as_bytes())
        .says("keys", "failed", &["not the one", "Put the right one back"])
        .says("database", "ok", &["SQLite"])
        .says("git", "skipped", &["key first"]);
    broken("master.key", b"").says("keys", "failed", &["cannot be read"]);
    let foreign = br#"{"format_version": 1, "installation": "other"}"#;
    broken("blobs/installation.json", foreign).says("blobs", "failed", &["another installation"]);

    let mut pages = fs::read(server.data().join("interlock.db")).unwrap();
    let half = pages.len() / 2;
    pages[half..].fill(0xff);
    broken("interlock.db", &pages).says("database", "failed", &["interlock restore"]);
    Report::of(doctor_of(&server)).passes();
}

#[test]
fn another_schema_and_a_clock_that_was_set_back_are_found() {
    let directory = tempfile::tempdir().unwrap();
    let mut server = Server::start(directory.path(), ServerOptions::default().without_runner());
    server.stop();
    server.unguard("audit_events", "update");
    server.tamper(r#"UPDATE audit_events SET body = replace(body, '"at":"20', '"at":"29')"#).unwrap();
    Report::of(doctor_of(&server)).says("clock", "failed", &["yet to come", "timedatectl"]);

    let newest = "(SELECT max(version) FROM seaql_migrations)";
    server.tamper(&format!("UPDATE seaql_migrations SET version = 'm9999_later' WHERE version = {newest}")).unwrap();
    Report::of(doctor_of(&server)).says("database", "failed", &["newer version"]);

    server.tamper("DELETE FROM seaql_migrations WHERE version = 'm9999_later'").unwrap();
    let before = server.query("SELECT version FROM seaql_migrations");
    Report::of(doctor_of(&server)).passes().says("database", "warning", &["earlier schema", "back it up"]);
    assert_eq!(server.query("SELECT version FROM seaql_migrations"), before);
}
