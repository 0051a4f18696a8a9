//! The database or the bucket goes away under work.

use std::time::{Duration, Instant};

use interlock_integration_tests::*;
use serde_json::json;

use super::{assert_unavailable, readyz};

fn behind_proxies() -> World {
    World::with(ServerOptions::default().through_proxies().flag("--lease-timeout", "6s"))
}

/// Each way in, at once.
fn assert_every_door_says_503(world: &World, session: &str) {
    let (url, token) = (&world.server.url, &world.admin.token);
    let api = |method, path| request(method, &format!("{url}/api/v1/{path}"));
    let requests = [
        api("GET", "orgs/default/workspaces").bearer_auth(token),
        api("POST", "orgs/default/tokens").bearer_auth(token).json(&json!({"name": "ci", "role": "viewer"})),
        api("GET", "orgs/default/workspaces/prod/backend").basic_auth("any", Some(token)),
        request("GET", &format!("{url}/orgs/default")).header("cookie", session),
        world.webhook.signed(Forge::GitHub, "push", &json!({"ref": "refs/heads/main"})),
    ];
    std::thread::scope(|scope| {
        for request in requests {
            scope.spawn(|| assert_unavailable(&send(request), "cannot reach its database"));
        }
    });
}

/// Sets the admin's password as a browser would, and gives the cookie of the session.
fn session(world: &World) -> String {
    let cookie = |reply: Reply, name: &str| {
        let set = reply.headers.get_all("set-cookie").into_iter().map(|value| value.to_str().unwrap());
        set.filter_map(|value| value.split(';').next()).find(|pair| pair.contains(name)).unwrap().to_owned()
    };
    let stdout = world.server.stdout();
    let link = stdout.split_whitespace().find(|word| word.contains("/invite/")).unwrap();
    let guest = cookie(send(request("GET", link)), "interlock");
    let (token, password) = (guest.split_once('=').unwrap().1, "a good long password");
    let form = [("csrf_token", token), ("password", password), ("repeated", password)];
    cookie(send(request("POST", link).header("cookie", &guest).form(&form)), "interlock_session")
}

/// `hangs` says that no call to the database fails by itself.
fn an_apply_outlasts(fault: fn(&Proxy), hangs: bool) {
    let mut world = behind_proxies();
    let (gate, links, session) = (world.outside.gate("slow"), world.server.shared_links(), session(&world));
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    world.admin.release(&run);
    gate.wait_for_arrival();
    let engine = world.server.engine();

    let (log_before, began) = (world.server.log().lines().count(), Instant::now());
    fault(&links.database);
    assert_every_door_says_503(&world, &session);
    wait_until("the server to be unready", || readyz(&world.server)["database"] == "down");
    gate.open();
    engine.wait_until_gone();
    wait_until("more than a lease to pass", || {
        assert_every_door_says_503(&world, &session);
        began.elapsed() > Duration::from_secs(7)
    });
    if hangs {
        wait_until("a request to be refused without waiting out the database", || {
            assert_every_door_says_503(&world, &session);
            world.server.log().contains("it fails the server's checks")
        });
    }
    links.database.mend();

    wait_until("the server to be ready", || readyz(&world.server)["ready"] == true);
    world.admin.wait_for_status(&run, "applied");
    assert_eq!(world.admin.count_events(&run, "run.interrupted"), 0);
    assert_eq!(world.admin.resources("prod"), ["terraform_data.orders"]);
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
    let log = world.server.log();
    let alarms: Vec<_> = log.lines().skip(log_before).filter(|line| !line.contains("\"INFO\"")).collect();
    assert!(alarms.len() < 15, "{alarms:#?}");
    world.admin.verified_audit();
}

#[test]
fn p5_with_the_database_down_requests_get_503_and_an_apply_finishes() {
    an_apply_outlasts(Proxy::cut, false);
}

#[test]
#[ignore = "slow"]
fn p5_with_the_database_hung_requests_get_503_and_an_apply_finishes() {
    an_apply_outlasts(Proxy::hang, true);
}

/// The bucket goes just before an apply's state and a plan's artifact are stored.
fn work_outlasts_the_bucket(fault: fn(&Proxy)) {
    let world = behind_proxies();
    let (applying, planning, links) = (world.outside.gate("apply"), world.outside.gate("plan"), world.server.links());
    world.repo.write("test/main.tf", world.outside.resource("cache", "v1"));
    let apply = world.plan_first(&world.outside.gated("orders", "v1", &applying), "");
    world.admin.release(&apply);
    applying.wait_for_arrival();
    world.engines.before("plan", &planning.command());
    world.admin.json("workspace create test --repo infra --dir test");
    let plan = world.admin.newest_run("test");
    planning.wait_for_arrival();

    fault(&links.bucket);
    links.redis.cut();
    applying.open();
    planning.open();
    assert_unavailable(&world.admin.call("GET", "workspaces/prod/backend", None), "cannot reach its bucket");
    let down = json!({
        "ready": false, "draining": false, "database": "up", "schema": "current", "bucket": "down",
        "master_key": "up", "redis": "down",
    });
    wait_until("the server to be unready", || readyz(&world.server) == down);
    links.bucket.mend();

    wait_until("the server to be ready without Redis", || readyz(&world.server)["ready"] == true);
    world.admin.wait_for_status(&apply, "applied");
    world.admin.wait_for_status(&plan, "awaiting_approval");
    assert_eq!(world.admin.count_events(&apply, "resource.created"), 1);
    assert_eq!(world.engines.count("plan"), 2);
}

#[test]
fn p5_with_the_bucket_down_no_run_fails_and_no_outcome_is_lost() {
    work_outlasts_the_bucket(Proxy::cut);
}

#[test]
#[ignore = "slow"]
fn p5_with_the_bucket_hung_no_run_fails_and_no_outcome_is_lost() {
    work_outlasts_the_bucket(Proxy::hang);
}

#[test]
#[ignore = "slow"]
fn a_plan_that_reads_shared_outputs_waits_for_the_database() {
    let (world, output) = (behind_proxies(), "output \"vpc\" { value = \"vpc-1\" }\n");
    let (admin, gate) = (&world.admin, world.outside.gate("plan"));
    world.repo.write("app/main.tf", "terraform {}\n");
    world.deploy(output, "");
    world.workspace("app", "--dir app");
    admin.json("outputs share prod app");
    let reader = "resource \"terraform_data\" \"app\" { input = data.terraform_remote_state.prod.outputs }\n";
    let source = admin.json("outputs show prod")["data_source"].text().to_owned();
    world.repo.write("app/main.tf", source + reader).commit("Read the outputs");
    world.engines.before("plan", &gate.command());
    let run = Run(admin.json("run start app"));
    gate.wait_for_arrival();

    world.server.links().database.cut();
    gate.open();
    let is_refused_read = |line: &&str| line.contains("outputs/backend") && line.contains("503");
    wait_until("more refusals than an engine bears by itself", || {
        world.server.log().lines().filter(is_refused_read).count() > 3
    });
    world.server.links().database.mend();
    wait_until("the server to be ready", || readyz(&world.server)["ready"] == true);
    admin.wait_for_status(&run, "awaiting_approval");
}
