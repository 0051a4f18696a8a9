//! Notifications: who is told what, and in how many messages.

mod delivery;
mod email;
pub mod receivers;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use interlock_integration_tests::runners::{SimulatedRunner, queue_plan};
use interlock_integration_tests::*;
use serde_json::json;

use self::receivers::{Hooks, Post};
use crate::drift::records::check;
use crate::policy::agree;
use crate::previews::{Team, thing};

const LOUD: &str = "*Now* <!channel> @here [look](https://elsewhere.example)";
const ACTIVE: [&str; 4] = ["<!channel>", "@here", "](", "https://elsewhere"];
const SECRET: &str = "hunter2-is-the-password";

fn assert_signed(post: &Post, secret: &str) {
    let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
    let signed = format!("{}.{}.{}", post.headers["webhook-id"], post.headers["webhook-timestamp"], post.body);
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap().chain_update(signed).finalize().into_bytes();
    assert_eq!(post.headers["webhook-signature"], format!("v1,{}", STANDARD.encode(mac)));
}

fn titles(posts: &[Post]) -> Vec<String> {
    posts.iter().map(|post| post.json()["title"].text().to_owned()).collect()
}

/// As if the last message about each waiting run were a day old.
fn let_a_day_pass(world: &World) {
    let then = (chrono::Utc::now() - chrono::TimeDelta::days(1)).to_rfc3339();
    world.server.tamper(&format!("UPDATE notices SET told_at = '{then}' WHERE told_at IS NOT NULL")).unwrap();
}

/// A workspace whose last merge was rejected, in which each check finds drift.
fn abandon_a_merge(world: &World) {
    world.deploy(&world.outside.resource("orders", "v1"), "");
    world.admin.json(format!("run reject {}", world.merge(&world.outside.resource("orders", "v2")).id()));
}

#[test]
fn p8_a_merge_is_told_once_by_label_then_reminded_of_and_its_failure_holds_no_secret() {
    let (world, hooks) = (World::start(), Hooks::start());
    let (admin, outside) = (&world.admin, &world.outside);
    world.repo.write("test/main.tf", "terraform {}\n");
    world.deploy(&outside.guarded("orders", "v1"), "--stateful *orders --label prod");
    world.workspace("test", "--dir test").expect("no_changes");
    admin.set_variable("prod PASSWORD --env --secret", SECRET);
    let secret = hooks.channel(admin, "all", "--kind webhook")["secret"].text().to_owned();
    assert_eq!(hooks.channel(admin, "slack", "--kind slack --label prod --label eu")["unused_labels"], json!(["eu"]));
    hooks.channel(admin, "teams", "--kind teams --event guard_weakened,apply_failed");

    let failing = outside.resource_with("orders", "v2", &Outside::provisioner("echo engine-words $PASSWORD; exit 1"));
    world.repo.write("main.tf", failing).write("test/main.tf", outside.resource("cache", "v1"));
    let commit = world.repo.commit(&format!("{LOUD} {SECRET}"));
    let first = world.announce();

    let news = hooks.post("all", 1);
    assert_signed(&news, &secret);
    let news = news.json();
    assert_eq!(
        news["title"],
        "A signature is needed in prod; a guard was weakened in prod; an approval is needed in test"
    );
    assert_eq!((&news["format_version"], &news["type"]), (&json!(1), &json!("notification.news")));
    assert_eq!(news["url"], format!("{}/orgs/default/commits/{commit}", world.server.url));
    assert_eq!(news["items"][0]["subject"], first.id());
    assert_says(news["items"][0]["text"].text(), &["2 items to sign", "loses the data of terraform_data.orders"]);
    assert_says(news["items"][1]["text"].text(), &["terraform_data.orders", "prevent_destroy_removed", OUTSIDER]);
    let slack = hooks.post("slack", 1);
    assert_eq!(slack.json()["text"], "A signature is needed in prod; a guard was weakened in prod");
    let teams = hooks.post("teams", 1).json();
    assert_eq!(teams["attachments"][0]["content"]["body"][0]["inlines"][0]["text"], "A guard was weakened in prod");

    // The guard is no news in a second plan, and the superseded run is not reminded of.
    let run = admin.plan("prod");
    assert_eq!(hooks.post("all", 2).json()["title"], "A signature is needed in prod");
    hooks.post("slack", 2);
    let_a_day_pass(&world);
    let reminder = hooks.post("all", 3).json();
    assert_eq!(reminder["title"], "Reminder: a signature is needed in prod; an approval is needed in test");
    assert_eq!(reminder["items"].each("subject"), [run.id(), admin.newest_run("test").id()]);
    // Each channel is reminded in its own time, and only while the run waits.
    hooks.post("slack", 3);

    admin.release(&run);
    admin.json(format!("run reject {}", admin.newest_run("test").id()));
    let_a_day_pass(&world);
    assert_says(admin.settle(&run).expect("failed").error(), &["engine-words"]);
    assert_eq!(hooks.post("all", 4).json()["title"], "An apply failed in prod");
    assert_says(&hooks.post("teams", 2).body, &["An apply failed in prod", "*Now*"]);
    assert_says(&hooks.post("slack", 4).body, &["An apply failed in prod", "*Now*"]);

    let sent = |hook| hooks.all(hook).into_iter().map(|post| post.body).collect::<String>();
    assert_lacks("chat", sent("slack") + &sent("teams"), &ACTIVE);
    assert_lacks("the messages", sent("all") + &sent("slack") + &sent("teams"), &[SECRET, "engine-words"]);
    assert_eq!(["all", "slack", "teams"].map(|hook| hooks.all(hook).len()), [4, 4, 2]);
}

