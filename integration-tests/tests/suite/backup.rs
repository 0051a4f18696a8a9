//! Backups of the whole server, and the check of its blobs.

use std::fs;
use std::path::PathBuf;

use interlock_integration_tests::*;
use serde_json::{Value, json};

/// A command that is given the storage of `server`, and neither an address nor a token.
pub fn on(world: &World, server: &Server, words: &str) -> Cli {
    let cli = world.admin.bare_cli(words).words(server.storage_flags()).envs(server.storage_env());
    cli.arg("--data").arg(server.data())
}

/// Empty storage, on the world's side.
fn elsewhere(world: &World) -> Server {
    let options = ServerOptions::default();
    let options = if world.server.backing().is_some() { options.on_cluster() } else { options.on_one_machine() };
    Server::unstarted(&world.root().join("new"), options)
}

fn is_untouched(server: &Server) -> bool {
    let is_empty =
        |backing: &Backing| backing.blobs().list().is_empty() && backing.query("SELECT id FROM orgs").is_empty();
    !server.data().exists() && server.backing().is_none_or(is_empty)
}

/// Without a bucket's marker.
pub fn blob_names(server: &Server) -> Vec<String> {
    server.blobs().list().into_iter().filter(|name| name.contains('/')).collect()
}

/// The server must have ended. Its next start is on empty storage.
pub fn lose_the_data(server: &mut Server) {
    fs::remove_dir_all(server.data()).unwrap();
    if server.backing().is_some() {
        server.move_to(Backing::migrated());
    }
}

fn restore(world: &World, archive: &str, data: &Server) -> Cli {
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
    lose_the_data(&mut world.server);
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

    let backup = on(&world, &world.server, "backup night.backup").expect_code(0);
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

    let restored = restore(&world, "night.backup", &world.server).json();
    assert_eq!(restored["workspaces"].each("name"), ["ahead", "busy", "quiet"]);
    assert_eq!(restored["workspaces"][0]["stale_run"], awaiting.id());
    assert_eq!(restored["workspaces"][1]["interrupted_run"], applying.id());
    let parts: Vec<_> = fs::read_dir(&data).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(parts.len(), if world.server.backing().is_some() { 0 } else { 2 }, "{parts:?}");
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
    let (admin, gate) = (world.admin.clone(), world.outside.gate("apply"));
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    admin.release(&run);
    gate.wait_for_arrival();
    // The records as they are between the gate and the runner's leave to begin, a moment too short to catch.
    world.server.tamper("UPDATE jobs SET begun = false").unwrap();
    world.server.set_flag("--master-key-file", keep_key(&world).to_str().unwrap());
    on(&world, &world.server, "backup night.backup").json();
    lose_the_machine(&mut world);

    let told = restore(&world, "night.backup", &world.server).expect_code(0);
    assert_says(&told.stdout, &["default/prod", "interrupted", "serve", "force-unlock", "state confirm"]);
    assert_says(&told.stderr, &["revoked"]);
    world.server.start_again();
    admin.show(&run).expect("interrupted");
    assert_eq!(world.engines.count("apply"), 1);
}

#[test]
fn a_restore_refuses_by_name_and_leaves_nothing() {
    let world = World::start();
    let (home, data, target) = (&world.admin.home, &world.server, elsewhere(&world));
    let key = keep_key(&world);
    assert_says(&on(&world, &target, "backup good").refused(), &["holds no data"]);
    assert_says(&on(&world, &world.server, "backup nowhere/good").refused(), &["cannot be written"]);
    assert_eq!(on(&world, &world.server, "backup good").json()["holds_master_key"], false);
    let good = fs::read(home.join("good")).unwrap();
    assert_says(&on(&world, &world.server, "backup good").refused(), &["exists already"]);
    assert_says(
        &restore(&world, "good", &world.server).refused(),
        &[if data.backing().is_some() { "holds an installation already" } else { "has data already" }],
    );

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
        assert!(is_untouched(&target), "{name}");
    }
    assert_says(&on(&world, &target, "restore good").refused(), &["never holds its key", "--master-key-file"]);
    fs::write(home.join("other.key"), "ab".repeat(32)).unwrap();
    for (directory, words) in [(&target, "restore good"), (data, "backup another"), (data, "verify")] {
        assert_says(&on(&world, directory, words).words("--master-key-file other.key").refused(), &["is not the one"]);
    }
    assert!(is_untouched(&target) && !home.join("another").exists());

    fs::create_dir_all(target.data().join("lost+found")).unwrap();
    fs::copy(key, target.data().join("master.key")).unwrap();
    on(&world, &target, "restore good").json();
    assert_eq!(on(&world, &target, "verify").json()["faults"], json!([]));
}

