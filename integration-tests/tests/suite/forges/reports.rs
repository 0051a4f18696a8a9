//! Comments and statuses, against mocks that are slow to agree.

use interlock_integration_tests::forges::{Limit, OWNER, TestForge};
use interlock_integration_tests::*;

use super::{deploy, only_comment, wait_for_connection};

const SECRET: &str = "hunter2-of-prod";

fn connected(kind: Forge, config: impl FnOnce(&World) -> String) -> (World, TestForge) {
    let (world, forge) = (World::start(), TestForge::start(kind));
    forge.add_writer("ann");
    forge.commit("Begin", |repo| repo.write("prod/main.tf", config(&world)));
    forge.connect(&world.admin, "app");
    deploy(&world, "prod", "--dir prod --stateful terraform_data.orders");
    (world, forge)
}

fn writes(forge: &TestForge, of: &str) -> usize {
    forge
        .mock()
        .calls()
        .iter()
        .filter(|call| call.starts_with('2') && !call.contains(" GET ") && call.contains(of))
        .count()
}

#[test]
fn f17_a_plan_of_two_thousand_resources_is_one_bounded_comment_with_its_destroy_first() {
    let (world, forge) = connected(Forge::GitHub, |world| world.outside.resource("orders", "v1"));
    world.admin.set_variable("prod password --secret", SECRET);
    let config = r#"
        variable "password" {}
        resource "terraform_data" "orders" { triggers_replace = var.password }
        resource "terraform_data" "loud" { for_each = toset(["@ann <b>#1</b>"]) }
        resource "terraform_data" "many" { count = 1999 }"#;
    let pull = forge.open_pull("ann", "Add many", |repo| repo.write("prod/main.tf", config));
    let body = forge.wait_for_comment(&pull, "2001 to add").body;
    assert!((40_000..65_536).contains(&body.len()), "{}", body.len());
    assert_says(&body[..1_000], &["**replace** `terraform_data.orders`", "not the whole review", &world.server.url]);
    assert_says(&body, &["@ann <b>#1</b>"]);
    assert_lacks("the comment", &body, &[SECRET]);
    assert_lacks("the comment's prose", body.split('`').step_by(2).collect::<String>(), &["@ann", "<b>"]);
    only_comment(&forge, &pull);
}

#[test]
fn a_forge_that_fails_or_throttles_changes_no_run_and_is_told_later() {
    let (mut world, forge) = connected(Forge::GitHub, |world| world.outside.resource("orders", "v1"));
    let pull =
        forge.open_pull("ann", "Replace", |repo| repo.write("prod/main.tf", world.outside.resource("orders", "v2")));
    forge.wait_for_comment(&pull, "Interlock: needs a signature");
    let merged = forge.merge(OWNER, &pull);
    forge.wait_for_comment(&pull, "merged, waits for a signature");

    forge.mock().set_failing(true);
    world.admin.apply(&world.admin.settle(&world.admin.run_of("prod", &merged)));
    assert_eq!(world.outside.ledger().last().unwrap(), "create orders v2");
    let errors = wait_for_connection(&world, "health", "failing")["errors"].to_string();
    assert_says(&errors, &["503"]);
    assert_lacks("the connection", errors + &world.server.log(), &[&forge.token]);

    world.server.kill();
    forge.mock().set_failing(false);
    world.server.start_again();
    forge.wait_for_comment(&pull, "merged, applied");
    wait_for_connection(&world, "health", "working");
    only_comment(&forge, &pull);

    forge.mock().throttle(Limit::Secondary, 600);
    for _ in 0..2 {
        assert_says(&world.admin.refused("forge check app"), &["limits how often"]);
    }
    assert_eq!(forge.mock().calls().iter().filter(|call| call.starts_with("403")).count(), 1);
    assert_eq!(world.admin.json("forge show app")["health"], "throttled");
}

