//! Pull requests and their previews.

mod hearing;
mod strangers;

use interlock_integration_tests::forges::{Pull, TestForge};
use interlock_integration_tests::*;
use serde_json::Value;

/// A server, and the repository `app` on a forge where `ana` may write.
pub struct Team {
    pub world: World,
    pub forge: TestForge,
    webhook: Webhook,
}

impl Team {
    pub fn start(kind: Forge, options: ServerOptions) -> Team {
        let (world, forge) = (World::with(options), TestForge::start(kind));
        forge.add_writer("ana");
        let webhook = Webhook::of(&forge.connect(&world.admin, "app"));
        Team { world, forge, webhook }
    }

    /// Commits the files to the directory `name`, and creates a workspace of that name. Gives its first run, unplanned.
    pub fn add_workspace(&self, name: &str, files: &[(&str, &str)], flags: &str) -> Run {
        self.forge.commit("Add a root", |repo| {
            files.iter().fold(repo, |repo, (file, content)| repo.write(&format!("{name}/{file}"), content))
        });
        self.world.admin.json(format!("workspace create {name} --repo app --dir {name} {flags}"));
        self.world.admin.newest_run(name)
    }

    pub fn propose(&self, title: &str, file: &str, content: &str) -> Pull {
        self.forge.open_pull("ana", title, |repo| repo.write(file, content))
    }

    /// Waits until Interlock has examined the pull request's head, and `holds`.
    #[track_caller]
    pub fn seen_when(&self, pull: &Pull, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for(&format!("pull request {} at {}", pull.number, pull.head), || {
            let pulls = self.world.admin.get("pulls?all=true");
            let seen = pulls.list().iter().find(|seen| seen["number"] == pull.number)?;
            (seen["head_commit"] == *pull.head && seen["stage"] != "pending" && holds(seen)).then(|| seen.clone())
        })
    }

    #[track_caller]
    pub fn seen(&self, pull: &Pull) -> Value {
        self.seen_when(pull, |_| true)
    }

    /// The preview of the first workspace that the pull request concerns, once it has ended.
    #[track_caller]
    pub fn preview(&self, pull: &Pull) -> Run {
        self.world.admin.settle(&run_in(&self.seen(pull)))
    }

    fn previews_in(&self, workspace: &str) -> Vec<Run> {
        self.world.admin.runs(workspace).into_iter().filter(|run| run["kind"] == "preview").collect()
    }
}

#[track_caller]
fn run_in(seen: &Value) -> Run {
    assert!(seen["previews"][0]["run"].is_object(), "there is no preview: {seen:#}");
    Run(seen["previews"][0]["run"].clone())
}

/// A resource that another `version` replaces.
pub fn thing(name: &str, version: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  triggers_replace = \"{version}\"\n}}\n")
}

/// Puts pull request 1 of `infra` on record, for tests that need one to exist and have no forge.
pub fn plant_pull(world: &World) {
    let insert = "INSERT INTO pull_requests (id, org_id, repo_id, number, title, url, author, base_branch, head_branch,
            head_commit, draft, state, trust, stage, conflicts, created_at, updated_at)
        SELECT 'pull-1', org_id, id, 1, 'Tidy up', '', 'ana', 'untracked', 'tidy', '0000000000000000000000000000000000000000', false,
            'open', 'fork',
            'previewed', '[]', created_at, created_at FROM repos WHERE name = 'infra' ORDER BY created_at LIMIT 1";
    world.server.tamper(insert).unwrap();
}