#[test]
fn a_preview_tells_nobody_and_a_run_that_comes_later_holds_nothing_back() {
    let (team, hooks) = (Team::start(Forge::GitHub, ServerOptions::default()), Hooks::start());
    let (admin, forge) = (&team.world.admin, &team.forge);
    let orders = |version| thing("orders", version).replace('}', &format!("  for_each = toset([{LOUD:?}])\n}}"));
    admin.apply(&admin.settle(&team.add_workspace("db", &[("main.tf", &orders("v1"))], "--stateful *orders*")));
    admin.settle(&team.add_workspace("shop", &[("main.tf", "terraform {}\n")], "--label eu")).expect("no_changes");
    admin.json("order set shop --after db");
    hooks.channel(admin, "all", "--kind webhook");
    hooks.channel(admin, "slack", "--kind slack");
    hooks.channel(admin, "teams", "--kind teams");

    let replacement = orders("a-planned-value");
    team.preview(&team.propose("Replace the orders", "db/main.tf", &replacement)).expect("planned");
    team.preview(&team.propose("Slip", "db/slip.tf", "resource {")).expect("failed");
    let commit = forge.commit("Replace the orders", |repo| {
        repo.write("db/main.tf", &replacement).write("shop/main.tf", thing("cache", "v1"))
    });

    let (news, run) = (hooks.post("all", 1).json(), admin.run_of("db", &commit));
    assert_eq!(news["items"].each("subject"), [run.id()]);
    assert_says(news["items"][0]["text"].text(), &[&format!("terraform_data.orders[{LOUD:?}]")]);
    for chat in ["slack", "teams"].map(|hook| hooks.post(hook, 1).body) {
        assert_says(&chat, &["terraform_data.orders[", "*Now*"]);
        assert_lacks("chat", chat, &[&ACTIVE[..], &["a-planned-value"]].concat());
    }

    // A reminder goes by the labels of its own time.
    admin.json(format!("order skip {}", admin.run_of("shop", &commit).id()));
    assert_eq!(hooks.post("all", 2).json()["title"], "An approval is needed in shop");
    admin.json("channel update all --label eu");
    let_a_day_pass(&team.world);
    assert_eq!(hooks.post("all", 3).json()["title"], "Reminder: an approval is needed in shop");
}

#[test]
#[ignore = "slow"]
fn sixty_runs_of_one_commit_make_one_message_even_across_a_crash() {
    let (mut world, hooks) = (World::without_runner(), Hooks::start());
    let admin = world.admin.clone();
    world.repo.write("main.tf", "").commit("Touch a module that all use");
    hooks.channel(&admin, "all", "--kind webhook");
    hooks.channel(&admin, "slack", "--kind slack --event plan_failed");
    (0..60).for_each(|number| queue_plan(&admin, &format!("root-{number}")));
    let runner = SimulatedRunner::shared(&world, "rack", "namespaces");
    (0..59).for_each(|_| runner.take().fail());

    // What happens later is told, so the plans are not merely slow in coming.
    admin.json("workspace update root-0 --auto-apply true");
    assert_eq!(hooks.post("all", 1).json()["events"], json!(["request"]));
    wait_until("its delivery to be recorded", || admin.json("channel log all")[0]["status"] == "delivered");
    world.server.kill();
    world.server.start_again();
    runner.take().fail();

    let message = hooks.post("all", 2).json();
    assert_eq!(
        (message["title"].text(), message["items"].list().len()),
        ("A plan failed or is blocked in 60 workspaces", 60)
    );
    assert_says(&hooks.post("slack", 1).body, &["in 60 workspaces", "See 40 more"]);
    assert_eq!(["all", "slack"].map(|name| admin.json(format!("channel log {name}")).list().len()), [2, 1]);
}

#[test]
#[ignore = "slow"]
fn drift_is_told_once_and_break_glass_and_an_interruption_at_once() {
    let (mut world, hooks) = (World::with(ServerOptions::default().flag("--lease-timeout", "6s")), Hooks::start());
    let admin = world.admin.clone();
    abandon_a_merge(&world);
    let ann = world.person("ann", "approver");
    hooks.channel(&admin, "all", "--kind webhook --event drift,request,break_glass,apply_interrupted,apply_failed");

    let record = check(&world, "prod")[0].clone();
    assert_eq!(hooks.post("all", 1).json()["items"][0]["subject"], record["id"]);
    check(&world, "prod");
    agree(&admin, &ann, "break-glass grant admin");
    assert_says(hooks.post("all", 2).json()["items"][0]["text"].text(), &["admin", "open break-glass"]);
    admin.cli("break-glass open prod").reason("The database is down").json();
    assert_says(hooks.post("all", 3).json()["items"][0]["text"].text(), &["admin can act alone", "database is down"]);

    let gate = world.outside.gate("apply");
    admin.release(&world.merge(&world.outside.gated("orders", "v3", &gate)));
    gate.wait_for_arrival();
    world.server.runner().signal(Signal::KILL);
    hooks.post("all", 4);
    let expected = [
        "Drift was found in prod",
        "A request was made",
        "Break-glass was opened in prod",
        "An apply was interrupted in prod",
    ];
    assert_eq!(titles(&hooks.all("all")), expected);
}
