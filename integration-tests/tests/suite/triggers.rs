//! Webhooks and polling: each move of the head makes one run per workspace that it concerns.

mod monorepo;
mod passed_over;
mod submodules;

use interlock_integration_tests::*;
use serde_json::json;

const FORGES: [Forge; 3] = [Forge::GitHub, Forge::GitLab, Forge::Gitea];

/// With no runner, since only the queueing of runs matters here.
fn with_two_workspaces(options: ServerOptions) -> World {
    let world = World::with(options.without_runner());
    world.repo.write("main.tf", "# Nothing yet.\n").commit("Begin");
    world.admin.json("workspace create prod --repo infra");
    world.admin.json("workspace create staging --repo infra");
    world
}

#[test]
fn each_forges_webhook_makes_one_run_however_often_it_comes() {
    let world = with_two_workspaces(ServerOptions::default());
    let mut commits = vec![world.repo.head()];

    for forge in FORGES {
        commits.insert(0, world.repo.touch().commit(&format!("Merged on {forge:?}")));
        let push = json!({"ref": "refs/heads/main", "after": commits[0]});
        std::thread::scope(|scope| {
            for _ in 0..5 {
                scope.spawn(|| world.webhook.deliver(forge, &push).expect(202));
            }
        });
        world.admin.run_of("prod", &commits[0]);
    }
    world.webhook.deliver(Forge::GitHub, &json!({"ref": "refs/heads/main", "after": commits[2]})).expect(202);
    world.admin.json("repo sync infra");

    for workspace in ["prod", "staging"] {
        let runs = world.admin.json(format!("run list {workspace}"));
        assert_eq!(runs.each("commit"), commits);
        assert_eq!(runs.each("status"), ["queued", "superseded", "superseded", "superseded"]);
    }
}

#[test]
fn a_bad_signature_is_refused_with_the_way_to_mend_it_and_starts_nothing() {
    let world = with_two_workspaces(ServerOptions::default());
    // A new workspace is followed by a fetch in the background, which must not find the commit.
    world.admin.json("repo sync infra");
    let commit = world.repo.touch().commit("Merged");
    let push = json!({"ref": "refs/heads/main"});
    let rotated = Webhook::of(&world.admin.json("repo update infra --rotate-webhook-secret"));
    let runs = world.admin.json("run list prod");

    for forge in FORGES {
        assert_says(world.webhook.deliver(forge, &push).expect(401)["message"].text(), &["signature", "secret"]);
    }
    let unsigned = send(request("POST", &rotated.url).header("X-GitHub-Event", "push").json(&push));
    assert_says(unsigned.expect(401)["message"].text(), &["no signature", "secret"]);
    assert_eq!(world.admin.json("run list prod"), runs);

    rotated.push();
    world.admin.run_of("prod", &commit);
}

#[test]
fn polling_finds_what_no_webhook_announced_even_while_the_server_was_down() {
    let mut world = with_two_workspaces(ServerOptions::default().flag("--poll-interval", "200ms"));
    world.admin.run_of("prod", &world.repo.touch().commit("Merged quietly"));

    world.server.stop();
    let commit = world.repo.touch().commit("Merged during maintenance");
    world.server.start_again();

    world.admin.run_of("prod", &commit);
    world.webhook.push();
    assert_eq!(world.admin.runs("prod").len(), 3);
}