#[test]
fn lost_and_damaged_blobs_are_named_by_verify_backup_and_restore() {
    let world = World::start();
    let run = world.deploy(&world.outside.resource("orders", "v1"), "");
    let (stored, target, blobs) = (world.server.blobs(), elsewhere(&world), blob_names(&world.server));
    keep_key(&world);
    assert_eq!(on(&world, &world.server, "verify").json(), json!({"blobs": blobs.len(), "faults": []}));
    let faults = |cli: Cli| {
        serde_json::from_str::<Value>(&cli.arg("--json").expect_code(1).stdout).unwrap()["faults"].list().to_vec()
    };

    let aside: Vec<Vec<u8>> = blobs.iter().map(|name| stored.read(name)).collect();
    blobs.iter().for_each(|name| stored.remove(name));
    assert_eq!(faults(on(&world, &world.server, "verify")).len(), blobs.len(), "some record names each blob");
    blobs.iter().zip(aside).for_each(|(name, bytes)| stored.write(name, bytes));

    let current = world.admin.events("kind=state.written")[0]["details"]["digest"].text().to_owned();
    let file = |digest: &str| blobs.iter().find(|path| path.ends_with(digest)).unwrap();
    stored.write(file(&current), "damaged");
    stored.remove(file(run.digest()));
    let report = on(&world, &world.server, "verify").expect_code(1).stdout;
    assert_says(&report, &[&current, "altered or damaged", "current state", "default/prod", "is missing", run.id()]);

    let found = faults(on(&world, &world.server, "backup night.backup"));
    assert_eq!(found.len(), 2);
    assert_eq!(faults(restore(&world, "night.backup", &target)), found);
    assert!(is_untouched(&target));
    assert_eq!(restore(&world, "night.backup", &target).arg("--allow-damaged").json()["faults"].list(), found);
}

#[test]
fn no_server_starts_over_blobs_whose_database_file_is_lost() {
    let mut world = World::with(ServerOptions::default().on_one_machine().without_runner());
    let data = world.server.data();
    world.repo.write("main.tf", "").commit("Add the configuration");
    world.admin.json("workspace create prod --repo infra");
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
    let target = elsewhere(&world);
    let deltas = |server: &Server| {
        blob_names(server).iter().filter(|name| server.blobs().read(name).starts_with(b"delta")).count()
    };
    keep_key(&world);
    on(&world, &world.server, "backup night.backup").json();
    restore(&world, "night.backup", &target).json();
    assert_eq!((deltas(&world.server), deltas(&target)), (2, 2));
}

#[test]
fn p5_verify_names_each_version_that_a_lost_keyframe_spoils() {
    let world = World::without_runner();
    world.repo.write("main.tf", "").commit("Add the configuration");
    world.admin.json("workspace create prod --repo infra");
    for mark in ["first", "second"] {
        world.admin.push_state("prod", crate::installation::large_state(mark)).json();
    }
    let blobs = world.server.blobs();
    let states = blobs.list().into_iter().filter(|name| name.contains("/state/"));
    let keyframe = states.max_by_key(|name| blobs.read(name).len()).unwrap();
    blobs.remove(&keyframe);

    let found = on(&world, &world.server, "verify --json").expect_code(1).stdout;
    let found: Value = serde_json::from_str(&found).unwrap();
    let spoilt = found["faults"].list().iter().filter(|fault| fault["problem"].text().contains(&keyframe));
    let needed_by: Vec<_> = spoilt.map(|fault| fault["needed_by"][0].text()).collect();
    for version in &world.admin.json("state versions prod").list()[..2] {
        assert!(needed_by.iter().any(|holder| holder.contains(version["id"].text())), "{found:#}");
    }
}
