//! Moving an installation to PostgreSQL and a bucket, and keeping it safe there.

mod backups;
mod deletion;
mod kills;

use std::fs;
use std::process::Command;

use interlock_integration_tests::*;
use serde_json::{Value, json};

use crate::browser::session::Session;

fn one_machine() -> World {
    World::with(ServerOptions::default().on_one_machine())
}

/// `flags` say where to.
fn grow_command(world: &World, backing: &Backing, flags: &str) -> Command {
    let mut command = clean_command(binary(), world.root());
    command.args(["grow", "--data"]).arg(world.server.data()).args(flags.split_whitespace()).envs(backing.env());
    command
}

fn grow(world: &World, backing: &Backing) -> Cli {
    Cli::new(grow_command(world, backing, &backing.flags()))
}

/// A server of the cluster that shares only the key with the old machine.
fn newcomer(world: &World, backing: &Backing) -> Server {
    let root = tempfile::tempdir_in(world.root()).unwrap().keep();
    let options = ServerOptions::default().on(backing.clone()).env("PATH", world.engines.search_path());
    Server::unstarted(&root, options.flag("--master-key-file", world.server.key_file().to_str().unwrap()))
}

#[test]
fn p1_p5_p6_an_installation_moves_with_all_that_it_has_and_its_old_directory_stays_shut() {
    let mut world = one_machine();
    let (admin, data, backing) = (world.admin.clone(), world.server.data(), Backing::create());
    let config = |world: &World, version| {
        world.outside.resource("orders", version)
            + "variable \"word\" {}\noutput \"size\" { value = length(var.word) }\n"
    };
    world.repo.write("main.tf", config(&world, "v1")).commit("Add the configuration");
    world.workspace("prod", "");
    admin.set_variable("prod word --secret", "seven77");
    let first = admin.apply(&admin.plan("prod"));
    let (ann, service) = (world.person("ann", "approver"), admin.service("ci", "viewer"));
    let (session, waiting) = (Session::of(&ann), world.merge(&config(&world, "v2")));
    ann.sign_off(&waiting).json();
    admin.json("org create neighbour");
    let (versions, log, audit_key) =
        (admin.json("state versions prod"), admin.log(&first), admin.cli("audit key").text());
    fs::write(admin.home.join("before.jsonl"), admin.verified_audit()).unwrap();

    assert_says(&grow(&world, &backing).refused(), &["server is running", "SIGTERM"]);
    world.server.stop();
    // What SQLite holds and PostgreSQL does not.
    let odd = "UPDATE runs SET subject = 'a' || char(0) || 'b', created_at = '2030-01-01T00:00:00.123456789+00:00' \
        WHERE number = 1";
    world.server.tamper(odd).unwrap();
    let rows = |server: &Server, table: &str| {
        server.query(&format!("SELECT COUNT(*) FROM {table}"))[0].parse::<u64>().unwrap()
    };
    let (runs, events, blobs) =
        (rows(&world.server, "runs"), rows(&world.server, "audit_events"), world.server.blobs().list());

    let told = grow(&world, &backing).arg("--json").expect_code(0);
    assert_says(&told.stderr, &["Copying records", "Copying blobs", "Checking audit logs: 3 of 3"]);
    let moved: Value = serde_json::from_str(&told.stdout).unwrap();
    assert_eq!([&moved["tables"]["runs"], &moved["tables"]["audit_events"]], [runs, events]);
    assert_eq!((&moved["blobs"], &moved["faults"]), (&json!(blobs.len() - 1), &json!([])), "all but the marker");
    assert_eq!(moved["audit_logs"].each("org"), ["(installation)", "default", "neighbour"]);
    assert_eq!(backing.query("SELECT subject FROM runs WHERE number = 1"), ["a\u{fffd}b"]);
    assert_says(&grow(&world, &backing).text(), &["already"]);
    let url = url::Url::parse(&backing.database_url).unwrap();
    let shown = [told.stdout, told.stderr, fs::read_to_string(data.join("moved.json")).unwrap()].concat();
    assert_lacks("what it wrote", shown, &[&format!(":{}@", url.password().unwrap())]);

    assert_says(&world.server.try_start().unwrap_err(), &["has moved", "--database", "Going back"]);
    for words in ["backup stale.backup", "reset-password admin"] {
        assert_says(&admin.bare_cli(words).arg("--data").arg(&data).refused(), &["has moved"]);
    }
    assert_eq!((rows(&world.server, "audit_events"), world.server.blobs().list()), (events, blobs));

    world.server.move_to(backing.clone());
    world.server.start_again();
    let mut second = newcomer(&world, &backing);
    second.set_flag("--jobs", "0");
    second.start_again();
    assert_eq!(service.at(&second).json("state versions prod"), versions);
    assert_eq!(service.at(&second).log(&first), log);
    assert_says(&session.get("/orgs/default").body, &["prod"]);
    ann.at(&second).approval(&waiting).json();
    admin.settle(&waiting).expect("applied");
    world.merge(&config(&world, "v3")).expect("awaiting_approval");
    assert_eq!(admin.state("prod")["outputs"]["size"]["value"], 7);
    let verify = admin.bare_cli(format!("audit verify - --checkpoint before.jsonl --key {audit_key}"));
    verify.stdin(admin.cli("audit export").text()).json();
    assert_eq!(admin.json("admin audit list")[0]["kind"], "server.moved");
    assert_says(&backing.tamper("TRUNCATE audit_events").unwrap_err(), &["cannot be changed or removed"]);
}

