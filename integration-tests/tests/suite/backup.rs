//! Backups of the whole server, and the check of its blobs.

use std::fs;
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use serde_json::{Value, json};

/// A command that is given the data directory, and neither an address nor a token.
fn on(world: &World, data: &Path, words: &str) -> Cli {
    world.admin.bare_cli(words).arg("--data").arg(data)
}

fn restore(world: &World, archive: &str, data: &Path) -> Cli {
    on(world, data, &format!("restore {archive} --master-key-file safe.key"))
}

/// Copies the master key to where the admin's commands run, and gives that path.
fn keep_key(world: &World) -> PathBuf {
    let copy = world.admin.home.join("safe.key");
    fs::copy(world.server.data().join("master.key"), &copy).unwrap();
    copy
}

/// Ends the server, its runner and their engines, and removes all data.
fn lose_the_machine(world: &mut World) {
    let processes = world.server.processes();
    world.server.kill();
    processes.iter().for_each(|process| process.signal(Signal::KILL));
    wait_until("the machine's processes to end", || world.server.processes().is_empty());
    fs::remove_dir_all(world.server.data()).unwrap();
}

#[test]
fn p5_p7_a_backup_taken_during_work_brings_a_lost_server_back_to_an_empty_plan() {
    let mut world = World::start();
    let (admin, data, gate) = (world.admin.clone(), world.server.data(), world.outside.gate("apply"));
    let commit = |world: &World, directory: &str, config: String| {
        world.repo.write(&format!("{directory}/main.tf"), config).commit("Change a workspace");
    };
    commit(&world, "quiet", world.outside.resource("queue", "v1"));
    commit(&world, "ahead", world.outside.resource("cache", "v1"));
    commit(&world, "busy", world.outside.gated("orders", "v1", &gate));
    admin.apply(&world.workspace("quiet", "--dir quiet"));
    let awaiting = world.workspace("ahead", "--dir ahead").expect("awaiting_approval");
    let applying = world.workspace("busy", "--dir busy");
    admin.release(&applying);
    gate.wait_for_arrival();
    let (key, versions) = (keep_key(&world), admin.json("state versions quiet"));

    let backup = on(&world, &data, "backup night.backup").expect_code(0);
    assert_says(&backup.stderr, &["does not hold the master key"]);
    let secret = fs::read_to_string(&key).unwrap();
    let hidden = [&secret.trim()[secret.len() - 60..], &admin.token, "SQLite", "terraform_data"];
    assert_lacks("the backup", fs::read(admin.home.join("night.backup")).unwrap(), &hidden);

    // The server goes on, and applies what the backup knows only as plans.
    gate.open();
    admin.settle(&applying).expect("applied");
    admin.apply(&awaiting);
    let newer = ["ahead", "busy"].map(|name| (name, admin.state(name)));
    let ledger = world.outside.ledger();
    lose_the_machine(&mut world);

    let restored = restore(&world, "night.backup", &data).json();
    assert_eq!(restored["workspaces"].each("name"), ["ahead", "busy", "quiet"]);
    assert_eq!(restored["workspaces"][0]["stale_run"], awaiting.id());
    assert_eq!(restored["workspaces"][1]["interrupted_run"], applying.id());
    let parts: Vec<_> = fs::read_dir(&data).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(parts.len() == 2 && data.join("blobs").is_dir(), "{parts:?}");
    assert_says(&world.server.try_start().unwrap_err(), &["master key", "cannot be read"]);
    assert!(!data.join("master.key").exists());
    world.server.set_flag("--master-key-file", key.to_str().unwrap());
    world.server.start_again();

    assert_eq!(admin.json("state versions quiet"), versions);
    assert_says(admin.show(&awaiting).expect("stale").error(), &["restored", "may have been applied"]);
    assert_says(&admin.approval(&awaiting).refused(), &["stale"]);
    assert_says(admin.show(&applying).expect("interrupted").error(), &["restored", "never retries"]);
    let waiting = admin.plan("quiet").expect("queued");
    assert_says(admin.workspace("quiet")["held"].text(), &["restored from a backup", "state confirm"]);
    admin.json("state confirm quiet --reason untouched");
    admin.wait_for_status(&waiting, "no_changes");

    admin.json("state force-unlock busy --reason gone");
    for (name, state) in newer {
        assert_says(admin.workspace(name)["held"].text(), &["restored from a backup"]);
        admin.push_state(name, state).json();
        admin.plan(name).expect("no_changes");
    }
    assert_eq!(world.outside.ledger(), ledger);
    assert_eq!(admin.events("kind=server.restored")[0]["details"]["backup"], restored["backup"]);
    assert_eq!(admin.events("kind=state.unconfirmed").list().len(), 3);
    admin.verified_audit();
}

#[test]
fn p7_an_apply_that_had_not_begun_at_the_backup_is_not_taken_for_one_that_changed_nothing() {
    let mut world = World::start();
    let (admin, data, gate) = (world.admin.clone(), world.server.data(), world.outside.gate("apply"));
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    admin.release(&run);
    gate.wait_for_arrival();
    // The records as they are between the gate and the runner's leave to begin, a moment too short to catch.
    world.server.tamper("UPDATE jobs SET begun = false").unwrap();
    world.server.set_flag("--master-key-file", keep_key(&world).to_str().unwrap());
    on(&world, &data, "backup night.backup").json();
    lose_the_machine(&mut world);

    let told = restore(&world, "night.backup", &data).expect_code(0);
    assert_says(&told.stdout, &["default/prod", "interrupted", "serve", "force-unlock", "state confirm"]);
    assert_says(&told.stderr, &["revoked"]);
    world.server.start_again();
    admin.show(&run).expect("interrupted");
    assert_eq!(world.engines.count("apply"), 1);
}

