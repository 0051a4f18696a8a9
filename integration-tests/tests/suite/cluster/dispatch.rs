//! Handing out work on several servers: through Redis, without it, and when claims race.

use std::collections::{BTreeSet, HashSet};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;
use redis::streams::StreamInfoConsumersReply;
use serde_json::json;

const SEARCH: &str = "searching the queue";
const IN_VAIN: &str = "waited for Redis in vain";
const BY_OFFER: &str = r#""cause":"Offer""#;

fn options(backing: Backing) -> ServerOptions {
    let log = "warn,interlock=info,interlock_control::jobs::claim=debug,interlock_store::signals::rates=debug";
    ServerOptions::default().on(backing).without_runner().env("INTERLOCK_LOG", log)
}

fn start(options: ServerOptions) -> World {
    let world = World::with(options);
    world.repo.write("main.tf", "").commit("Add the configuration");
    world
}

fn count(server: &Server, phrase: &str) -> usize {
    server.log().matches(phrase).count()
}

fn ask<T: redis::FromRedisValue>(redis: &Redis, words: &str) -> T {
    let mut words = words.split(' ');
    let mut connection = redis::Client::open(redis.url.as_str()).unwrap().get_connection().unwrap();
    redis::cmd(words.next().unwrap()).arg(words.collect::<Vec<_>>()).query(&mut connection).unwrap()
}

/// Queues a plan through the world's server while a runner waits on `other`. Says whether an offer woke it.
fn hand_over(world: &World, other: &Server, runner: &SimulatedRunner) -> bool {
    let (searches, offers) = (count(other, SEARCH), count(other, BY_OFFER));
    let workspace = format!("w{searches}");
    std::thread::scope(|scope| {
        let job = scope.spawn(|| runner.at(other).take());
        wait_until("the runner to wait", || count(other, SEARCH) > searches);
        queue_plan(&world.admin, &workspace);
        assert_eq!(job.join().unwrap().workspace(), workspace);
    });
    count(other, BY_OFFER) > offers
}

#[test]
fn a_piece_of_work_wakes_one_of_many_waiting_runners_on_other_servers() {
    const RUNNERS: usize = 40;
    const PLANS: usize = 12;
    let world = start(options(Backing::migrated()));
    let others = [(); 2].map(|()| world.another_server(|options| options));
    let first = SimulatedRunner::shared(&world, "fleet", "namespaces");
    let runners: Vec<_> =
        (0..RUNNERS).map(|n| first.beside(&format!("r{n}"), "namespaces").at(&others[n % 2])).collect();
    let in_all = |phrase| others.iter().map(|server| count(server, phrase)).sum::<usize>();
    let (sender, briefs) = mpsc::channel();
    std::thread::scope(|scope| {
        for runner in &runners {
            scope.spawn(|| sender.send(runner.ask(60).expect(200)).unwrap());
        }
        wait_until("all to wait", || world.server.query("SELECT COUNT(*) FROM runners") == [RUNNERS.to_string()]);
        let (began, before) = (Instant::now(), in_all(SEARCH));
        for number in 0..PLANS {
            queue_plan(&world.admin, &format!("w{number}"));
            assert_eq!(briefs.recv_timeout(DEADLINE).unwrap()["workspace"], format!("w{number}"));
        }
        // The fetch that follows a new workspace may offer its run again. Each server sweeps every two seconds.
        let (searches, sweeps) = (in_all(SEARCH) - before, began.elapsed().as_secs() as usize + 2);
        assert!(searches <= 2 * PLANS + sweeps + 4, "{searches} searches");
        assert!(in_all(BY_OFFER) >= PLANS / 2, "only the sweep found the work");

        // Only a signal ends these claims before their minute is over.
        runners.iter().for_each(|runner| runner.at(&world.server).leave());
        for _ in PLANS..RUNNERS {
            assert!(briefs.recv_timeout(Duration::from_secs(20)).unwrap().is_null());
        }
    });
}

