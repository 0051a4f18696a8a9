//! PostgreSQL: reaching it, migrating it, and where it could differ from SQLite.

use std::thread;

use interlock_integration_tests::*;

#[test]
fn postgresql_over_tls_with_a_locale_that_sorts_unlike_sqlite() {
    let (authority, stranger) = (Authority::create(), Authority::create());
    let postgres = Postgres::start_with_tls(&authority);
    let mut backing = Backing::create().with_postgres(&postgres);
    backing
        .tamper("CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'")
        .unwrap();
    backing.tamper("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1").unwrap();
    let url = postgres.url.replace("/postgres?", "/english?");
    backing.database_url = url.clone();
    let world = World::with(ServerOptions::default().without_runner().on(backing));

    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    for name in ["ab", "a-c"] {
        runners::queue_plan(&world.admin, name);
    }
    assert_eq!(world.server.query("SELECT name FROM workspaces ORDER BY name"), ["a-c", "ab"]);
    assert_eq!(world.admin.events("kind=workspace").list().len(), 2);

    let password = url::Url::parse(&url).unwrap().password().unwrap().to_owned();
    let trusting_stranger =
        url.replace(authority.certificate.to_str().unwrap(), stranger.certificate.to_str().unwrap());
    for (wrong, cause) in [
        (trusting_stranger, "certificate"),
        (url.replace(&password, &format!("{password}x")), "password authentication failed"),
        (url.replace("/english?", "/absent?"), "does not exist"),
        (url.replace("/english?", "/latin?"), "must be UTF8"),
    ] {
        let refusal = world.admin.bare_cli("migrate --database").arg(wrong).refused();
        assert_says(&refusal, &[cause, "--database"]);
        assert_lacks("the refusal", &refusal, &[&password]);
    }
    let malformed = world.admin.bare_cli("migrate --database postgres://ann:hunter/2@db").expect_code(2).stderr;
    assert_says(&malformed, &["postgres://USER", "%2F"]);
    assert_lacks("the refusal", &malformed, &["hunter"]);
}

#[test]
fn migrations_run_once_however_many_begin_and_a_newer_schema_is_refused() {
    let mut world = World::with(ServerOptions::default().without_runner().on_one_machine());
    let backing = Backing::create();
    let migrate = || world.admin.bare_cli("migrate --database").arg(&backing.database_url);

    let mut applied = thread::scope(|scope| {
        let started = [migrate(), migrate(), migrate()].map(|command| scope.spawn(|| command.json()));
        started.map(|migration| migration.join().unwrap()["applied"].as_u64().unwrap())
    });
    applied.sort_unstable();
    let on_sqlite = world.server.query("SELECT version FROM seaql_migrations ORDER BY version");
    assert_eq!(backing.query("SELECT version FROM seaql_migrations ORDER BY version"), on_sqlite);
    assert_eq!(applied, [0, 0, on_sqlite.len() as u64]);
    assert_says(&backing.tamper("TRUNCATE audit_events").unwrap_err(), &["cannot be changed or removed"]);

    let newer = Backing::migrated();
    newer.tamper("INSERT INTO seaql_migrations VALUES ('m9999_later', 0)").unwrap();
    assert_says(&world.admin.bare_cli("migrate --database").arg(&newer.database_url).refused(), &["newer version"]);

    // The flag alone does not move an installation.
    world.server.stop();
    world.server.set_flag("--database", &backing.database_url);
    assert_says(&world.server.try_start().unwrap_err(), &["is empty", "interlock grow"]);
    assert_eq!(backing.query("SELECT id FROM orgs"), Vec::<String>::new());
}

#[test]
fn p6_text_that_postgresql_cannot_hold_or_index_is_still_recorded_and_found() {
    let world = World::with(ServerOptions::default().on_cluster());
    let mut random = fastrand::Rng::with_seed(1);
    let key: String = (0..4000).map(|_| random.alphanumeric()).collect();
    world.deploy(&format!("resource \"terraform_data\" \"long\" {{\n  for_each = toset([\"{key}\"])\n}}\n"), "");
    world.admin.apply(&world.admin.plan("prod --destroy"));

    let address = format!("terraform_data.long[\"{key}\"]");
    assert_eq!(world.admin.json("audit who-destroyed terraform_data.long*").each("address"), [&address]);
    for path in ["workspaces/a%00b", "runs/a%00b", "repos/a%00b"] {
        assert_eq!(world.admin.call("GET", path, None).status, 404, "{path}");
    }
    world.admin.verified_audit();
}

/// Runs `meanwhile` while another session holds what `statement` takes.
fn while_held(backing: &Backing, statement: &str, meanwhile: impl FnOnce()) {
    let sleepers = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    thread::scope(|scope| {
        scope.spawn(|| backing.tamper(&format!("BEGIN; {statement}; SELECT pg_sleep(60); COMMIT")));
        wait_until("the lock", || backing.query(&format!("SELECT pid::TEXT {sleepers}")).len() == 1);
        meanwhile();
        let ended = backing.query(&format!("SELECT pg_terminate_backend(pid)::TEXT {sleepers}"));
        assert_eq!(ended, ["true"], "the lock was held to the end");
    });
}

#[test]
fn p9_a_transaction_that_stalls_in_one_organization_holds_up_no_stranger_and_so_no_other_organization() {
    let world = World::with(ServerOptions::default().without_runner().on_cluster());
    world.repo.write("main.tf", "").commit("Add the configuration");
    let any_turn = "SELECT pg_advisory_xact_lock_shared(('x' || left(encode(sha256('installation'), 'hex'), 16))::BIT(64)::BIGINT)";
    let backing = world.server.backing().unwrap();
    let waiters =
        "SELECT pid::TEXT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    thread::scope(|scope| {
        while_held(backing, any_turn, || {
            // It runs alone, so it waits to the end. PostgreSQL would queue everyone else behind it.
            scope.spawn(|| world.admin.json("token create late --role viewer"));
            wait_until("the token to wait", || !backing.query(waiters).is_empty());
            let guess = serde_json::json!({"name": "nobody", "password": "not the password"});
            assert_eq!(world.admin.call("POST", "/login", Some(&guess)).status, 401);
            world.admin.call("POST", "/login/terminal", None).expect(200);
            runners::queue_plan(&world.admin, "prod");
            assert!(world.admin.events("kind=token.created").list().is_empty());
        });
    });
    assert_eq!(world.admin.events("kind=token.created").list().len(), 1);
}

#[test]
fn a_migration_gives_way_to_a_backup() {
    let (home, backing) = (tempfile::tempdir().unwrap(), Backing::create());
    let migrate =
        || Cli::new(clean_command(binary(), home.path())).words("migrate --database").arg(&backing.database_url);
    backing.tamper("CREATE TABLE seaql_migrations (version VARCHAR PRIMARY KEY, applied_at BIGINT NOT NULL)").unwrap();
    while_held(&backing, "LOCK TABLE seaql_migrations IN SHARE MODE", || {
        assert_says(&migrate().refused(), &["a backup", "Try again"]);
    });
    assert!(migrate().json()["applied"].as_u64().unwrap() > 0);
}
