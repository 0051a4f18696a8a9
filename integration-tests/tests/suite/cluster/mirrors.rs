//! Git on several servers, each with a mirror of its own that may be stale or empty.

mod router;

use std::path::Path;
use std::time::Instant;

use interlock_integration_tests::runners::SimulatedRunner;
use interlock_integration_tests::*;
use serde_json::json;

use self::router::start_routed_runner;
use crate::previews::{Team, thing};

const TOKEN: &str = "the-hosts-token";

/// No server has a runner of its own.
fn options() -> ServerOptions {
    ServerOptions::default().on_cluster().without_runner()
}

fn two_more(world: &World) -> [Server; 2] {
    std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| world.another_server(|same| same))).map(|starting| starting.join().unwrap())
    })
}

/// As when a pod is replaced.
fn lose_mirrors(data: &Path) {
    // A fetch in the background may still be adding files.
    wait_until("the mirrors to go", || std::fs::remove_dir_all(data.join("git")).is_ok() || !data.join("git").exists());
}

/// The world's repository as `app`, over HTTP, with the workspace `prod`.
fn hosted(world: &World) -> (GitHost, Webhook) {
    world.repo.write("main.tf", thing("orders", "v1")).commit("Add the orders");
    let host = GitHost::serve(&world.repo, TOKEN);
    let added = world.admin.cli(format!("repo add app {} --token-stdin", host.url)).stdin(TOKEN).json();
    world.admin.json("workspace create prod --repo app");
    world.admin.json("repo sync app");
    (host, Webhook::of(&added))
}

#[test]
fn p2_p4_a_change_keeps_its_authors_and_its_past_on_servers_that_never_saw_it() {
    let world = World::with(options());
    let [second, third] = two_more(&world);
    let (admin, repo, outside) = (&world.admin, &world.repo, &world.outside);
    let _runner = start_routed_runner(&world, [&world.server, &second, &third]);
    let lose_all = || [&world.server, &second, &third].map(|server| lose_mirrors(&server.data()));
    let ann = world.person("ann", "approver");
    repo.write("README.md", "Ours").commit_as(&admin.email(), "Begin");
    world.deploy(&outside.resource("orders", "v1"), "");

    let replaced = repo.write("main.tf", outside.resource("orders", "v2")).commit_as(&ann.email(), "Replace them");
    repo.touch().commit("An innocent commit on top");
    let run = admin.settle(&world.announce()).expect("awaiting_approval");
    assert_says(&ann.at(&second).sign_off(&run).refused(), &["wrote or committed"]);
    assert_eq!(run["review"]["lines"][0]["edit"]["commit"]["id"], *replaced);
    assert!(!run["items"].each("kind").contains(&"history_rewritten"));
    lose_all();
    let applied = admin.at(&third).apply(&run);

    // Neither the repository nor any server's disk has the applied commit any more.
    repo.git("reset --hard HEAD~2");
    let rewritten = repo.write("main.tf", outside.resource("orders", "v2")).commit_as(&ann.email(), "Once more");
    repo.git("reflog expire --expire=now --all");
    repo.git("gc --prune=now");
    lose_all();
    let run = admin.settle(&world.announce()).expect("awaiting_approval");
    assert_eq!(run["items"].each("kind"), ["history_rewritten"]);
    assert_eq!(run["commits"].each("id"), [&*rewritten], "the history that both share is no part of the change");
    assert_eq!(run["signers"], json!(["admin"]));
    let check = repo.while_unreachable(|| admin.settle(&Run(admin.json("drift check prod")))).expect("planned");
    assert_eq!(check["commit"], applied["commit"]);

    world.server.tamper("DELETE FROM kept_commits").unwrap();
    let check = admin.settle(&Run(admin.json("drift check prod"))).expect("failed");
    assert_says(check.error(), &[applied["commit"].text(), "no longer in the repository", "Push it to any branch"]);
}

#[test]
fn p2_a_fetch_that_another_server_overtakes_moves_nothing_back() {
    let world = World::with(options());
    let second = world.another_server(|same| same);
    let ((host, _), repo) = (hosted(&world), &world.repo);
    let (slow, quick) = (&world.admin, world.admin.at(&second));
    let planned = || quick.runs("prod").iter().map(|run| run["commit"].text().to_owned()).collect::<Vec<_>>();
    let first = repo.head();

    repo.write("main.tf", thing("orders", "v2")).commit("Seen by the slow server only");
    host.overtake(
        || drop(slow.json("repo sync app")),
        || {
            repo.write("main.tf", thing("orders", "v3")).commit("The newest");
            quick.json("repo sync app");
        },
    );
    let newest = repo.head();
    assert_eq!(planned(), [&*newest, &*first]);

    // The fetch that overtakes finds nothing new, and still knows better.
    repo.write("main.tf", thing("orders", "v4")).commit("Withdrawn at once");
    repo.git("branch withdrawn");
    host.overtake(
        || drop(slow.json("repo sync app")),
        || {
            repo.git("reset --hard HEAD~1");
            quick.json("repo sync app");
        },
    );
    assert_eq!(planned(), [&*newest, &*first]);
    quick.newest_run("prod").expect("queued");
}

