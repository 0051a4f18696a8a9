//! Runners between servers that come and go.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use interlock_integration_tests::runners::queue_plan;
use interlock_integration_tests::*;
use serde_json::{Value, json};

fn pool_token(world: &World) -> Client {
    let issued = world.admin.call("POST", "/admin/pools/default/tokens", Some(&json!({"name": "test"}))).expect(200);
    world.admin.with_token(issued["token"].text())
}

fn claim(runner: &Client, version: u32, key: &str, repeated: bool) -> Reply {
    let claim = json!({
        "protocol_version": version, "runner": "simulated", "confinement": "namespaces", "wait_seconds": 0,
        "key": key, "repeated": repeated,
    });
    runner.call("POST", "/runner/claim", Some(&claim))
}

fn start_runner_at(world: &World, url: &str, token: &str) -> Daemon {
    let mut command = clean_command(binary(), world.root());
    command.args(["runner", "--url", url, "--allow-local", "--provider-mirror", &provider_mirror(), "--directory"]);
    command.arg(world.root().join("runners")).env("TMPDIR", world.root()).env("INTERLOCK_RUNNER_TOKEN", token);
    Daemon::spawn(&mut command, &world.root().join("runner"))
}

#[test]
fn p7_a_lost_answer_strands_no_job_and_restarts_keep_no_dead_runner_alive() {
    let mut world = World::with(ServerOptions::default().without_runner().on_cluster());
    let mut second = world.another_server(|options| options);
    let (admin, runner) = (world.admin.at(&second), pool_token(&world));
    world.repo.write("main.tf", "terraform {}\n").commit("Add the configuration");
    queue_plan(&admin, "one");
    queue_plan(&admin, "two");
    let (run, other) = (admin.newest_run("one"), admin.newest_run("two"));

    let lost = claim(&runner, 1, "first", false).expect(200);
    let again = claim(&runner.at(&second), 1, "first", true).expect(200);
    assert_eq!((&again["id"], again["subject"]["run"].text()), (&lost["id"], run.id()));
    let log = |server: &Server, sequence: u32| {
        let (job, path) = (admin.at(server).with_token(again["token"].text()), again["id"].text());
        let batch = json!({"sequence": sequence, "text": format!("line {sequence}\n"), "events": []});
        job.call("POST", &format!("/runner/jobs/{path}/logs"), Some(&batch)).expect(200)
    };
    for (server, sequence) in [(&world.server, 1), (&second, 1), (&second, 2), (&world.server, 2)] {
        assert_eq!(log(server, sequence)["instruction"], "continue");
    }
    assert_eq!(admin.get(format!("runs/{}/log", run.id()))["text"], "line 1\nline 2\n");
    admin.show(&other).expect("queued");

    // Only now, so that the job could not lapse under the calls above.
    world.server.set_flag("--lease-timeout", "3s");
    second.set_flag("--lease-timeout", "3s");
    second.restart();
    // The server on duty crashes over and over, each time sooner than the lease would end.
    wait_until("the silent runner to be given up", || {
        world.server.kill();
        world.server.start_again();
        admin.show(&run).status() == "queued"
    });
    assert_eq!(claim(&runner, 1, "first", true).expect(200), Value::Null);
    assert_ne!(claim(&runner, 1, "second", false).expect(200)["id"], lost["id"]);
}

#[test]
fn server_and_runner_each_refuse_a_protocol_that_they_do_not_speak() {
    let world = World::without_runner();
    let runner = pool_token(&world);
    assert_says(claim(&runner, 2, "a", false).expect(409)["message"].text(), &["version 2", "servers first"]);
    assert_says(claim(&runner, 0, "b", false).expect(409)["message"].text(), &["version 0", "Upgrade the runner"]);

    let later_server = TcpListener::bind("127.0.0.1:0").unwrap();
    later_server.set_nonblocking(true).unwrap();
    let mut real = start_runner_at(&world, &format!("http://{}", later_server.local_addr().unwrap()), &runner.token);
    for (status, body) in [(502, "<h1>Bad gateway</h1>"), (200, r#"{"oldest": 7, "newest": 8}"#)] {
        let (mut connection, _) = wait_for("the runner's call", || later_server.accept().ok());
        connection.set_nonblocking(false).unwrap();
        let lines = BufReader::new(&connection).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert_says(&head[0], &["GET /api/v1/runner/protocol"]);
        let length = body.len();
        write!(connection, "HTTP/1.1 {status} Answer\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}")
            .unwrap();
    }
    drop(later_server);
    assert_eq!(real.wait().code(), Some(1));
    assert_says(&real.stderr(), &["at least 7", "Upgrade the runner"]);
}

#[test]
#[ignore = "slow"]
fn p7_an_apply_and_a_waiting_client_ride_out_a_server_that_hangs_behind_a_balancer() {
    let mut world = World::with(ServerOptions::default().without_runner().on_cluster().flag("--lease-timeout", "8s"));
    let second = world.another_server(|options| options);
    let (balancer, gate) = (Balancer::over([&world.server.url]), world.outside.gate("slow"));
    let mut runner = start_runner_at(&world, &balancer.url, &pool_token(&world).token);
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    world.admin.release(&run);
    gate.wait_for_arrival();

    let (admin, behind_balancer) = (world.admin.at(&second), world.admin.at_url(&balancer.url));
    balancer.set([&world.server.url, &second.url]);
    world.server.signal(Signal::STOP);
    runner.signal(Signal::TERM);
    std::thread::scope(|scope| {
        // Connections take turns, so one of two meets the server that hangs.
        let waiting = [(); 2].map(|()| scope.spawn(|| behind_balancer.settle(&run)));
        let mut heartbeats = std::collections::BTreeSet::new();
        wait_until("the other server to be on duty, and two leases to pass", || {
            heartbeats.insert(admin.show(&run).expect("applying")["last_heartbeat_at"].to_string());
            // As its probes would. The connections that it has made stay.
            if heartbeats.len() > 4 {
                balancer.set([&second.url]);
            }
            heartbeats.len() > 9
        });
        gate.open();
        waiting.into_iter().for_each(|client| drop(client.join().unwrap().expect("applied")));
    });
    assert!(runner.wait().success());
    world.server.signal(Signal::CONT);
    assert_eq!(world.admin.count_events(&run, "run.interrupted"), 0);
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}
