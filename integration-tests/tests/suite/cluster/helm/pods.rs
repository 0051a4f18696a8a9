//! Real servers and runners, started from the rendered chart.

use std::collections::BTreeMap;

use interlock_integration_tests::{
    Authority, Backing, Json, Outside, Postgres, Redis, Repo, Seaweed, assert_lacks, request, send, wait_for,
};
use serde_json::{Value, json};

use super::chart::Rendered;
use super::node::{Node, random_secret};
use super::release::{Pod, Release};

/// Local repositories and the ledger need these. Landlock is the sandbox that a restricted pod gets.
fn values(outside: &Outside) -> Value {
    json!({
        "servers": {"shutdownDelay": "1s", "env": {"INTERLOCK_ALLOW_LOCAL": true}},
        "runners": {"sandbox": "landlock", "deliveryGrace": "1s", "env": {"INTERLOCK_JOB_PATH": outside.path("")}},
    })
}

/// With the Secret that the chart expects.
fn release(values: &Value, authority: &Authority, backing: &Backing) -> Release {
    let aws: BTreeMap<String, String> = backing.env().into_iter().collect();
    let [master_key, token, vault_token] = [(); 3].map(|()| random_secret());
    let secrets = [
        ("master-key", master_key.as_str()),
        ("runner-token", &token),
        ("runner-token-vault", &vault_token),
        ("database-url", &backing.database_url),
        ("redis-url", &backing.redis_url),
        ("blobs-url", &backing.blobs_url),
        ("access-key-id", &aws["AWS_ACCESS_KEY_ID"]),
        ("secret-access-key", &aws["AWS_SECRET_ACCESS_KEY"]),
    ];
    Release::new(values, authority, &secrets)
}

fn for_cluster(mut values: Value, backing: &Backing) -> Value {
    let aws: BTreeMap<String, String> = backing.env().into_iter().collect();
    values["mode"] = "cluster".into();
    values["blobs"] = json!({"endpoint": aws["AWS_ENDPOINT_URL"], "region": aws["AWS_REGION"]});
    values
}

#[track_caller]
fn run_hook(release: &Release) {
    let mut job = release.start("Job", "-migration", 0);
    assert_eq!(job.exit_code(), Some(0));
}

fn start_runner(release: &Release, pool: &str) -> Pod {
    let mut runner = release.start("StatefulSet", &format!("-runner-{pool}"), 0);
    release.wait_until_ready(&mut runner);
    runner
}

#[test]
fn p5_a_cluster_comes_up_whole_and_a_runners_volume_keeps_what_no_server_took() {
    let (place, backing) = (Node::new(), Backing::create());
    let (outside, repo) = (Outside::create(&place.path("outside")), Repo::create(&place.path("infra")));
    let mut values = values(&outside);
    values["pools"] = json!({"vault": {}});
    let release = release(&for_cluster(values, &backing), &Authority::create(), &backing);
    run_hook(&release);
    assert_eq!(backing.query("SELECT name FROM pools"), ["default"]);
    let mut servers = release.start_servers();
    let (mut runner, vault) = (start_runner(&release, "default"), start_runner(&release, "vault"));

    let admin = release.visitor.signed_in(&servers[1].running.password_code());
    // A runner is ready before its first claim, which is what lists it.
    let pool = wait_for("the runner to be listed", || {
        Some(admin.cli("admin pool show vault").json()).filter(|pool| !pool["runners"].list().is_empty())
    });
    assert_eq!(pool["runners"].each("name"), ["prod-interlock-runner-vault-0"]);
    assert_eq!(pool["runners"].each("confinement"), ["landlock"]);
    assert_eq!(pool["tokens"].each("created_by"), ["system:setup"]);
    for pod in [&servers[0], &runner] {
        assert_eq!(send(request("GET", &format!("http://{}/metrics", release.endpoint("-metrics", pod)))).status, 200);
    }
    drop(vault);

    let gate = outside.gate("apply");
    repo.write("main.tf", outside.gated("orders", "v1", &gate)).commit("Add orders");
    let run = admin.approve_first_run(&repo);
    gate.wait_for_arrival();

    // The pool shrinks while no server is left, and the servers' disks go with them.
    servers.iter_mut().for_each(Pod::terminate);
    assert_eq!(servers.iter_mut().map(Pod::exit_code).collect::<Vec<_>>(), [Some(0); 2]);
    runner.terminate();
    runner.wait_for_log("draining");
    gate.open();
    assert_eq!(runner.exit_code(), Some(1));
    runner.wait_for_log("has not taken the results");

    let servers = release.start_servers();
    let _runner = start_runner(&release, "default");
    assert_eq!(admin.status_after(&run), "applied");
    assert!(admin.cli("state pull prod").text().contains("orders"));
    assert_eq!(outside.ledger(), ["create orders v1"]);
    release.visitor.signed_in(servers[0].running.exec("reset-password admin").json()["invite"].text());
}