#[test]
fn a_restore_refuses_by_name_and_leaves_nothing() {
    let world = World::start();
    let (home, data, target) = (&world.admin.home, world.server.data(), world.root().join("new"));
    let key = keep_key(&world);
    assert_says(&on(&world, &target, "backup good").refused(), &["holds no data"]);
    assert_says(&on(&world, &data, "backup nowhere/good").refused(), &["cannot be written"]);
    assert_eq!(on(&world, &data, "backup good").json()["holds_master_key"], false);
    let good = fs::read(home.join("good")).unwrap();
    assert_says(&on(&world, &data, "backup good").refused(), &["exists already"]);
    assert_says(&restore(&world, "good", &data).refused(), &["has data already", "interlock.db"]);

    let mut altered = good.clone();
    altered[good.len() / 2] ^= 1;
    for (archive, name) in [
        (&good[..good.len() / 2], "cut off"),
        (&good[..good.len() - 1], "cut off"),
        (&altered, "altered"),
        (&[b"interlock-backup 2", &good[18..]].concat(), "newer version"),
        (br#"{"version": 4}"#, "not an Interlock backup"),
    ] {
        fs::write(home.join("bad"), archive).unwrap();
        assert_says(&restore(&world, "bad", &target).refused(), &[name]);
        assert!(!target.exists(), "{name}");
    }
    assert_says(&on(&world, &target, "restore good").refused(), &["never holds its key", "--master-key-file"]);
    fs::write(home.join("other.key"), "ab".repeat(32)).unwrap();
    for (directory, words) in [(&target, "restore good"), (&data, "backup another"), (&data, "verify")] {
        assert_says(&on(&world, directory, words).words("--master-key-file other.key").refused(), &["is not the one"]);
    }
    assert!(!target.exists() && !home.join("another").exists());

    fs::create_dir_all(target.join("lost+found")).unwrap();
    fs::copy(key, target.join("master.key")).unwrap();
    on(&world, &target, "restore good").json();
    assert_eq!(on(&world, &target, "verify").json()["faults"], json!([]));
}

#[test]
fn lost_and_damaged_blobs_are_named_by_verify_backup_and_restore() {
    let mut world = World::start();
    let run = world.deploy(&world.outside.resource("orders", "v1"), "");
    let (data, target) = (world.server.data(), world.root().join("new"));
    let blobs = files_below(&data.join("blobs"));
    keep_key(&world);
    assert_eq!(on(&world, &data, "verify").json(), json!({"blobs": blobs.len(), "faults": []}));
    let faults = |cli: Cli| {
        serde_json::from_str::<Value>(&cli.arg("--json").expect_code(1).stdout).unwrap()["faults"].list().to_vec()
    };

    fs::rename(data.join("blobs"), data.join("aside")).unwrap();
    assert_eq!(faults(on(&world, &data, "verify")).len(), blobs.len(), "some record names each blob");
    fs::rename(data.join("aside"), data.join("blobs")).unwrap();

    let current = world.admin.events("kind=state.written")[0]["details"]["digest"].text().to_owned();
    let file = |digest: &str| blobs.iter().find(|path| path.ends_with(digest)).unwrap();
    fs::write(file(&current), "damaged").unwrap();
    fs::remove_file(file(run.digest())).unwrap();
    let report = on(&world, &data, "verify").expect_code(1).stdout;
    assert_says(&report, &[&current, "altered or damaged", "current state", "default/prod", "is missing", run.id()]);

    let found = faults(on(&world, &data, "backup night.backup"));
    assert_eq!(found.len(), 2);
    assert_eq!(faults(restore(&world, "night.backup", &target)), found);
    assert!(!target.exists());
    assert_eq!(restore(&world, "night.backup", &target).arg("--allow-damaged").json()["faults"].list(), found);

    world.server.stop();
    for lost in ["interlock.db", "master.key"] {
        fs::remove_file(data.join(lost)).unwrap();
        assert_says(&world.server.try_start().unwrap_err(), &["interlock.db is missing", "interlock restore"]);
        assert!(!data.join(lost).exists());
    }
}

#[test]
fn a_pushed_file_is_refused_by_name_or_read_however_it_was_saved() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let (mut state, versions) = (admin.state("prod"), admin.json("state versions prod"));
    let whole = format!("{state:#}");
    for (file, name) in [
        (&whole[..whole.len() - 2], "cut off"),
        (r#"{"format_version": "1.2", "planned_values": {}}"#, "is a plan"),
        (&whole.replace("\"version\": 4", "\"version\": 5"), "unknown version 5"),
    ] {
        assert_says(&admin.push_state("prod", file).refused(), &[name, "state"]);
    }
    assert_eq!(admin.json("state versions prod"), versions);

    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    // Large enough to be stored as deltas, which the backup must bring along.
    let names: Vec<String> = (0..900_u64).map(|n| format!("é{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    state["outputs"] = json!({"names": {"value": names, "type": ["list", "string"]}});
    for (serial, encode) in (100..).zip(encodings) {
        state["serial"] = json!(serial);
        admin.cli("state push prod - --reason moving").stdin(encode(&format!("\u{feff}{state:#}"))).json();
        assert_eq!(admin.cli("state pull prod").text(), format!("{state:#}"));
    }
    let (data, target) = (world.server.data(), world.root().join("new"));
    let deltas = |data: &Path| {
        files_below(&data.join("blobs")).iter().filter(|file| fs::read(file).unwrap().starts_with(b"delta")).count()
    };
    keep_key(&world);
    on(&world, &data, "backup night.backup").json();
    restore(&world, "night.backup", &target).json();
    assert_eq!((deltas(&data), deltas(&target)), (2, 2));
}
