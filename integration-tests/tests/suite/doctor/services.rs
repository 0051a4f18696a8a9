//! What is reached over the network: a cluster's services, a proxy, and a runner's server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use interlock_integration_tests::*;
use serde_json::json;

use super::{Report, doctor_in, doctor_of};

/// Answers every request as a ready server does, with a date that is long past.
fn stranger() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let body = json!({"ready": true, "draining": false, "database": "up", "schema": "current",
                "bucket": "unused", "master_key": "up", "redis": "unused"});
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nDate: Sat, 01 Jan 2000 00:00:00 GMT\r\nConnection: close\r\n\r\n{body}"
            );
        }
    });
    url
}

#[test]
fn a_cluster_is_checked_before_and_after_its_first_start() {
    let (directory, backing) = (tempfile::tempdir().unwrap(), Backing::create());
    let unstarted = |backing: &Backing| {
        let doctor = doctor_in(directory.path(), "--jobs 0 --listen 127.0.0.1:0");
        Report::of(doctor.words(backing.flags()).envs(backing.env()))
    };
    unstarted(&backing)
        .passes()
        .says("database", "ok", &["holds nothing yet"])
        .says("blobs", "ok", &["is empty"])
        .says("redis", "ok", &["answers"])
        .says("clock", "ok", &["the database"]);
    assert!(backing.query("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'").is_empty());
    assert!(backing.blobs().list().is_empty());

    let mut absent = backing.clone();
    absent.database_url = backing.database_url.replace("/test_", "/absent_");
    unstarted(&absent).says("database", "failed", &["--database"]).says("blobs", "skipped", &["database first"]);

    let server =
        Server::start(&directory.path().join("server"), ServerOptions::default().without_runner().on_cluster());
    Report::of(doctor_of(&server)).passes().says("blobs", "ok", &["s3://"]);
    let refused = Report::of(doctor_of(&server).env("AWS_SECRET_ACCESS_KEY", "not-the-secret"));
    refused.says("blobs", "failed", &["AWS_*"]).says("keys", "ok", &["opens the data"]);

    let (mut cut_off, proxy) = (backing.clone(), Proxy::to(stranger().trim_start_matches("http://")));
    proxy.cut();
    cut_off.redis_url = format!("redis://:the-password@{}", proxy.address);
    let report = unstarted(&cut_off);
    report.says("redis", "failed", &["--redis"]);
    assert_lacks("the report", report.0.to_string(), &["the-password"]);
}

#[test]
fn a_public_url_that_leads_nowhere_fails() {
    let world = World::without_runner();
    let proxy = Proxy::to(world.server.url.trim_start_matches("http://"));
    let doctor = || Report::of(doctor_of(&world.server).words(format!("--public-url http://{}", proxy.address)));
    doctor().passes().says("public_url", "ok", &["is ready"]);
    proxy.cut();
    doctor().says("public_url", "failed", &["Cannot reach Interlock"]);
}

#[test]
fn a_runner_tries_its_server_its_token_and_its_clock() {
    let world = World::without_runner();
    let issued = world.admin.call("POST", "/admin/pools/default/tokens", Some(&json!({"name": "one"}))).expect(200);
    let doctor = |url: &str, token: &str| {
        let command = Cli::new(clean_command(binary(), world.root())).words("doctor runner --url").arg(url);
        // Without engines, which saves starting them.
        let command = command.env("PATH", world.root()).env("INTERLOCK_RUNNER_TOKEN", token);
        Report::of(command.arg("--directory").arg(world.root().join("runners")))
    };
    doctor(&world.server.url, issued["token"].text())
        .says("server", "ok", &["is ready"])
        .says("keys", "ok", &["takes this runner's token"])
        .says("clock", "ok", &["the server"])
        .says("engine", "failed", &["PATH"]);
    assert!(!world.root().join("runners").exists());
    doctor(&world.server.url, "another-token").says("keys", "failed", &["refuses this runner"]);
    doctor(&stranger(), "another-token").says("clock", "failed", &["ahead of the server", "timedatectl"]);
}
