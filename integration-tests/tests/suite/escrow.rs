//! Escrow, with the real `age` and `age-keygen`.

mod bucket;
mod drill;

use std::fs;
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use serde_json::{Value, json};

const PROD: &str = "interlock-escrow-v1/default/prod";

/// An identity file that `age-keygen` made.
pub struct Key {
    pub file: PathBuf,
    pub recipient: String,
}

impl Key {
    pub fn new(world: &World, name: &str) -> Key {
        let (file, keygen) = (world.root().join(name), || Cli::new(clean_command("age-keygen", world.root())));
        keygen().arg("-o").arg(&file).text();
        Key { recipient: keygen().arg("-y").arg(&file).text().trim().to_owned(), file }
    }

    pub fn secret(&self) -> String {
        fs::read_to_string(&self.file).unwrap().lines().last().unwrap().to_owned()
    }

    /// `age -d`, of what it is given.
    fn open(&self, encrypted: Vec<u8>) -> Cli {
        Cli::new(clean_command("age", self.file.parent().unwrap())).words("-d -i").arg(&self.file).stdin(encrypted)
    }

    fn open_newest(&self, folder: &Path, ending: &str) -> Cli {
        self.open(fs::read(files(folder, ending).last().unwrap()).unwrap())
    }
}

pub fn directory(world: &World) -> PathBuf {
    let place = world.root().join("second place");
    fs::create_dir_all(&place).unwrap();
    place
}

pub fn set(admin: &Client, place: &Path, key: &Key) -> Cli {
    admin.cli(format!("escrow set --recipient {}", key.recipient)).arg(place).reason("A second copy")
}

pub fn wait_for_status(person: &Client, status: &str) -> Value {
    wait_for(&format!("escrow to be {status}"), || Some(person.get("escrow")).filter(|shown| shown["status"] == status))
}

/// In the order of `ls`.
fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut files = files_below(folder);
    files.retain(|file| file.parent() == Some(folder) && file.to_string_lossy().ends_with(ending));
    files.sort();
    files
}

