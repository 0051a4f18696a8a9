//! Receivers that fail, and addresses that stay secret.

use std::time::Duration;

use interlock_integration_tests::runners::queue_plan;
use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::assert_signed;
use super::receivers::{Hooks, TOKEN};

/// With the workspace `prod`, in which the admin can open break-glass. That is news that waits for nothing.
pub fn with_glass(world: World) -> World {
    world.repo.write("main.tf", "").commit("Begin");
    queue_plan(&world.admin, "prod");
    world.admin.json("break-glass grant admin");
    world
}

pub fn break_glass(admin: &Client, reason: &str) {
    let glass = admin.cli("break-glass open prod").reason(reason).json();
    admin.json(format!("break-glass close {}", glass["id"].text()));
}

#[track_caller]
pub fn newest_is(admin: &Client, channel: &str, status: &str) -> Value {
    let newest = || admin.get(format!("channels/{channel}/deliveries"))[0].clone();
    wait_for(&format!("a delivery to be {status}"), || Some(newest()).filter(|delivery| delivery["status"] == status))
}

#[test]
fn p8_a_message_is_retried_when_the_receiver_asks_and_a_refused_one_blocks_nothing() {
    let (mut world, hooks) = (with_glass(World::without_runner()), Hooks::start());
    let admin = world.admin.clone();
    let first_secret = hooks.channel(&admin, "ops", "--kind webhook")["secret"].text().to_owned();

    hooks.answer(&["429 Too Many Requests\r\nRetry-After: 3", "400 Bad Request"]);
    break_glass(&admin, "First");
    break_glass(&admin, "Second");
    let [throttled, refused, next] = [1, 2, 3].map(|number| hooks.post("ops", number));
    assert!(refused.at - throttled.at >= Duration::from_secs(3));
    assert_eq!((&refused.headers["webhook-id"], &refused.body), (&throttled.headers["webhook-id"], &throttled.body));
    assert_says(&next.body, &["Second"]);
    newest_is(&admin, "ops", "delivered");
    let given_up = &admin.json("channel log ops")[1];
    assert_eq!((&given_up["status"], &given_up["attempts"]), (&json!("failed"), &json!(2)));
    assert_says(&admin.cli("channel log ops").text(), &["Break-glass was opened in prod", "answered 400"]);

    // What a dead address kept back outlives a crash, and goes to the new one.
    hooks.answer(&["503 Away\r\nRetry-After: 3600", "404 Not Found"]);
    break_glass(&admin, "Third");
    assert!(newest_is(&admin, "ops", "retrying")["next_attempt_at"].is_string());
    assert_says(&admin.refused("channel test ops"), &["did not arrive", "404"]);
    world.server.kill();
    world.server.start_again();
    let moved = admin.cli("channel update ops --url-stdin --remind-every never").stdin(hooks.url("moved")).json();
    assert_signed(&hooks.post("moved", 1), moved["secret"].text());
    assert_says(&hooks.post("moved", 1).body, &["Third"]);
    assert_eq!(admin.json("channel test ops")["message"]["type"], "notification.test");

    let shown = ["channel list", "channel log ops"].map(|command| admin.json(command).to_string()).concat();
    admin.json("channel remove ops");
    let events = admin.events("kind=channel");
    assert_eq!(events.each("kind"), ["channel.removed", "channel.updated", "channel.added"]);
    assert_eq!(events[1]["details"]["after"]["remind_every_seconds"], 0);
    let secrets = [TOKEN, &first_secret, moved["secret"].text()];
    assert_lacks("what is shown", [shown, admin.verified_audit(), world.server.log()].concat(), &secrets);
    world.server.assert_stores_none_of(&secrets);
}

#[test]
fn p9_a_slip_or_a_barred_address_is_refused_without_repeating_the_address() {
    let (mut world, hooks) = (World::without_runner(), Hooks::start());
    let admin = world.admin.clone();
    hooks.channel(&admin, "early", "--kind teams");
    hooks.answer(&["401 Unauthorized"]);
    assert_says(&admin.refused("channel test early"), &["Teams answered 401", "anyone may trigger it"]);
    let refused = |words: &str, url: &str, phrase: &str| {
        let refusal = admin.cli(format!("channel add {words} --url-stdin")).stdin(url).refused();
        assert_says(&refusal, &[phrase]);
        assert_lacks("a refusal", refusal, &[TOKEN]);
    };
    let url = hooks.url("late");
    refused("early --kind slack", &url, "exists already");
    refused("late --kind slack", &url.replace("http://", ""), "not a web address");
    refused("late --kind slack", &format!("{url}\n{url}"), "not a web address");
    refused("late --kind email", &url, "takes recipients");
    refused("late --kind slack --label a/b", &url, "cannot be a label");
    refused("late --kind slack --remind-every 5s", &url, "at most each minute");
    assert_says(&admin.refused("channel add late --kind email --to ops@example.com"), &["--smtp-server"]);

    world.server.unset_flag("--allow-local");
    world.server.restart();
    refused("late --kind slack", &url, "--allow-local");
    (0..4).for_each(|_| assert_says(&admin.refused("channel test early"), &["--allow-local"]));
    assert_eq!(hooks.all("early").len(), 1);
    assert_eq!(admin.call("POST", "channels/early/test", None).status, 429);
    assert_eq!(admin.json("channel list").each("name"), ["early"]);
}