#[test]
fn the_small_mode_tells_clients_apart_finishes_an_apply_before_it_stops_and_grows_into_a_cluster() {
    let (place, backing) = (Node::new(), Backing::create());
    let (outside, repo) = (Outside::create(&place.path("outside")), Repo::create(&place.path("infra")));
    let mut values = values(&outside);
    values["mode"] = "small".into();
    values["trustedProxies"] = json!(["127.0.0.0/8"]);
    values["servers"]["tlsSecret"] = "tls".into();
    values["servers"]["env"]["INTERLOCK_ANONYMOUS_RATE_LIMIT"] = 12.into();
    let mut release = release(&values, &Authority::create(), &backing);
    assert_eq!(release.chart.workloads().count(), 1);
    let mut server = release.start_servers().remove(0);
    let admin = release.visitor.signed_in(&server.running.password_code());

    // An ingress appends the address that it sees to whatever the client claims.
    let from = |host: u8, method, path| {
        let claimed = fastrand::u8(..);
        release.visitor.request(method, path).header("x-forwarded-for", format!("198.51.100.{claimed}, 192.0.2.{host}"))
    };
    let guess = |host| send(from(host, "POST", "/api/v1/login").json(&json!({"name": "admin", "password": "a guess"})));
    assert_eq!([1, 1, 1, 1, 1, 1, 2].map(|host| guess(host).status), [401, 401, 401, 401, 401, 429, 401]);
    assert!((0..100).any(|_| send(from(3, "GET", "/api/v1/me")).status == 429));
    assert_eq!(send(from(4, "GET", "/api/v1/me")).status, 401);

    let gate = outside.gate("apply");
    repo.write("main.tf", outside.gated("orders", "v1", &gate)).commit("Add orders");
    let run = admin.approve_first_run(&repo);
    gate.wait_for_arrival();
    server.terminate();
    server.wait_for_log("shutting down");
    assert_eq!(admin.cli(format!("run show {run}")).json()["status"], "applying");
    gate.open();
    assert_eq!(server.exit_code(), Some(0));

    let mut server = release.start_servers().remove(0);
    assert_eq!(admin.status_after(&run), "applied");
    server.terminate();
    assert_eq!(server.exit_code(), Some(0));

    values["migration"] = json!({"fromClaim": release.chart.get("PersistentVolumeClaim", "")["metadata"]["name"]});
    values["servers"]["replicas"] = 1.into();
    release.chart = Rendered::with(&for_cluster(values, &backing));
    run_hook(&release);
    let _servers = release.start_servers();
    assert!(admin.cli("state pull prod").text().contains("orders"));
    assert_eq!(outside.ledger(), ["create orders v1"]);
}

#[test]
#[ignore = "slow"]
fn one_private_authority_covers_the_database_redis_the_bucket_and_the_servers() {
    let (place, authority) = (Node::new(), Authority::create());
    let (outside, repo) = (Outside::create(&place.path("outside")), Repo::create(&place.path("infra")));
    let (postgres, redis) = (Postgres::start_with_tls(&authority), Redis::start_with_tls(&authority));
    let seaweed = Seaweed::start_with_tls(&authority);
    let mut backing = Backing::in_own(&postgres, &redis, &seaweed);
    // Only the chart names the authority.
    backing.database_url.truncate(postgres.url.find("&sslrootcert").unwrap());
    let mut values = values(&outside);
    values["servers"]["tlsSecret"] = "tls".into();
    values["authority"] = json!({"configMap": "authority"});

    let release = release(&for_cluster(values, &backing), &authority, &backing);
    run_hook(&release);
    let mut servers = release.start_servers();
    let _runner = start_runner(&release, "default");
    let admin = release.visitor.signed_in(&servers[0].running.password_code());
    repo.write("main.tf", outside.resource("orders", "v1")).commit("Add orders");
    assert_eq!(admin.status_after(&admin.approve_first_run(&repo)), "applied");
    assert_eq!(outside.ledger(), ["create orders v1"]);
    assert_lacks("a server's log", servers[0].running.daemon.stderr(), &["WARN", "ERROR"]);
}
