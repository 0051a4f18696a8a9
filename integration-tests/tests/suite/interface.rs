//! The names that scripts rely on: the REST API, the commands, and what they print.
//!
//! `snapshots/` records them, and `docs/reference` describes them. After adding one, bring both up to date with
//! `INTERLOCK_TEST_RECORD=$PWD scripts/test interface -- --include-ignored`, in the root of the checkout.

mod breaking;
#[cfg(target_os = "linux")]
mod colour;
mod commands;
mod conventions;
mod facts;
mod openapi;
mod printed;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use serde_json::Value;

use self::facts::Facts;
use self::openapi::Api;

/// Names the checkout that snapshots and references are written to.
const RECORD: &str = "INTERLOCK_TEST_RECORD";
const HOW_TO_RECORD: &str =
    "In the root of the checkout, run `INTERLOCK_TEST_RECORD=$PWD scripts/test interface -- --include-ignored`.";

#[test]
fn the_api_keeps_its_names_and_its_reference_is_current() {
    let api = Api(Scene::start().admin.get("/openapi.json"));
    check_snapshot("api.txt", &api.facts());
    check_reference("api.md", &reference::api(&api));
}

#[test]
fn the_commands_keep_their_names_and_their_references_are_current() {
    let described = described_commands();
    check_snapshot("commands.txt", &commands::facts(&described));
    check_reference("cli.md", &reference::commands(&described));
    check_reference("settings.md", &reference::settings(&described));
}

#[test]
#[ignore = "slow: it runs every command"]
fn the_commands_keep_their_json() {
    check_snapshot("json.txt", &printed::facts(&described_commands(), &Scene::start()));
}

/// A server on SQLite without a runner, and its admin.
struct Scene {
    server: Server,
    admin: Client,
    _directory: tempfile::TempDir,
}

impl Scene {
    fn start() -> Scene {
        let directory = tempfile::tempdir().unwrap();
        let server = Server::start(directory.path(), ServerOptions::default().without_runner().on_one_machine());
        let admin = Client::new("admin", &server.admin_token(), &server.url, directory.path());
        Scene { server, admin, _directory: directory }
    }
}

fn described_commands() -> Vec<Value> {
    Cli::new(clean_command(binary(), Path::new("/"))).arg("describe").json().list().to_vec()
}

/// An addition passes, and is protected once it is recorded. Recording never drops a line.
#[track_caller]
fn check_snapshot(name: &str, now: &Facts) {
    let (file, is_recording) = in_checkout(&format!("integration-tests/tests/suite/interface/snapshots/{name}"));
    let recorded = fs::read_to_string(&file).unwrap_or_default();
    assert!(is_recording || !recorded.is_empty(), "{} is missing. {HOW_TO_RECORD}", file.display());
    let breaks = facts::breaks(&Facts::parse(&recorded), now);
    assert!(breaks.is_empty(), "Scripts rely on {name}; see docs/api.md#compatibility.\n{}", breaks.join("\n"));
    if is_recording {
        write(&file, &now.to_string());
    }
}

#[track_caller]
fn check_reference(name: &str, now: &str) {
    let (file, is_recording) = in_checkout(&format!("docs/reference/{name}"));
    if is_recording {
        return write(&file, now);
    }
    let written = fs::read_to_string(&file).unwrap_or_default();
    let first = now.lines().zip(written.lines()).find(|(now, written)| now != written).map(|(now, _)| now);
    assert!(written == now, "docs/reference/{name} is out of date, first at {first:?}. {HOW_TO_RECORD}");
}

/// Also says whether the file is to be written.
fn in_checkout(path: &str) -> (PathBuf, bool) {
    let given = std::env::var_os(RECORD).map(PathBuf::from);
    let checkout = given.clone().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    assert!(checkout.is_absolute() && checkout.is_dir(), "{RECORD} is not the absolute path of a directory");
    (checkout.join(path), given.is_some())
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}