#[test]
#[ignore = "slow"]
fn f19_a_preview_is_of_the_merge_result_and_warns_of_overlaps_and_conflicts() {
    let team = Team::start(Forge::GitHub, ServerOptions::default());
    let (admin, forge) = (&team.world.admin, &team.forge);
    let first = team.add_workspace("shop", &[("orders.tf", &thing("orders", "v1"))], "");
    admin.apply(&admin.settle(&first));

    forge.mock().set_silent(true);
    let pull = team.propose("Replace the orders", "shop/orders.tf", &thing("orders", "v2"));
    forge.mock().set_silent(false);
    let merged = forge.commit("Add a cache", |repo| repo.write("shop/cache.tf", thing("cache", "v1")));
    admin.apply(&admin.settle(&admin.run_of("shop", &merged)));
    admin.json("pull sync app");
    let preview = team.preview(&pull).expect("planned");
    assert_eq!(preview.lines(), ["replace terraform_data.orders"], "the cache, which the head lacks, stays");
    assert_eq!([&preview["preview"]["head_commit"], &preview["preview"]["base_commit"]], [&pull.head, &merged]);

    // Both previews show the queue, which is merged and not applied. Only the orders are their own change.
    let waiting = forge.commit("Add a queue", |repo| repo.write("shop/queue.tf", thing("queue", "v1")));
    team.seen_when(&pull, |seen| seen["base_commit"] == *waiting);
    let rival = team.propose("Replace them otherwise", "shop/orders.tf", &thing("orders", "v3"));
    admin.settle(&admin.run_of("shop", &waiting)).expect("awaiting_approval");
    for one in [&pull, &rival] {
        assert_eq!(team.preview(one).lines(), ["create terraform_data.queue", "replace terraform_data.orders"]);
    }
    for (one, other) in [(&pull, &rival), (&rival, &pull)] {
        let overlap = &team.seen(one)["overlaps"][0];
        assert_eq!(overlap["number"], other.number);
        assert_eq!(overlap["addresses"].list(), ["terraform_data.orders"]);
    }
    let warned = forge.wait_for_comment(&pull, &format!("/pulls/app/{}", rival.number));
    forge.close(&rival);
    team.seen_when(&pull, |seen| seen["overlaps"].list().is_empty());
    wait_until("the warning to go", || forge.comments(&pull)[0].body != warned.body);

    let before = team.previews_in("shop").len();
    forge.commit("Disagree", |repo| repo.write("shop/orders.tf", thing("orders", "v4")));
    let seen = team.seen_when(&pull, |seen| seen["stage"] == "conflict");
    assert_eq!(seen["conflicts"].list(), ["shop/orders.tf"]);
    assert_says(&admin.cli(format!("pull show app {}", pull.number)).text(), &["conflicts with", "shop/orders.tf"]);
    assert_eq!((seen["previews"][0]["run"].is_null(), team.previews_in("shop").len()), (true, before));
}

#[test]
fn p2_a_preview_cannot_be_applied_and_leaves_its_workspace_as_it_was() {
    let team = Team::start(Forge::GitLab, ServerOptions::default());
    let (admin, outside) = (&team.world.admin, &team.world.outside);
    let first = team.add_workspace("shop", &[("main.tf", &outside.guarded("orders", "v1"))], "--auto-apply");
    admin.apply(&admin.settle(&first));
    admin.set_variable("shop READS --env --phase plan", "reader");
    admin.set_variable("shop WRITES --env --phase apply", "writer");
    admin.set_variable("shop colour", "blue");
    let merged = team.forge.commit("Add a queue", |repo| repo.write("shop/queue.tf", thing("queue", "v1")));
    admin.wait_for_status(&admin.run_of("shop", &merged), "applied");
    let open = admin.plan("shop --replace terraform_data.queue").expect("awaiting_approval");
    let snapshot = || ["state versions shop", "var list shop", "drift status"].map(|words| admin.json(words));
    let (before, guard_events) = (snapshot(), admin.events("kind=guard"));

    team.world.engines.before("plan", &outside.record("plans with $READS$WRITES"));
    let secretive = "variable \"colour\" {\n  sensitive = true\n}\n";
    let risky = team.propose("Unguard", "shop/main.tf", &(outside.resource("orders", "v2") + secretive));
    let preview = team.preview(&risky).expect("planned");
    assert_eq!(preview["review"]["overrides"].each("kind"), ["prevent_destroy_removed"]);
    let (id, digest) = (preview.id(), preview.digest());
    assert_says(&admin.sign_off(&preview).refused(), &["never be signed"]);
    assert_says(&admin.approval(&preview).refused(), &["never be signed"]);
    admin.refused(format!("run sign-rest {id} --digest {digest}"));
    assert_says(&admin.cli(format!("run show {id}")).text(), &["never be signed", "prevent_destroy"]);

    // A newer push stops an engine that is still planning.
    let gate = outside.gate("plan");
    team.world.engines.before("plan", &gate.command());
    let mut safe = team.propose("Add a cache", "shop/cache.tf", &outside.resource("cache", "v0"));
    let overtaken = run_in(&team.seen(&safe));
    gate.wait_for_arrival();
    team.world.engines.before("plan", &outside.record("plans with $READS$WRITES"));
    team.forge.push(&mut safe, |repo| repo.write("shop/cache.tf", outside.resource("cache", "v1")));
    let preview = team.preview(&safe).expect("planned");
    admin.show(&overtaken).expect("cancelled");
    assert_eq!(preview["verdict"], "safe");
    admin.approval(&preview).refused();
    let again = admin.settle(&Run(admin.json(format!("run plan-again {}", preview.id())))).expect("planned");
    assert!(again.id() != preview.id() && again["preview"]["number"] == safe.number);

    assert_eq!(admin.show(&open)["revision"], open["revision"]);
    assert_lacks("the inbox", admin.json("inbox").to_string(), &[id, preview.id(), again.id()]);
    assert_eq!((snapshot(), admin.events("kind=guard")), (before, guard_events));
    assert_eq!(outside.ledger(), ["create orders v1", "plans with reader", "plans with reader", "plans with reader"]);
    wait_until("the saved plans to go", || team.world.server.blobs_of_kind("scratch").is_empty());
}