#[test]
fn work_goes_on_while_redis_is_down_flushed_or_hung_and_redis_is_used_again_by_itself() {
    let mut redis = Redis::start();
    redis.stop();
    let world = start(options(Backing::migrated().with_redis(&redis)).through_proxies());
    let other = world.another_server(|options| options);
    let (servers, runner) = ([&world.server, &other], SimulatedRunner::shared(&world, "simulated", "namespaces"));
    let hand_over = || hand_over(&world, &other, &runner);
    // This waits behind the poll with which a server starts. That would offer a waiting run to its own claims.
    world.admin.at(&other).json("repo sync infra");
    assert!(!hand_over());
    assert_eq!(send(request("GET", &format!("{}/readyz", other.url))).status, 200);
    assert_says(&other.log(), &["Redis cannot be used"]);

    redis.start_again();
    wait_until("an offer after the start", hand_over);
    redis.flush();
    wait_until("an offer after the flush", hand_over);

    let waits = || count(&world.server, IN_VAIN);
    let (warnings, waited) = (count(&other, "Redis cannot be used"), waits());
    servers.iter().for_each(|server| server.links().redis.hang());
    (0..10).for_each(|_| _ = world.admin.get("/me"));
    assert!(waits() - waited <= 2, "call after call waited for Redis");
    hand_over();
    wait_until("the hang to be noticed", || count(&other, "Redis cannot be used") > warnings);
    servers.iter().for_each(|server| server.links().redis.mend());
    wait_until("an offer after the hang", hand_over);
    assert_lacks("the log", other.log(), &[url::Url::parse(&redis.url).unwrap().password().unwrap()]);
}

#[test]
#[ignore = "slow"]
fn redis_keeps_only_short_streams_that_expire_and_forgets_dead_servers() {
    let redis = Redis::start();
    let world = start(options(Backing::migrated().with_redis(&redis)));
    let (mut other, runner) =
        (world.another_server(|options| options), SimulatedRunner::shared(&world, "simulated", "namespaces"));
    wait_until("an offer", || hand_over(&world, &other, &runner));
    let stream = ask::<Vec<String>>(&redis, "KEYS interlock:v1:*:work:pool-default").remove(0);
    let consumers = || ask::<StreamInfoConsumersReply>(&redis, &format!("XINFO CONSUMERS {stream} servers")).consumers;
    let dead = consumers().remove(0).name;
    other.kill();
    wait_until("the dead consumer to be idle", || consumers()[0].idle > 5000);
    assert!(runner.ask(1).expect(200).is_null());
    assert!(consumers().iter().all(|consumer| consumer.name != dead));

    (0..70).for_each(|number| queue_plan(&world.admin, &format!("many-{number}")));
    assert_eq!(ask::<usize>(&redis, &format!("XLEN {stream}")), 64);
    let keys: Vec<String> = ask(&redis, "KEYS *");
    assert!(keys.iter().all(|key| ask::<i64>(&redis, &format!("TTL {key}")) != -1), "{keys:?}");
}

#[test]
fn a_rate_limit_holds_across_servers_over_tls_and_on_each_server_without_redis() {
    let authority = Authority::create();
    let mut redis = Redis::start_with_tls(&authority);
    let trusting = format!("{}?sslrootcert={}", redis.url, authority.certificate.display());
    let limited = options(Backing::migrated()).flag("--anonymous-rate-limit", "4").flag("--trusted-proxy", "127.0.0.1");
    let world = World::with(limited.flag("--redis", &trusting));
    let other = world
        .another_server(|options| options.flag("--redis", &redis.url).env("SSL_CERT_FILE", &authority.certificate));

    let mut third = Server::unstarted(&world.root().join("third"), world.server.options_for_another());
    for (wrong, cause) in [
        ("?sslrootcert=missing.pem", "missing.pem cannot be read"),
        ("?ca=x", "sslrootcert"),
        ("/one", "database number"),
    ] {
        third.set_flag("--redis", &format!("{}{wrong}", redis.url));
        let refusal = third.try_start().unwrap_err();
        assert_says(&refusal, &[cause, "Check --redis"]);
        assert_lacks("the refusal", refusal, &[url::Url::parse(&redis.url).unwrap().password().unwrap()]);
    }
    third.set_flag("--redis", &redis.url);
    third.start_again();
    wait_until("the unknown authority to be named", || count(&third, "UnknownIssuer") > 0);
    drop(third);

    // Last, since the allowance gains a call every 15 seconds.
    let servers = [&world.server, &other];
    let call = |server: &Server, from: &str| {
        send(request("GET", &format!("{}/api/v1/me", server.url)).header("x-forwarded-for", from))
    };
    wait_until("both to connect", || servers.iter().all(|server| count(server, "connected to Redis") > 0));
    let mut addresses = (0..).map(|number: u32| format!("10.0.{}.{}", number / 256, number % 256));
    let (address, replies) = wait_for("six calls that Redis counts in time", || {
        let address = addresses.next().unwrap();
        let replies = [0, 1, 0, 1, 0, 1].map(|server: usize| call(servers[server], &address));
        let statuses = replies.each_ref().map(|reply| reply.status);
        let is_shared = statuses == [401, 401, 401, 401, 429, 429];
        // A server that has waited a quarter of a second for Redis counts alone for a while. Only that is an excuse.
        let has_missed = |server: &Server| count(server, IN_VAIN) + count(server, "Redis cannot be used") > 0;
        assert!(is_shared || servers.into_iter().any(has_missed), "{statuses:?}");
        is_shared.then_some((address, replies))
    });
    for refusal in &replies[4..] {
        assert_eq!(refusal.expect(429)["code"], "rate_limited");
        assert!((1..=15).contains(&refusal.headers["retry-after"].to_str().unwrap().parse::<u32>().unwrap()));
    }

    // It remembers the two calls that it let pass.
    redis.stop();
    assert_eq!([(); 3].map(|()| call(&other, &address).status), [401, 401, 429]);
}

