//! What GitHub and GitLab do in their own ways: pages, rate limits, roles, forks and squashes.

use interlock_integration_tests::forges::{Limit, OWNER, TestForge};
use interlock_integration_tests::*;
use serde_json::json;

use super::{deploy, only_comment};

#[test]
fn github_is_read_to_the_last_page_and_left_alone_at_its_limit() {
    let (world, forge) = pages_limits_and_squashes(Forge::GitHub, "403");
    wait_until("a poll that costs nothing", || {
        world.admin.json("forge check app");
        forge.mock().calls().iter().any(|call| call.starts_with("304 GET") && call.ends_with("/pulls"))
    });
}

#[test]
#[ignore = "slow"]
fn gitlab_is_read_to_the_last_page_and_left_alone_at_its_limit() {
    pages_limits_and_squashes(Forge::GitLab, "429");
}

fn pages_limits_and_squashes(kind: Forge, limited: &str) -> (World, TestForge) {
    let (world, forge) = (World::start(), TestForge::start(kind));
    let (admin, web) = (&world.admin, |version| world.outside.resource("web", version));
    let token = forge.add_writer("ann");
    forge.add_reader("eve");
    forge.commit("Begin", |repo| repo.write("prod/main.tf", "locals {}"));
    let added = forge.connect(admin, "app");
    assert_eq!(added["forge"]["token_expires_at"], "2099-01-01T00:00:00Z");
    deploy(&world, "prod", "--dir prod");

    // One who may only write is enough, unless a webhook is to be installed.
    let spare = forge.repo_add(admin, "spare").words("--webhook manual --status-name spare --token-stdin");
    assert_eq!(spare.stdin(token).json()["forge"]["missing"], json!([]));
    assert_says(&admin.json("forge connect spare --webhook auto")["missing"].to_string(), &["webhook"]);
    admin.json("repo remove spare");

    // No webhook comes, and what matters is on the last page of each list.
    forge.mock().set_page_size(1);
    forge.mock().set_silent(true);
    let fork = forge.open_fork_pull("eve", "Try web", |repo| repo.write("prod/try.tf", web("v0")));
    let pull = forge.open_pull("ann", "Add web", |repo| repo.write("prod/web.tf", web("v1")));
    forge.comment("eve", &pull, "Looks fine.");
    admin.json("forge check app");
    forge.wait_for_status(&fork.head, "interlock", "pending");
    forge.wait_for_status(&pull.head, "interlock/prod", "success");
    let comment = forge.wait_for_comment(&pull, "Interlock: safe");
    forge.wait_for_comment(&fork, "allow");
    forge.mock().set_silent(false);
    forge.close(&fork);
    forge.wait_for_status(&fork.head, "interlock", "canceled");
    forge.wait_for_comment(&fork, "closed without a merge");

    forge.approve(OWNER, &pull);
    let squashed = forge.squash(OWNER, &pull);
    forge.wait_for_comment(&pull, "merged, waits for approval");
    let run = admin.settle(&admin.run_of("prod", &squashed));
    forge.mock().throttle(Limit::Primary, 1);
    admin.apply(&run);
    forge.wait_for_comment(&pull, "merged, applied");
    assert_eq!(only_comment(&forge, &pull).id, comment.id);
    let is_limited = |call: &&String| call.starts_with(limited) && !call.contains("/hooks");
    assert_eq!(forge.mock().calls().iter().filter(is_limited).count(), 1);

    // One that is merged before Interlock hears of it is told its outcome all the same.
    forge.mock().set_silent(true);
    let unheard = forge.open_pull("ann", "Replace web", |repo| repo.write("prod/web.tf", web("v2")));
    forge.merge(OWNER, &unheard);
    admin.json("repo sync app");
    forge.wait_for_comment(&unheard, "merged, waits for a signature");
    (world, forge)
}
