//! Blobs in a bucket.

mod keys;

use std::net::TcpListener;

use interlock_integration_tests::*;
use serde_json::{Value, json};

const MARKER: &str = "installation.json";

/// A world with the workspace `prod`, whose runs stay queued.
fn idle(options: ServerOptions) -> World {
    let world = World::with(options.without_runner());
    world.repo.write("main.tf", "").commit("Add the configuration");
    world.admin.json("workspace create prod --repo infra");
    world
}

/// Each word takes 16 bytes that hardly compress.
fn state_of(words: u64, mark: &str) -> Value {
    let mut random = fastrand::Rng::with_seed(words);
    let ids: String = (0..words * 16).map(|_| random.alphanumeric()).collect();
    let outputs = json!({"ids": {"value": ids, "type": "string"}, "mark": {"value": mark, "type": "string"}});
    json!({"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "one", "outputs": outputs, "resources": []})
}

#[test]
fn p5_a_server_starts_only_on_its_own_installations_blobs() {
    let world = idle(ServerOptions::default().on_cluster());
    let (own, empty) = (world.server.backing().unwrap(), Backing::create());
    let refusal = |options: ServerOptions| {
        let root = tempfile::tempdir_in(world.root()).unwrap();
        Server::unstarted(root.path(), options).try_start().unwrap_err()
    };
    let second = || world.server.options_for_another();
    // The running server keeps its repository's commit whenever it gets to that.
    let stored = || Vec::from_iter(own.blobs().list().into_iter().filter(|name| !name.contains("/commits/")));
    let before = stored();

    assert_says(&refusal(second().without("--blobs")), &["they are in a bucket", "--blobs"]);
    assert_says(&refusal(second().flag("--blobs", &empty.blobs_url)), &["none of this installation's blobs"]);
    assert_says(&refusal(second().flag("--database", &empty.database_url)), &["is in use", "is empty"]);
    assert_says(&refusal(second().without("--database")), &["is in use", "is empty"]);
    empty.blobs().write(MARKER, r#"{"format_version": 1, "installation": "another"}"#);
    assert_says(&refusal(second().flag("--blobs", &empty.blobs_url)), &["another installation"]);
    assert_says(&refusal(second().flag("--blobs", "s3://never-made/main")), &["never-made", "bucket exists"]);

    for wrong in [second().env("AWS_SECRET_ACCESS_KEY", "hunter2"), second().flag("--blobs", "s3://key:hunter2@b/p")] {
        let told = refusal(wrong);
        assert_says(&told, &["cannot be used", "AWS_"]);
        assert_lacks("the refusal", &told, &["hunter2"]);
    }
    let metadata = TcpListener::bind("127.0.0.1:0").unwrap();
    let keyless = second().env("AWS_METADATA_ENDPOINT", format!("http://{}", metadata.local_addr().unwrap()));
    assert_says(&refusal(keyless.env("AWS_ACCESS_KEY_ID", "").env("AWS_SECRET_ACCESS_KEY", "")), &["no credentials"]);
    metadata.set_nonblocking(true).unwrap();
    assert!(metadata.accept().is_err(), "nobody asked for an instance's role");
    assert_eq!(stored(), before);
}

#[test]
fn p5_a_directory_that_has_lost_its_blobs_stops_the_start_and_says_how_to_go_on() {
    let mut world = idle(ServerOptions::default().on_one_machine());
    world.server.stop();
    let (blobs, moved) = (world.server.data().join("blobs"), world.root().join("moved"));
    std::fs::rename(&blobs, &moved).unwrap();
    let marker = std::fs::read_to_string(moved.join(MARKER)).unwrap();
    assert_says(&world.server.try_start().unwrap_err(), &["none of this installation's blobs", &marker]);
    world.server.blobs().write(MARKER, &marker);
    world.server.start_again();
    assert_says(&world.admin.refused("state pull prod"), &["is missing"]);
}

#[test]
fn a_bucket_in_trouble_loses_no_state_and_fails_no_run_and_its_keys_reach_no_job() {
    let mut world =
        World::with(ServerOptions::default().through_proxies().env("INTERLOCK_LOG", "info,interlock_api=debug"));
    let (admin, links, blobs) = (world.admin.clone(), world.server.shared_links(), world.server.blobs());
    let (planning, applying) = (world.outside.gate("plan"), world.outside.gate("apply"));
    let seen = world.outside.path("environment");
    world.engines.before("plan", &format!("env > {}\n{}", seen.display(), planning.command()));
    world.repo.write("main.tf", world.outside.gated("orders", "v1", &applying)).commit("Add the configuration");
    admin.json("workspace create prod --repo infra");
    let run = admin.newest_run("prod");
    let pull = || admin.cli("state pull prod").refused();
    let cut_off_at = |gate: &Gate, route: &str| {
        gate.wait_for_arrival();
        links.bucket.cut();
        assert_says(&pull(), &["cannot reach its bucket"]);
        gate.open();
        wait_until("the runner to be turned away", || {
            world.server.log().lines().any(|line| line.contains(route) && line.contains(r#""status":503"#))
        });
        links.bucket.mend();
    };
    cut_off_at(&planning, "/artifact");
    admin.release(&admin.wait_for_status(&run, "awaiting_approval"));
    cut_off_at(&applying, "/states/");
    admin.wait_for_status(&run, "applied");
    assert_eq!(admin.resources("prod"), ["terraform_data.orders"]);
    assert_eq!(admin.count_events(&run, "resource.created"), 1);

    let runners = std::fs::read(format!("/proc/{}/environ", world.server.runner().pid)).unwrap();
    for (place, environment) in [("the runner", runners), ("the job", std::fs::read(seen).unwrap())] {
        assert_says(&String::from_utf8_lossy(&environment), &["PATH="]);
        assert_lacks(place, environment, &["AWS_", "INTERLOCK_DATABASE", "INTERLOCK_REDIS", "INTERLOCK_BLOBS"]);
    }

    // Only a bucket that is still the installation's can say that a blob is missing.
    let marker = blobs.read(MARKER);
    blobs.list().iter().filter(|name| name.contains("/state/")).for_each(|name| blobs.remove(name));
    blobs.remove(MARKER);
    assert_says(&pull(), &["cannot reach its bucket"]);
    blobs.write(MARKER, marker);
    assert_says(&pull(), &["is missing"]);
}

#[test]
#[ignore = "slow"]
fn a_bucket_with_a_private_authority_takes_large_states_and_is_not_waited_for() {
    let authority = Authority::create();
    let seaweed = Seaweed::start_with_tls(&authority);
    // After its start, SeaweedFS holds its second write for longer than a server waits.
    let elsewhere = Backing::create().with_seaweed(&seaweed).blobs();
    ["first", "second", "third"].into_iter().for_each(|name| elsewhere.write(name, name));
    let options = ServerOptions::default().on(Backing::migrated().with_seaweed(&seaweed)).through_proxies();
    let root = tempfile::tempdir().unwrap();
    assert_says(&Server::unstarted(root.path(), options.clone()).try_start().unwrap_err(), &["certificate"]);

    let world = idle(options.env("AWS_CA_BUNDLE", &authority.certificate));
    let large = state_of(1 << 20, "in parts");
    world.admin.push_state("prod", &large).json();
    assert!(world.admin.state("prod")["outputs"] == large["outputs"]);

    // It hangs for good, and the bucket's client has no limit for an answer, so only the server's own ends the call.
    world.server.links().bucket.hang();
    assert_says(&world.admin.refused("state pull prod"), &["cannot reach its bucket"]);
}
