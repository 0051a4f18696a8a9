//! Any number of servers: what happens once, and how they start, stop and meet another version.

mod outages;
mod runners;

use interlock_integration_tests::runners::{SimulatedRunner, queue_plan};
use interlock_integration_tests::*;
use serde_json::{Value, json};

use crate::notifications::receivers::Hooks;

fn readyz(server: &Server) -> Value {
    let reply = send(request("GET", &format!("{}/readyz", server.url)));
    let readiness: Value = serde_json::from_str(&reply.body).unwrap();
    assert_eq!(reply.status, if readiness["ready"] == true { 200 } else { 503 }, "{readiness}");
    readiness
}

#[track_caller]
fn assert_unavailable(reply: &Reply, phrase: &str) {
    assert_eq!(reply.status, 503, "{}", reply.body);
    assert!(reply.headers.contains_key("retry-after"), "{reply:?}");
    assert_says(&reply.body, &[phrase]);
}

#[test]
fn three_servers_that_start_at_once_found_one_installation_and_print_one_link() {
    let (directory, backing) = (tempfile::tempdir().unwrap(), Backing::create());
    let key = directory.path().join("master.key");
    std::fs::write(&key, "5e".repeat(32)).unwrap();
    let options =
        ServerOptions::default().without_runner().on(backing).flag("--master-key-file", key.to_str().unwrap());
    let mut servers = ["a", "b", "c"].map(|name| {
        std::fs::create_dir(directory.path().join(name)).unwrap();
        Server::unstarted(&directory.path().join(name), options.clone())
    });
    std::thread::scope(|scope| servers.iter_mut().for_each(|server| _ = scope.spawn(|| server.start_again())));

    let founders: Vec<_> = servers.iter().filter(|server| server.data().join("admin-token").exists()).collect();
    assert_eq!(founders.len(), 1);
    let admin = Client::new("admin", &founders[0].admin_token(), &servers[0].url, directory.path());
    let code = |server: &Server| server.stdout().split_once("/invite/").unwrap().1.lines().next().unwrap().to_owned();
    for server in &servers {
        assert_eq!(admin.at(server).events("kind=org.created").list().len(), 1);
        assert_eq!(code(server), code(&servers[0]));
    }
    let login = admin.at(&servers[2]).cli(format!("login --invite {} --password-stdin", code(&servers[1])));
    login.stdin("a good long password").json();
}

#[test]
fn a_message_goes_out_once_whoever_is_on_duty_and_a_server_that_stops_hands_over_first() {
    let options = ServerOptions::default()
        .without_runner()
        .on_cluster()
        .flag("--shutdown-delay", "1h")
        .flag("--checkpoint-interval", "200ms");
    let (mut world, hooks) = (World::with(options), Hooks::start());
    let holders = |server: &Server| server.query("SELECT DISTINCT holder FROM duties WHERE expires_at > now()");
    wait_until("the first server to be on duty", || holders(&world.server).len() == 1);
    let second = world.another_server(|options| options);
    let admin = world.admin.at(&second);
    hooks.channel(&admin, "all", "--kind webhook");
    world.repo.write("main.tf", "terraform {}\n").commit("Add the configuration");
    let runner = SimulatedRunner::shared(&world, "simulated", "namespaces");
    queue_plan(&admin, "one");
    runner.take().fail();
    hooks.post("all", 1);

    queue_plan(&admin, "two");
    let job = runner.take();
    world.server.signal(Signal::TERM);
    wait_until("the server to drain", || readyz(&world.server)["draining"] == true);
    let answer = world.admin.call("GET", "workspaces", None);
    assert_eq!((answer.status, answer.headers["connection"].to_str().unwrap()), (200, "close"));
    wait_until("the handover", || holders(&second).iter().map(|holder| holder.contains(&second.url)).eq([true]));
    job.fail();
    assert_says(&hooks.post("all", 2).body, &["two"]);
    world.server.stop();

    wait_until("the outbox to empty", || second.query("SELECT queue FROM outbox").is_empty());
    assert_eq!(hooks.all("all").len(), 2);
    admin.verified_audit();
    assert_lacks("the servers' logs", world.server.log() + &second.log(), &["\"ERROR\""]);
}

#[test]
fn a_server_that_stops_records_its_last_refusals_over_connections_that_requests_opened() {
    const AT_ONCE: u64 = 12;
    let mut world = World::with(ServerOptions::default().without_runner().on_cluster());
    let admin = world.admin.clone();
    let guess = json!({"name": "admin", "password": "a near miss"});
    for round in 1..=3 {
        std::thread::scope(|scope| {
            (0..AT_ONCE).for_each(|_| _ = scope.spawn(|| admin.call("POST", "/login", Some(&guess))));
        });
        world.server.restart();
        let events = admin.events("kind=account.sign_in_failed");
        let counts = events.list().iter().map(|event| event["details"]["count"].as_u64().unwrap_or(1));
        assert_eq!(counts.sum::<u64>(), round * AT_ONCE);
    }
    assert_lacks("the server's log", world.server.log(), &["last word", "cannot record"]);
}

#[test]
fn a_running_server_goes_on_through_a_compatible_migration_and_stops_at_any_other() {
    let mut world = World::without_runner();
    let migrate = |version: &str| format!("INSERT INTO seaql_migrations (version, applied_at) VALUES ('{version}', 0)");
    world.server.tamper("INSERT INTO compatible_migrations (version) VALUES ('m9998_adds')").unwrap();
    world.server.tamper(&migrate("m9998_adds")).unwrap();
    wait_until("the server to notice", || readyz(&world.server)["schema"] == "newer");
    assert_eq!(readyz(&world.server)["ready"], true);
    world.admin.json("token create ci --role viewer");

    world.server.tamper(&migrate("m9999_renames")).unwrap();
    wait_until("the server to notice", || readyz(&world.server)["schema"] == "too_new");
    assert_eq!(readyz(&world.server)["ready"], false);
    let refused = world.admin.call("POST", "tokens", Some(&json!({"name": "late", "role": "viewer"})));
    assert_unavailable(&refused, "later version");
    assert_unavailable(&send(request("GET", &format!("{}/login", world.server.url))), "later version");
    assert_eq!(world.server.query("SELECT name FROM tokens WHERE name IN ('ci', 'late')"), ["ci"]);
    assert_eq!(send(request("GET", &format!("{}/healthz", world.server.url))).status, 200);

    world.server.stop();
    assert_says(&world.server.try_start().unwrap_err(), &["newer version"]);
}

#[test]
fn a_server_that_lacks_the_bucket_does_only_the_duties_that_no_other_does() {
    let world = World::with(ServerOptions::default().without_runner().through_proxies());
    let holders = || world.server.query("SELECT DISTINCT holder FROM duties WHERE expires_at > now()");
    wait_until("the first server to be on duty", || holders().len() == 1);
    let mut second = world.another_server(|options| options);

    world.server.links().bucket.cut();
    wait_until("the handover", || holders().iter().map(|holder| holder.contains(&second.url)).eq([true]));

    second.kill();
    wait_until("the duties of the dead to be taken", || {
        let holders = world.server.query("SELECT DISTINCT holder FROM duties");
        holders.iter().map(|holder| holder.contains(&world.server.url)).eq([true])
    });
}
