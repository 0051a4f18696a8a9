//! Makes the sample of the present version: lives through the story, checks that it left everything, and packs it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;

use super::sample::{self, ARCHIVE, FACTS, Sample};
use super::{answers, story};
use crate::previews::thing;

const EMPTY_TABLES: &str = "tests/suite/upgrades/empty_tables.txt";
const MOST_BYTES: u64 = 1 << 20;
const NOTICE: &str = "# TEST DATA. Every key, token and password here is public, and protects nothing.\n";

#[test]
#[ignore = "slow: it makes a release's sample, which it keeps if INTERLOCK_TEST_SAMPLE names a directory"]
fn make_the_sample_of_this_version() {
    let (parts, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let release = std::env::var_os("INTERLOCK_TEST_SAMPLE").map_or(scratch.path().to_owned(), PathBuf::from);
    let parts = parts.path();

    let (team, facts) = story::live(parts);
    fs::write(parts.join(FACTS), format!("{facts:#}\n")).unwrap();
    let server = &team.world.server;
    server.offline("backup").arg(parts.join("sample.backup")).json();
    assert_holds_everything(server);
    keep_data(&server.data(), &parts.join("data"));
    keep_cluster(&parts.join("cluster"));
    fs::write(parts.join("README.txt"), NOTICE).unwrap();
    for file in files_below(parts) {
        let name = file.file_name().unwrap().to_string_lossy();
        if name.starts_with("master.key") || name == "test-identity.txt" {
            fs::write(&file, NOTICE.to_owned() + &fs::read_to_string(&file).unwrap()).unwrap();
        }
        assert_names_no_program(&file);
    }

    fs::create_dir_all(&release).unwrap();
    let mut tar = tar::Builder::new(zstd::Encoder::new(File::create(release.join(ARCHIVE)).unwrap(), 19).unwrap());
    tar.append_dir_all(".", parts).unwrap();
    let bytes = tar.into_inner().unwrap().finish().unwrap().metadata().unwrap().len();
    assert!(bytes < MOST_BYTES, "the sample has {bytes} bytes");

    drop(team);
    let packed_at = chrono::Utc::now();
    let sample = Sample::unpack(&release);
    let server = sample.start(sample::options());
    answers::record(&sample, &sample.admin(&server), packed_at);
}

/// Without comments and empty lines.
pub fn lines_of(file: &str) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

fn assert_holds_everything(server: &Server) {
    for kind in ["artifact", "state", "review", "configuration", "memory"] {
        assert!(!server.blobs_of_kind(kind).is_empty(), "there is no {kind}");
    }
    assert!(server.blobs_of_kind("state").iter().any(|name| server.blobs().read(name).starts_with(b"delta-")));
    let excused = lines_of(EMPTY_TABLES);
    let mut empty = server.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'");
    empty.retain(|table| !excused.iter().any(|line| line.split(' ').next() == Some(table.as_str())));
    empty.retain(|table| server.query(&format!("SELECT 1 FROM {table} LIMIT 1")).is_empty());
    assert!(empty.is_empty(), "give these tables a row in the story, or a reason in {EMPTY_TABLES}: {empty:?}");
}

/// Of the runner's directory only the spool lasts. The rest is caches.
fn keep_data(data: &Path, to: &Path) {
    for entry in fs::read_dir(data.join("runner")).unwrap() {
        let path = entry.unwrap().path();
        if !path.ends_with("spool") {
            Cli::new(clean_command("chmod", data)).words("-R u+w").arg(&path).text();
            fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
        }
    }
    fs::rename(data, to).unwrap();
}

/// A small installation on PostgreSQL and a bucket. Its one run is queued, and its commit is kept as a pack.
fn keep_cluster(to: &Path) {
    let mut world = World::with(ServerOptions::default().on_cluster().without_runner());
    world.repo.write("main.tf", thing("orders", "v1")).commit("Add the orders");
    world.admin.json("workspace create prod --repo infra");
    world.admin.json("repo sync infra");
    wait_until("a kept commit", || !world.server.query("SELECT pack FROM kept_commits WHERE pack > ''").is_empty());
    world.server.stop();

    let (server, blobs) = (&world.server, world.server.blobs());
    for name in blobs.list() {
        let file = to.join("blobs").join(&name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, blobs.read(&name)).unwrap();
    }
    let dump = Cli::new(clean_command("pg_dump", world.root())).words("--no-owner --no-privileges");
    fs::write(to.join("records.sql"), dump.arg(&server.backing().unwrap().database_url).text()).unwrap();
    fs::copy(server.key_file(), to.join("master.key")).unwrap();
    fs::write(to.join("admin-token"), server.admin_token()).unwrap();
}

/// Where the sample was made is nobody's business. Only temporary directories may show.
fn assert_names_no_program(file: &Path) {
    let places = [binary(), real_engine("tofu"), provider_mirror().into(), std::env::current_dir().unwrap()];
    let places = places.map(|place| place.display().to_string());
    assert_lacks(&file.to_string_lossy(), fs::read(file).unwrap(), &places.each_ref().map(String::as_str));
}