#[test]
fn p5_p7_nothing_moves_during_an_apply_or_onto_another_installation_or_with_unseen_damage() {
    let mut world = one_machine();
    let (admin, backing, gate) = (world.admin.clone(), Backing::migrated(), world.outside.gate("apply"));
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    admin.release(&run);
    gate.wait_for_arrival();
    world.server.kill();
    assert_says(&grow(&world, &backing).refused(), &["yet to hand over", "spool"]);
    // As if the apply were another machine's.
    let (runner, aside) = (world.server.data().join("runner/spool"), world.root().join("aside"));
    fs::rename(&runner, &aside).unwrap();
    assert_says(&grow(&world, &backing).refused(), &[run.id(), "under way"]);
    fs::rename(&aside, &runner).unwrap();
    world.server.start_again();
    gate.open();
    admin.settle(&run).expect("applied");
    wait_until("the spool to go", || files_below(&runner).is_empty());
    world.server.stop();
    let to = |flags: &str| Cli::new(grow_command(&world, &backing, flags));
    assert_says(&to("").expect_code(2).stderr, &["--database URL"]);

    let other = Server::start(&world.root().join("other"), ServerOptions::default().on_cluster().without_runner());
    let theirs = other.backing().unwrap();
    let refusal = to(&format!("--database {} --blobs {}", theirs.database_url, backing.blobs_url)).refused();
    assert_says(&refusal, &["holds an installation already"]);
    let refusal = to(&format!("--database {} --blobs {}", backing.database_url, theirs.blobs_url)).refused();
    assert_says(&refusal, &["is in use"]);
    assert!(backing.blobs().list().is_empty() && backing.query("SELECT id FROM orgs").is_empty());
    assert_eq!(theirs.blobs().list(), ["installation.json"]);

    let blobs = world.server.blobs();
    let artifact = blobs.list().into_iter().find(|name| name.ends_with(run.digest())).unwrap();
    let whole = blobs.read(&artifact);
    blobs.write(&artifact, vec![0; whole.len()]);
    let edit = "DROP TRIGGER audit_events_no_update; \
        UPDATE audit_events SET body = replace(body, '\"admin\"', '\"other\"') WHERE kind = 'run.approved'";
    world.server.tamper(edit).unwrap();
    let found = grow(&world, &backing).expect_code(1);
    assert_says(&found.stdout, &[run.digest(), "altered or damaged", "default: Event", "was edited"]);
    assert_says(&found.stderr, &["Nothing has moved", "--allow-damaged"]);

    blobs.write(&artifact, whole);
    assert_says(&grow(&world, &backing).expect_code(1).stdout, &["none is missing", "was edited"]);
    let moved = grow(&world, &backing).arg("--allow-damaged").json();
    assert_says(moved["audit_logs"].find("org", "default")["problem"].text(), &["was edited"]);
}

#[test]
#[ignore = "slow"]
fn p5_records_and_blobs_move_one_at_a_time_in_either_order() {
    for [first, second] in [["--database", "--blobs"], ["--blobs", "--database"]] {
        let mut world = World::with(ServerOptions::default().on_one_machine().without_runner());
        let (admin, backing) = (world.admin.clone(), Backing::migrated());
        let url = |flag| if flag == "--blobs" { &backing.blobs_url } else { &backing.database_url };
        world.repo.write("main.tf", "").commit("Add the configuration");
        admin.json("workspace create prod --repo infra");
        backing.env().into_iter().for_each(|(name, value)| world.server.set_env(&name, value));

        let mut flags = String::new();
        for flag in [first, second] {
            admin.push_state("prod", crate::installation::large_state(flag)).json();
            world.server.stop();
            flags += &format!(" {flag} {}", url(flag));
            let moved = Cli::new(grow_command(&world, &backing, &flags)).json();
            assert_eq!(
                [moved["database"].is_string(), moved["bucket"].is_string()],
                [flag != "--blobs", flag == "--blobs"]
            );
            assert_says(&world.server.try_start().unwrap_err(), &[flag]);
            world.server.set_flag(flag, url(flag));
            world.server.start_again();
            assert_eq!(admin.state("prod")["outputs"]["mark"]["value"], flag);
        }
        let verify = admin.bare_cli(format!("verify {flags} --data")).arg(world.server.data()).envs(backing.env());
        assert_eq!(verify.json(), json!({"blobs": backing.blobs().list().len() - 1, "faults": []}));
    }
}