#[test]
fn webhooks_that_come_twice_late_or_never_lead_to_the_same_runs_and_reports() {
    let (world, forge) = connected(Forge::GitLab, |_| "locals {}".to_owned());
    let web = |version| world.outside.resource("web", version);
    forge.mock().set_silent(true);
    let mut pull = forge.open_pull("ann", "Add web", |repo| repo.write("prod/web.tf", web("v1")));
    forge.push(&mut pull, |repo| repo.write("prod/web.tf", web("v2")));
    world.admin.json("forge check app");
    forge.wait_for_status(&pull.head, "interlock", "success");
    forge.wait_for_comment(&pull, "Interlock: safe");
    let so_far = || (world.admin.runs("prod").len(), writes(&forge, "/notes"), writes(&forge, &pull.head));
    let before = so_far();
    assert!(before.1 <= 2 && before.2 <= 4, "{before:?}");

    forge.mock().set_silent(false);
    forge.mock().redeliver();
    world.admin.json("forge check app");
    let other = forge.open_pull("ann", "Explain", |repo| repo.write("README.md", "Hello"));
    assert_says(&forge.wait_for_status(&other.head, "interlock", "success").description, &["No workspace"]);
    assert_eq!((so_far(), forge.comments(&other)), (before, Vec::new()));
}

#[test]
fn a_fork_a_conflict_an_overlap_and_a_rename_are_each_told() {
    let (world, forge) = connected(Forge::GitHub, |_| r#"resource "terraform_data" "old" { input = "a" }"#.to_owned());
    forge.add_reader("eve");
    let edit = |name: &str, input: &str| format!(r#"resource "terraform_data" "{name}" {{ input = "{input}" }}"#);
    let rename = forge.open_pull("ann", "Rename", |repo| repo.write("prod/main.tf", edit("new", "a")));
    assert_says(&forge.wait_for_comment(&rename, "How to avoid a destroy").body, &["from = terraform_data.old"]);

    let fork = forge.open_fork_pull("eve", "Edit", |repo| repo.write("prod/main.tf", edit("old", "b")));
    forge.wait_for_comment(&fork, "waits for a person to allow this commit");
    // It is pending before the head is examined too, and the comment can be a step ahead of it.
    wait_until("the status to ask for an allowance", || {
        forge.wait_for_status(&fork.head, "interlock", "pending").description.contains("allow")
    });
    world.admin.json(format!("pull allow app {} --commit {}", fork.number, fork.head));
    forge.wait_for_status(&fork.head, "interlock", "success");
    forge.wait_for_comment(&rename, "also changes `terraform_data.old` in `prod`");

    forge.commit("Get ahead", |repo| repo.write("prod/main.tf", edit("old", "c")));
    assert_says(&forge.wait_for_comment(&rename, "merge conflict").body, &["`prod/main.tf`"]);
    forge.wait_for_status(&rename.head, "interlock", "failure");
    forge.close(&rename);
    forge.wait_for_comment(&rename, "closed without a merge");
}

#[test]
fn a_refused_status_holds_up_no_comment_and_is_sent_once_it_is_allowed() {
    let (world, forge) = (World::start(), TestForge::start(Forge::GitHub));
    forge.add_writer("ann");
    forge.commit("Begin", |repo| repo.write("main.tf", "locals {}"));
    forge.connect_as_app(&world.admin, "app");
    deploy(&world, "prod", "");
    forge.mock().set_app_permission("statuses", "read");

    let pull = forge.open_pull("ann", "Add web", |repo| repo.write("web.tf", world.outside.resource("web", "v1")));
    let comment = forge.wait_for_comment(&pull, "Interlock: safe");
    assert_says(&wait_for_connection(&world, "health", "failing")["errors"].to_string(), &["pull request 1", "403"]);
    assert!(forge.statuses(&pull.head).is_empty());

    forge.delete_comment(&comment);
    forge.mock().set_app_permission("statuses", "write");
    world.admin.json("forge check app");
    forge.wait_for_status(&pull.head, "interlock", "success");
    assert_eq!(forge.wait_for_comment(&pull, "Interlock: safe").body, comment.body);
    wait_for_connection(&world, "health", "working");
}