fn as_windows_saves_it(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn p5_two_people_set_up_escrow_and_every_version_gets_there_through_an_outage() {
    let mut world = World::start();
    let (admin, place) = (world.admin.clone(), directory(&world));
    world.deploy(&world.outside.resource("orders", "v1"), "");
    admin.apply(&world.merge(&world.outside.resource("orders", "v2")));
    let (ann, key, spare) = (world.person("ann", "approver"), Key::new(&world, "key"), Key::new(&world, "spare"));
    let approve = |changed: &Value| ann.cli(format!("request approve {}", changed["request"].text()));
    assert_eq!(admin.json("readiness")[0]["gaps"], json!(["no_escrow", "never_rehearsed"]));

    let listed = format!("# Kept in the safe\n{}\n\n{} # On call\n", spare.recipient, key.recipient);
    fs::write(admin.home.join("recipients.txt"), as_windows_saves_it(&listed)).unwrap();
    let asked = admin.cli("escrow set --recipients-file recipients.txt").arg(&place).reason("A second copy").json();
    let rival = set(&admin, &place, &spare).json();
    let told = ann.cli(format!("request show {}", asked["request"].text())).text();
    assert_says(&told, &["can read every state", &key.recipient, &spare.recipient, "same filesystem"]);
    admin.refused(format!("request approve {}", asked["request"].text()));
    assert_eq!((admin.json("escrow show")["status"].text(), files(&place.join(PROD), ".age").len()), ("off", 0));
    approve(&asked).json();
    assert_says(&approve(&rival).refused(), &["void", "escrow changed"]);

    let assert_all_escrowed = |key: &Key| {
        wait_for_status(&admin, "up_to_date");
        let versions = admin.json("state versions prod");
        let written = versions.list().iter().rev().filter(|version| version["source"] != "initial");
        let pulled =
            written.map(|version| admin.cli(format!("state pull prod --version {}", version["id"].text())).text());
        let opened =
            files(&place.join(PROD), ".tfstate.age").into_iter().map(|file| key.open(fs::read(file).unwrap()).output());
        let opened: Vec<String> = opened.filter(|age| age.code == Some(0)).map(|age| age.stdout).collect();
        assert!(opened.len() >= 2);
        assert_eq!(opened, pulled.collect::<Vec<_>>());
    };
    assert_all_escrowed(&spare);
    assert_says(&admin.cli("escrow show").text(), &["up to date", "same filesystem"]);
    for file in files_below(&place.join(PROD)) {
        assert_lacks("escrow", fs::read(file).unwrap(), &["orders", "infra"]);
    }

    let unmounted = place.with_extension("unmounted");
    fs::rename(&place, &unmounted).unwrap();
    ann.apply(&world.merge(&world.outside.resource("orders", "v3")));
    let failing = wait_for_status(&admin, "failing");
    assert!(
        failing["behind"].as_u64() > Some(0) && failing["behind_since"].is_string() && !place.exists(),
        "{failing}"
    );
    assert_says(&admin.cli("escrow show").text(), &["failing", "behind by", "prod", "is mounted"]);
    assert_eq!(admin.json("readiness")[0]["gaps"], json!(["not_copied", "never_rehearsed"]));
    world.server.stop();
    fs::rename(&unmounted, &place).unwrap();
    world.server.start_again();
    admin.json("escrow retry");
    assert_all_escrowed(&key);

    assert_eq!(admin.json("escrow check"), json!({"intact": 1, "lost": []}));
    fs::remove_dir_all(place.join("interlock-escrow-v1")).unwrap();
    assert_says(&admin.cli("escrow check").expect_code(1).stdout, &["missing or altered", "prod"]);
    assert_all_escrowed(&key);
    assert_eq!(admin.events("kind=escrow.copy_lost").list().len(), 1);

    let successor = Key::new(&world, "successor");
    approve(&set(&admin, &place, &successor).json()).json();
    assert_all_escrowed(&successor);
    successor.open_newest(&place.join(PROD), ".tfstate.age").text();

    let (before, removal) = (files_below(&place).len(), admin.cli("escrow remove").reason("Closing it").json());
    assert_eq!(admin.json("escrow show")["status"], "up_to_date");
    approve(&removal).json();
    assert_eq!((admin.json("escrow show")["status"].text(), files_below(&place).len()), ("off", before));
    let events = [admin.events("kind=escrow.set"), admin.events("kind=escrow.removed")];
    assert_eq!(events.each_ref().map(|events| events.each("actor")), [vec!["ann", "ann"], vec!["ann"]]);
    assert_eq!(events[0][0]["details"]["after"]["recipients"], json!([successor.recipient]));
}

#[test]
fn p5_a_destroyed_server_is_recovered_from_escrow_alone() {
    let mut world = World::start();
    let (place, key) = (directory(&world), Key::new(&world, "key"));
    let folder = place.join(PROD);
    set(&world.admin, &place, &key).json();
    world.repo.git("switch --create live");
    world.repo.write("envs/prod/main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    world.admin.apply(&world.workspace("prod", "--dir envs/prod --branch live --engine terraform"));
    wait_for_status(&world.admin, "up_to_date");
    world.admin.set_variable("prod TOKEN --env --secret", "a value that stays behind");
    world.repo.git("branch release");
    world.admin.json("workspace update prod --branch release");
    let described = wait_for("the new branch to be described", || {
        let described: Value = serde_json::from_str(&key.open_newest(&folder, ".workspace.json.age").text()).unwrap();
        (described["branch"] == "release").then_some(described)
    });
    assert_eq!(described["variables"], json!([{"key": "TOKEN", "env": true, "secret": true}]));

    world.server.stop();
    let left: Vec<_> = files_below(&place).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    fs::remove_dir_all(world.server.data()).unwrap();
    if world.server.backing().is_some() {
        world.server.move_to(Backing::migrated());
    }
    world.server.start_again();
    let admin = world.admin.with_token(&world.server.admin_token());
    set(&admin, &place, &key).json();

    assert_says(&fs::read_to_string(place.join("interlock-escrow-v1/README.txt")).unwrap(), &["age -d", "state push"]);
    let [name, branch, directory, engine] =
        ["workspace", "branch", "directory", "engine"].map(|field| described[field].text());
    admin.cli("repo add infra").arg(described["repository"]["url"].text()).json();
    admin.json(format!("workspace create {name} --repo infra --branch {branch} --dir {directory} --engine {engine}"));
    admin.settle(&admin.newest_run(name));
    wait_for_status(&admin, "up_to_date");
    admin.push_state(name, key.open_newest(&folder, ".tfstate.age").text()).json();
    admin.plan(name).expect("no_changes");
    assert_eq!(world.outside.ledger(), ["create orders v1"]);

    wait_for_status(&admin, "up_to_date");
    assert_eq!(key.open_newest(&folder, ".tfstate.age").text(), admin.cli("state pull prod").text());
    assert!(files_below(&place).len() > left.len());
    assert!(left.iter().all(|(bytes, file)| fs::read(file).unwrap() == *bytes), "an earlier copy was changed");
}

#[test]
fn a_bad_place_or_recipient_is_refused_and_changes_nothing() {
    let mut world = World::without_runner();
    let (admin, place, key) = (world.admin.clone(), directory(&world), Key::new(&world, "key"));
    for (bad, cause) in [
        (world.server.data().join("blobs"), "inside the server's data"),
        (place.join("missing"), "check that it exists"),
        ("relative".into(), "absolute path"),
        ("s3://vault".into(), "access key of its own"),
    ] {
        assert_says(&set(&admin, &bad, &key).refused(), &[cause]);
    }
    assert_says(&set(&admin, &place, &key).words("--recipient age1typo").refused(), &["number 2", "age-keygen"]);
    let private = set(&admin, &place, &key).arg("--recipients-file").arg(&key.file).refused();
    assert_says(&private, &["private key", "age-keygen -y"]);
    let body = json!({"target": place, "recipients": [key.secret()], "reason": "By mistake"});
    let reply = admin.call("PUT", "escrow", Some(&body));
    assert_eq!(reply.status, 400);

    world.server.unset_flag("--allow-local");
    world.server.restart();
    assert_says(&set(&admin, &place, &key).refused(), &["--allow-local"]);
    let own_port = world.server.url.replace("http:", "https:");
    let bucket = set(&admin, Path::new("s3://vault"), &key).words(format!("--endpoint {own_port}"));
    assert_says(
        &bucket.words("--access-key-id id --secret-key-stdin").stdin("secret").refused(),
        &["private address", "--allow-local"],
    );

    assert_eq!((admin.json("escrow show")["status"].text(), files_below(&place).len()), ("off", 0));
    let seen = [private, reply.body, world.server.log(), admin.verified_audit()].concat();
    assert_lacks("a message, the log or the audit log", seen, &[&key.secret()]);
}

#[test]
fn a_damaged_blob_keeps_no_other_state_from_escrow() {
    let world = World::start();
    let (admin, place, key) = (&world.admin, directory(&world), Key::new(&world, "key"));
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let applied = admin.json("state versions prod")[0]["id"].text().to_owned();
    admin.push_state("prod", admin.state("prod")).json();
    let point = |digest: &str| {
        world.server.tamper(&format!("UPDATE states SET digest = {digest} WHERE id = '{applied}'")).unwrap()
    };
    point("substr(digest, 9) || substr(digest, 1, 8)");

    set(admin, &place, &key).json();
    let failing = wait_for_status(admin, "failing");
    assert_says(failing["error"].text(), &["its own blob", &applied]);
    assert_eq!(key.open_newest(&place.join(PROD), ".tfstate.age").text(), admin.cli("state pull prod").text());

    point("substr(digest, length(digest) - 7) || substr(digest, 1, length(digest) - 8)");
    admin.json("escrow retry");
    assert_eq!(wait_for_status(admin, "up_to_date")["behind"], 0);
}
