//! However Interlock hears of pull requests, it makes the same runs.

use interlock_integration_tests::forges::Limit;
use interlock_integration_tests::*;
use serde_json::json;

use super::{Team, run_in, thing};

#[test]
fn webhooks_that_come_twice_late_or_never_lead_to_the_same_previews() {
    let team = Team::start(Forge::GitLab, ServerOptions::default().without_runner());
    let (admin, forge, mock) = (&team.world.admin, &team.forge, team.forge.mock());
    for name in ["shop", "other"] {
        team.add_workspace(name, &[("main.tf", &thing("orders", "v1"))], "");
    }
    let statuses = || team.previews_in("shop").iter().map(|run| run.status().to_owned()).collect::<Vec<_>>();

    let mut pull = team.propose("Replace the orders", "shop/main.tf", &thing("orders", "v2"));
    let first = run_in(&team.seen(&pull));
    forge.push(&mut pull, |repo| repo.write("shop/main.tf", thing("orders", "v3")));
    assert_eq!(team.seen(&pull)["previews"].each("workspace"), ["shop"]);
    assert_says(admin.show(&first).expect("cancelled").error(), &["moved on", &pull.head[..8]]);
    mock.redeliver();
    for (event, payload) in [
        ("Tag Push Hook", json!({"ref": "refs/tags/v1", "after": pull.head})),
        ("Push Hook", json!({"ref": "refs/heads/gone", "after": "0".repeat(40)})),
        ("Merge Request Hook", json!({"object_attributes": {"iid": 99}})),
        ("Emoji Hook", json!({"object_attributes": {"iid": pull.number}})),
    ] {
        team.webhook.deliver_event(Forge::GitLab, event, &payload).expect(202);
    }
    assert_eq!(admin.json("pull sync app").list().len(), 1);
    assert_eq!(statuses(), ["queued", "cancelled"]);
    assert_lacks("the log", team.world.server.log(), &["cannot reconcile", "ERROR"]);

    let prose = team.propose("Explain", "README.md", "Hello");
    assert_eq!((team.seen(&prose)["stage"].text(), team.seen(&prose)["previews"].list().len()), ("previewed", 0));
    assert_says(&forge.wait_for_status(&prose.head, "interlock", "success").description, &["No workspace"]);
    let elsewhere = forge.commit("Edit the other root", |repo| repo.write("other/main.tf", thing("orders", "v9")));
    team.seen_when(&pull, |seen| seen["base_commit"] == *elsewhere);
    assert_eq!(statuses(), ["queued", "cancelled"], "the base moved elsewhere");

    admin.json("pull previews shop off");
    assert_eq!(team.seen(&pull)["previews"][0]["switched_off"], true);
    assert_says(&admin.refused(format!("pull preview app {} --workspace shop", pull.number)), &["switched"]);
    let second = team.world.person("sam", "approver");
    let asked = admin.json("pull previews shop on");
    assert_eq!(admin.json("pull previews shop")["enabled"], false);
    second.json(format!("request approve {}", asked["request"].text()));
    team.seen_when(&pull, |seen| seen["previews"][0]["run"].is_object());
    assert_eq!(statuses(), ["queued", "cancelled", "cancelled"]);

    // The push of the merge is heard, and the merge itself is not.
    let last = run_in(&team.seen(&pull));
    mock.set_silent(true);
    forge.squash("ana", &pull);
    admin.json("repo sync app");
    assert_eq!(run_in(&team.seen_when(&pull, |seen| seen["state"] == "merged")).id(), last.id());
    mock.set_silent(false);
    mock.redeliver();
    admin.json("pull sync app");
    assert_eq!((statuses(), team.previews_in("other").len()), (vec!["cancelled".to_owned(); 3], 0));
    assert_says(&admin.refused(format!("run plan-again {}", last.id())), &["merged"]);

    // What a workspace comes to watch counts for open pull requests too.
    admin.json("triggers set other --path README.md");
    assert_eq!(
        team.seen_when(&prose, |seen| !seen["previews"].list().is_empty())["previews"].each("workspace"),
        ["other"]
    );
    forge.wait_for_status(&prose.head, "interlock", "pending");
}

#[test]
fn polling_finds_pull_requests_through_a_failure_and_a_rate_limit() {
    let team = Team::start(Forge::GitHub, ServerOptions::default().without_runner().flag("--poll-interval", "300ms"));
    let (admin, mock) = (&team.world.admin, team.forge.mock());
    mock.set_silent(true);
    team.add_workspace("shop", &[("main.tf", &thing("orders", "v1"))], "");

    mock.set_failing(true);
    let pull = team.propose("Replace the orders", "shop/main.tf", &thing("orders", "v2"));
    admin.refused("pull sync app");
    mock.throttle(Limit::Secondary, 1);
    mock.set_failing(false);
    let preview = run_in(&team.seen(&pull));
    team.forge.wait_for_status(&pull.head, "interlock", "pending");

    let count = |part: &str| mock.calls().iter().filter(|call| format!("{call}$").contains(part)).count();
    let (lists, singles) = (count("/pulls$"), count("/pulls/") + count("/permission"));
    wait_until("three more polls", || count("/pulls$") >= lists + 3);
    assert_eq!(count("/pulls/") + count("/permission"), singles, "a poll that finds no news makes one call");

    team.forge.close(&pull);
    assert_says(admin.wait_for_status(&preview, "cancelled").error(), &["was closed"]);
    assert_eq!(team.previews_in("shop").len(), 1);
}