#[test]
fn a_queued_preview_outlasts_the_loss_of_the_mirror() {
    let mut team = Team::start(Forge::GitHub, ServerOptions::default().without_runner());
    team.add_workspace("shop", &[("main.tf", &thing("orders", "v1"))], "");
    let pull = team.propose("Add a cache", "shop/cache.tf", &thing("cache", "v1"));
    team.seen(&pull);
    let base = team.forge.commit("Add a queue", |repo| repo.write("shop/queue.tf", thing("queue", "v1")));
    let queued = run_in(&team.seen_when(&pull, |seen| seen["base_commit"] == *base));

    let server = &mut team.world.server;
    server.stop();
    std::fs::remove_dir_all(server.data().join("git")).unwrap();
    server.set_flag("--jobs", "1");
    server.start_again();
    assert_eq!(team.world.admin.wait_for_status(&queued, "planned")["summary"]["add"], 3);
}

#[test]
fn p5_a_preview_records_nothing_of_an_external_state() {
    let team = Team::start(Forge::GitHub, ServerOptions::default());
    let (admin, outside) = (&team.world.admin, &team.world.outside);
    let backend =
        |file| format!("terraform {{\n  backend \"local\" {{\n    path = {:?}\n  }}\n}}\n", outside.path(file));
    let files = [("main.tf", &*thing("orders", "v1")), ("backend.tf", &*backend("shop.tfstate"))];
    admin.apply(&admin.settle(&team.add_workspace("shop", &files, "")));
    let copies = || team.world.server.blobs_of_kind("state").len();
    let snapshot = || (admin.events("kind=state"), admin.workspace("shop"), outside.read("shop.tfstate"), copies());
    let before = snapshot();
    assert!(before.3 > 0);

    let edit = team.propose("Replace the orders", "shop/main.tf", &thing("orders", "v2"));
    assert_eq!(team.preview(&edit).expect("planned").lines(), ["replace terraform_data.orders"]);
    let moved = team.propose("Move the state", "shop/backend.tf", &backend("elsewhere.tfstate"));
    assert_says(team.preview(&moved).expect("failed").error(), &["changes the backend"]);
    let removed = team.forge.open_pull("ana", "Remove the root", |repo| repo.remove("shop"));
    assert_says(team.preview(&removed).expect("failed").error(), &["does not exist", "nothing would be destroyed"]);
    assert_eq!(snapshot(), before);
}