#[test]
fn p9_racing_claims_on_two_servers_bind_a_token_to_one_organization_and_keep_quotas() {
    const ORGS: usize = 4;
    let world = start(options(Backing::migrated()));
    let other = world.another_server(|options| options);
    for org in 0..ORGS {
        let admin = tenant(&world, &format!("org{org}"));
        (0..5).for_each(|number| queue_plan(&admin, &format!("org{org}-{number}")));
    }
    let race = |token: &str, confinement: &str, runners: usize| -> Vec<String> {
        let first = SimulatedRunner::shared(&world, token, confinement);
        let runner = |n: usize| first.beside(&format!("r{n}"), confinement).at([&world.server, &other][n % 2]);
        let briefs: Vec<_> = std::thread::scope(|scope| {
            let claims: Vec<_> =
                (0..runners).map(runner).map(|runner| scope.spawn(move || runner.ask(0).expect(200))).collect();
            claims.into_iter().map(|claim| claim.join().unwrap()).collect()
        });
        briefs.iter().filter_map(|brief| Some(brief["workspace"].as_str()?.to_owned())).collect()
    };
    let orgs = |jobs: &[String]| jobs.iter().map(|workspace| workspace[..4].to_owned()).collect::<BTreeSet<_>>();

    // The slow write keeps the first binding open until the other claims have read the token.
    let slow = "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END $$;
        CREATE TRIGGER linger BEFORE UPDATE ON runner_tokens FOR EACH ROW WHEN (NEW.bound_to IS NOT NULL) EXECUTE FUNCTION linger()";
    world.server.tamper(slow).unwrap();
    let unsealed = race("unsealed", "none", 4);
    assert_eq!(orgs(&unsealed).len(), 1, "{unsealed:?}");
    assert_eq!(world.server.query("SELECT COUNT(*) FROM audit_events WHERE kind = 'runner.bound'"), ["1"]);

    for org in 0..ORGS {
        world.admin.call("PUT", &format!("/admin/quotas/org{org}"), Some(&json!({"jobs": 2}))).expect(200);
    }
    let sealed = race("sealed", "namespaces", 12);
    let all: Vec<String> = [unsealed.clone(), sealed.clone()].concat();
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len(), "a run started twice: {all:?}");
    assert_eq!(orgs(&all).len(), ORGS);
    for org in orgs(&sealed) {
        assert!(all.iter().filter(|workspace| workspace.starts_with(&org)).count() <= 2, "{all:?}");
    }
}

#[test]
#[ignore = "slow"]
fn under_load_a_job_costs_few_searches_and_a_run_the_same_with_ten_times_the_history() {
    let sizes = load::Sizes { workspaces: 1000, orgs: 10, runners: 20, duration: 8, ..load::Sizes::FULL };
    let [young, old] = load::measure(&sizes.with_environment());
    assert!(young.searches < 8.0, "{young:?}");
    assert!(old.statements < young.statements * 1.2 && old.pages < young.pages * 1.5, "{young:?} {old:?}");
}
