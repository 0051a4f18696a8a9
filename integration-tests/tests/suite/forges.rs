//! A repository's connection to its forge, and the comment and statuses on its pull requests.

mod clients;
mod connecting;
mod reports;

use interlock_integration_tests::forges::{BOT, OWNER, Pull, TestForge};
use interlock_integration_tests::*;

fn wait_for_connection(world: &World, field: &str, value: &str) -> serde_json::Value {
    let shown = || Some(world.admin.get("repos/app/forge")).filter(|connection| connection[field] == value);
    wait_for(&format!("the connection's {field} to be {value}"), shown)
}

/// Creates a workspace of `app`, and applies what is committed.
fn deploy(world: &World, name: &str, flags: &str) {
    world.admin.json(format!("workspace create {name} --repo app {flags}"));
    let run = world.admin.settle(&world.admin.newest_run(name));
    if run.status() != "no_changes" {
        world.admin.apply(&run);
    }
}

/// Interlock's comment, which must be its only one.
fn only_comment(forge: &TestForge, pull: &Pull) -> forges::Comment {
    let mut ours: Vec<_> = forge.comments(pull).into_iter().filter(|comment| comment.author.starts_with(BOT)).collect();
    assert_eq!(ours.len(), 1, "{ours:#?}");
    ours.remove(0)
}

#[test]
fn on_a_real_gitea_a_pull_request_is_previewed_merged_signed_and_applied() {
    let (world, forge) = (World::start(), TestForge::start(Forge::Gitea));
    let (outside, web) = (&world.outside, world.outside.resource("web", "v1"));
    forge.add_writer("ann");
    forge.commit("Add orders and web", |repo| {
        repo.write("db/main.tf", outside.guarded("orders", "zone-a")).write("web/main.tf", &web)
    });
    forge.connect(&world.admin, "app");
    assert_eq!(forge.webhooks(), [world.admin.json("repo show app")["webhook_url"].text()]);
    deploy(&world, "db", "--dir db");
    deploy(&world, "web", "--dir web");
    let bo = world.person("bo", "approver");

    let loud = r#"resource "terraform_data" "loud" { for_each = toset(["@ann #1 <img src=x> ` **b** [a](b)"]) }"#;
    let mut pull = forge.open_pull("ann", "Move orders", |repo| {
        repo.write("db/main.tf", outside.guarded("orders", "zone-b")).write("web/main.tf", format!("{web}\n{loud}"))
    });
    forge.wait_for_status(&pull.head, "interlock/db", "failure");
    forge.wait_for_status(&pull.head, "interlock/web", "success");
    forge.wait_for_status(&pull.head, "interlock", "failure");
    forge.wait_for_comment(&pull, "Interlock: blocked");
    let first = forge.wait_for_comment(&pull, "terraform_data.loud");
    let html = forge.rendered(&first);
    assert_says(&html, &["@ann #1 &lt;img src=x&gt; ` **b** [a](b)", "<details>"]);
    assert_lacks("the comment as Gitea shows it", html, &["mention", "ref-issue", "<img", "<strong>b<"]);

    forge.push(&mut pull, |repo| {
        repo.write("db/main.tf", outside.resource("orders", "zone-b")).write("web/main.tf", &web)
    });
    assert_says(&forge.wait_for_status(&pull.head, "interlock", "success").description, &["needs a signature"]);
    assert_eq!(forge.statuses(&pull.head).into_keys().collect::<Vec<_>>(), ["interlock", "interlock/db"]);
    let second = forge.wait_for_comment(&pull, "Interlock: needs a signature");
    let dangers =
        ["Data is at stake", "**replace** `terraform_data.orders`", "prevent destroy removed", &pull.head[..8]];
    assert_says(&second.body, &dangers);
    assert_eq!(outside.ledger(), ["create orders zone-a", "create web v1"]);

    forge.approve(OWNER, &pull);
    let merged = forge.merge(OWNER, &pull);
    forge.wait_for_comment(&pull, "merged, waits for a signature");
    let run = bo.settle(&bo.run_of("db", &merged)).expect("awaiting_approval");
    assert_says(&bo.cli(format!("run show {}", run["id"].text())).text(), &["opened by @ann, approved by @owner"]);
    bo.apply(&run);
    assert_says(&forge.wait_for_comment(&pull, "merged, applied").body, &[run["url"].text()]);
    assert_eq!(outside.ledger()[2..], ["destroy orders zone-a", "create orders zone-b"]);
    assert_eq!(only_comment(&forge, &pull).id, first.id);

    let connection = world.admin.json("forge show app");
    assert!(connection["health"] == "working" && connection["heard_at"].is_string(), "{connection:#}");
}
