//! Backups of a cluster. What holds on one machine too is in `suite/backup.rs`.

use std::sync::atomic::{AtomicBool, Ordering};

use interlock_integration_tests::*;
use serde_json::json;

use super::newcomer;
use crate::installation::large_state;

/// From a machine that has no data directory.
fn offline(world: &World, backing: &Backing, words: &str) -> Cli {
    let cli = world.admin.bare_cli(words).words(backing.flags()).envs(backing.env());
    cli.words("--data nowhere --master-key-file").arg(world.server.key_file())
}

#[test]
fn p5_p6_a_backup_of_a_busy_cluster_is_of_one_moment_and_leads_back_to_one_machine() {
    let world = World::with(ServerOptions::default().on_cluster().without_runner());
    let (admin, backing, second) = (&world.admin, world.server.backing().unwrap(), world.another_server(|same| same));
    world.repo.write("main.tf", "").commit("Add the configuration");
    admin.json("workspace create prod --repo infra");
    let (writer, is_done) = (admin.at(&second), AtomicBool::new(false));
    let outputs = std::thread::scope(|scope| {
        scope.spawn(|| {
            for mark in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                writer.push_state("prod", large_state(&mark.to_string())).json();
            }
        });
        wait_until("the first writes", || admin.json("state versions prod").list().len() > 2);
        let outputs = ["backup busy.backup", "verify"].map(|words| offline(&world, backing, words).output());
        is_done.store(true, Ordering::Relaxed);
        outputs
    });
    assert!(outputs.iter().all(|output| output.code == Some(0)), "{outputs:?}");
    assert!(!admin.home.join("nowhere").exists());
    assert_says(&offline(&world, backing, "restore busy.backup").refused(), &["holds an installation already"]);

    let key = world.server.key_file();
    let options = ServerOptions::default().on_one_machine().flag("--master-key-file", key.to_str().unwrap());
    let mut single = Server::unstarted(&world.root().join("single"), options.without_runner());
    admin.bare_cli("restore busy.backup --master-key-file").arg(&key).arg("--data").arg(single.data()).json();
    single.start_again();
    let admin = admin.at(&single);
    // Three tables that each push writes to in one transaction.
    let pushes = admin.json("state versions prod").list().len() - 1;
    assert_eq!(single.query("SELECT COUNT(*) FROM requests"), [pushes.to_string()]);
    assert_eq!(admin.events("kind=state.replaced").list().len(), pushes);
    assert_eq!(admin.state("prod")["outputs"]["mark"]["value"], (pushes - 1).to_string());
    assert_says(admin.workspace("prod")["held"].text(), &["restored from a backup"]);
    admin.verified_audit();
}

#[test]
fn p7_records_that_pg_restore_has_put_back_are_marked_and_apply_nothing_twice() {
    let mut world = World::with(ServerOptions::default().on_cluster());
    let (admin, lost) = (world.admin.clone(), world.server.backing().unwrap().clone());
    let home = admin.home.clone();
    let dump = world.root().join("night.dump").display().to_string();
    let postgres = |program: &str, words: String| Cli::new(clean_command(program, &home)).words(words).text();
    let run = world.plan_first(&world.outside.resource("orders", "v1"), "");
    world.server.restart_without_runner();
    admin.release(&run);
    postgres("pg_dump", format!("--format custom --file {dump} {}", lost.database_url));
    world.server.restart_with_runner();
    admin.settle(&run).expect("applied");
    let newer = admin.state("prod");
    world.server.stop();

    let (new, mut backing) = (Backing::create(), lost.clone());
    backing.database_url.clone_from(&new.database_url);
    for words in ["mark-restored", "reset-password admin", "verify"] {
        assert_says(&offline(&world, &backing, words).refused(), &["holds no data"]);
    }
    postgres("pg_restore", format!("--no-owner --single-transaction --dbname {} {dump}", new.database_url));
    let marked = offline(&world, &backing, "mark-restored").json();
    assert_eq!(marked["workspaces"][0]["stale_run"], run.id());
    assert_says(&offline(&world, &backing, "mark-restored").text(), &["default/prod", "verify", "state confirm"]);
    assert_eq!(offline(&world, &backing, "verify").json()["faults"], json!([]));

    let mut server = newcomer(&world, &backing);
    server.start_again();
    let admin = admin.at(&server);
    assert_says(admin.show(&run).expect("stale").error(), &["may have been applied"]);
    assert_says(admin.workspace("prod")["held"].text(), &["restored from a backup"]);
    admin.push_state("prod", newer).json();
    admin.plan("prod").expect("no_changes");
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
    admin.verified_audit();
    assert_says(&backing.tamper("DELETE FROM audit_events").unwrap_err(), &["cannot be changed or removed"]);

    let reset = offline(&world, &backing, "reset-password admin").json();
    let accept = json!({"code": reset["invite"], "password": "a new password for admin"});
    admin.call("POST", "/invitations/accept", Some(&accept)).expect(200);

    // As an earlier version would have left it. Reading it migrates nothing.
    server.stop();
    backing.tamper("DELETE FROM seaql_migrations WHERE version = (SELECT MAX(version) FROM seaql_migrations)").unwrap();
    let applied = backing.query("SELECT version FROM seaql_migrations");
    for words in ["backup older.backup", "verify"] {
        assert_eq!(offline(&world, &backing, words).json()["faults"], json!([]));
    }
    assert_eq!(backing.query("SELECT version FROM seaql_migrations"), applied);
}