#[test]
fn a_plan_waits_for_its_git_host_without_holding_a_runner() {
    let world = World::with(options());
    let ((host, _), admin) = (hosted(&world), &world.admin);
    let (run, runner) = (admin.newest_run("prod"), SimulatedRunner::shared(&world, "one", "namespaces"));
    let job = runner.take();
    wait_until("the commit to be kept", || !world.server.query("SELECT pack FROM kept_commits").is_empty());
    host.set_failing(true);
    lose_mirrors(&world.server.data());
    assert_eq!(job.call("GET", "source", None).status, 200, "the bucket has it");

    // A job gives up its runner once it is ten seconds old, so the test sets its age.
    world.server.tamper("UPDATE jobs SET created_at = now() + interval '1 hour'").unwrap();
    // As for a history that is too large to keep.
    world.server.tamper("UPDATE kept_commits SET pack = NULL").unwrap();
    lose_mirrors(&world.server.data());
    let refused = job.call("GET", "source", None);
    assert!(refused.status == 503 && refused.body.contains("git host"), "{}", refused.body);
    admin.show(&run).expect("planning");

    world.server.tamper("UPDATE jobs SET created_at = now() - interval '1 minute'").unwrap();
    job.call("GET", "source", None).expect(409);
    job.fail();
    assert_says(admin.show(&run).expect("queued")["waiting"].text(), &["waits for the repository", "has expired"]);
    assert!(runner.gets_nothing());
    assert!(!world.server.log().contains(TOKEN));

    host.set_failing(false);
    admin.json("repo sync app");
    assert_eq!(runner.take().call("GET", "source", None).status, 200);
}

#[test]
fn servers_share_the_polls_make_up_for_a_lost_webhook_and_drop_a_removed_repository() {
    let mut world = World::with(options().flag("--poll-interval", "400ms"));
    let others = two_more(&world);
    let ((_host, _), admin) = (hosted(&world), world.admin.at(&others[0]));

    // A poll that is overtaken asks the host again, but records at most one fetch. Three may be under way already.
    let recorded = || world.server.query("SELECT fetches FROM repos WHERE name = 'app'")[0].parse::<u64>().unwrap();
    let (began, before) = (Instant::now(), recorded());
    wait_until("some polls", || recorded() >= before + 12);
    assert!(began.elapsed().as_millis() >= 7 * 300, "12 polls took only {:?}", began.elapsed());

    world.server.kill();
    admin.run_of("prod", &world.repo.write("main.tf", thing("orders", "v2")).commit("Nobody hears of it"));
    assert_eq!(admin.runs("prod").len(), 2);

    let mirrors = |server: &Server| std::fs::read_dir(server.data().join("git")).map_or(0, Iterator::count);
    admin.json("workspace delete prod");
    for name in ["app", "infra"] {
        admin.at(&others[1]).json(format!("repo sync {name}"));
        admin.json(format!("repo remove {name}"));
    }
    world.server.start_again();
    wait_until("the mirrors to go", || others.iter().chain([&world.server]).all(|server| mirrors(server) == 0));
    assert_eq!(world.server.query("SELECT commit_id FROM kept_commits"), [""; 0]);
}

#[test]
fn f19_a_preview_is_made_once_and_planned_on_servers_that_lack_its_merge() {
    let team = Team::start(Forge::GitHub, options());
    let (world, forge) = (&team.world, &team.forge);
    let [second, third] = two_more(world);
    let (admin, servers) = (&world.admin, [&world.server, &second, &third]);
    let first = team.add_workspace("shop", &[("main.tf", &thing("orders", "v1"))], "");
    admin.json(format!("run cancel {}", first.id()));
    let previews = || Vec::from_iter(admin.runs("shop").into_iter().filter(|run| run["kind"] == "preview"));

    forge.mock().set_silent(true);
    let pull = team.propose("Add a cache", "shop/cache.tf", &thing("cache", "v1"));
    forge.commit("Describe it", |repo| repo.write("README.md", "The shop"));
    std::thread::scope(|scope| {
        for client in servers.map(|server| admin.at(server)) {
            scope.spawn(move || client.json("pull sync app"));
        }
    });
    let _runner = start_routed_runner(world, servers);
    let preview = team.preview(&pull).expect("planned");
    assert_eq!(preview.lines(), ["create terraform_data.cache", "create terraform_data.orders"]);
    assert_ne!(preview["commit"], *pull.head);
    assert_eq!(previews().len(), 1);

    // A server that never had that merge still sees that the new one reads the same.
    let base = forge.commit("Say more", |repo| repo.write("README.md", "The whole shop"));
    lose_mirrors(&second.data());
    admin.at(&second).json("pull sync app");
    let seen = team.seen_when(&pull, |seen| seen["base_commit"] == *base);
    assert_eq!(seen["previews"][0]["run"]["id"], preview.id());
    assert_eq!(previews().len(), 1);
}
