//! A move that does not get to its end.

use std::fs;
use std::time::{Duration, Instant};

use interlock_integration_tests::*;

use super::{grow, grow_command, newcomer};
use crate::installation::large_state;

/// A stopped server with a state, and a table of several batches.
fn stopped_with_rows(rows: u32) -> World {
    let mut world = World::with(ServerOptions::default().on_one_machine().without_runner());
    world.repo.write("main.tf", "").commit("Add the configuration");
    world.admin.json("workspace create prod --repo infra");
    world.admin.push_state("prod", large_state("first")).json();
    world.server.stop();
    let pushes = format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows}) \
         INSERT INTO pushes (repo_id, commit_id, email, login) SELECT id, printf('c%06d', n), '', '' FROM numbers, repos"
    );
    world.server.tamper(&pushes).unwrap();
    world
}

/// Kills a move while PostgreSQL takes this row. Gives what the move had told by then.
fn kill_at_row(world: &World, backing: &Backing, commit: &str) -> String {
    let stall = format!(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(60); RETURN NEW; END $$; \
         CREATE TRIGGER stall BEFORE INSERT ON pushes FOR EACH ROW WHEN (NEW.commit_id = '{commit}') EXECUTE FUNCTION stall()"
    );
    backing.tamper(&stall).unwrap();
    let mut moving = Daemon::spawn(&mut grow_command(world, backing, &backing.flags()), &world.root().join("grow"));
    let stalled = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    wait_until("the row", || {
        assert_eq!(moving.exit_status(), None, "{}", moving.stderr());
        !backing.query(&format!("SELECT pid {stalled}")).is_empty()
    });
    moving.signal(Signal::KILL);
    moving.wait();
    backing.tamper(&format!("SELECT pg_terminate_backend(pid) {stalled}; DROP FUNCTION stall CASCADE")).unwrap();
    moving.stderr()
}

fn rows_at_start(told: &str) -> u32 {
    told.split_once("Copying records: ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn p1_p5_a_killed_move_goes_on_and_starts_over_if_the_old_server_ran_in_between() {
    let mut world = stopped_with_rows(1800);
    let (admin, backing) = (world.admin.clone(), Backing::migrated());
    let mut cluster = newcomer(&world, &backing);
    assert_eq!(rows_at_start(&kill_at_row(&world, &backing, "c000700")), 0);
    assert_says(&cluster.try_start().unwrap_err(), &["half filled", "interlock grow"]);
    assert!(rows_at_start(&kill_at_row(&world, &backing, "c001700")) >= 500);
    assert_eq!(backing.query("SELECT COUNT(*) FROM pushes"), ["1500"]);

    // The same number of rows in a table that is half copied, and more in others.
    world.server.tamper("UPDATE pushes SET login = 'changed' WHERE commit_id = 'c000001'").unwrap();
    world.server.start_again();
    admin.push_state("prod", large_state("second")).json();
    world.server.stop();
    backing.blobs().write("org-erased/state/left", "of an earlier attempt");

    // The last step fails, when the old directory is shut already.
    backing.tamper("CREATE VIEW in_the_way AS SELECT * FROM interlock_filling").unwrap();
    assert_eq!(rows_at_start(&grow(&world, &backing).refused()), 0);
    assert_says(&world.server.try_start().unwrap_err(), &["has moved"]);
    assert_says(&cluster.try_start().unwrap_err(), &["half filled"]);
    backing.tamper("DROP VIEW in_the_way").unwrap();
    grow(&world, &backing).json();
    assert_eq!(backing.blobs().list(), world.server.blobs().list());

    cluster.start_again();
    assert_eq!(admin.at(&cluster).state("prod")["outputs"]["mark"]["value"], "second");
    assert_eq!(backing.query("SELECT commit_id FROM pushes WHERE login = 'changed'"), ["c000001"]);

    // The short way back, after which the copy in the cluster is not trusted again.
    cluster.stop();
    fs::remove_file(world.server.data().join("moved.json")).unwrap();
    assert_says(&grow(&world, &backing).refused(), &["holds an installation already"]);
    world.server.start_again();
    assert_eq!(admin.state("prod")["outputs"]["mark"]["value"], "second");
}

#[test]
#[ignore = "slow"]
fn p1_whenever_a_move_is_killed_at_most_one_place_can_be_served_and_it_ends_whole() {
    const MOMENTS: u32 = 30;
    let mut world = stopped_with_rows(3000);
    let (note, began) = (world.server.data().join("moved.json"), Instant::now());
    grow(&world, &Backing::migrated()).json();
    let whole_move: Duration = began.elapsed();
    for moment in 1..=MOMENTS {
        fs::remove_file(&note).unwrap();
        let backing = Backing::migrated();
        let mut moving =
            Daemon::spawn(&mut grow_command(&world, &backing, &backing.flags()), &world.root().join("grow"));
        std::thread::sleep(whole_move * moment / MOMENTS);
        moving.signal(Signal::KILL);
        moving.wait();

        let opens = |flags: &str| {
            let verify = world.admin.bare_cli(format!("verify {flags} --data")).arg(world.server.data());
            verify.envs(backing.env()).output().code == Some(0)
        };
        assert!(!(opens("") && opens(&backing.flags())), "both open after {}", moving.stderr());
        grow(&world, &backing).json();
        assert!(!opens("") && opens(&backing.flags()), "after {}", moving.stderr());
        assert_eq!(backing.query("SELECT COUNT(*) FROM pushes"), ["3000"]);
        assert_eq!(backing.query("SELECT COUNT(*) FROM audit_events WHERE kind = 'server.moved'"), ["1"]);
    }
    assert_says(&world.server.try_start().unwrap_err(), &["has moved"]);
}
