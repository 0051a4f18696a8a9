//! No page or list asks the database once for each row. The log line of each request says how often it asked.

use chrono::{TimeDelta, Utc};
use interlock_integration_tests::bulk::{Copies, plan_replacements};
use interlock_integration_tests::runners::SimulatedRunner;
use interlock_integration_tests::*;
use serde_json::{Value, json};

use crate::browser::session::Session;

const MOST_PER_CALL: u64 = 40;
const MOST_PER_PAGE: u64 = 80;
/// The lines of the plan, and the copies of everything else.
const MANY: usize = 6;

/// One of everything that a list can show.
struct Scene {
    world: World,
    /// It awaits a signature for each of its lines and weakened guards.
    run: Run,
    /// It is of the same commit, and waits for that one.
    queued: Run,
    bo: Client,
    session: Session,
}

#[test]
fn pages_lists_and_signing_take_as_many_statements_for_many_rows_as_for_few() {
    let scene = Scene::set();
    let few = scene.count_all();
    scene.multiply();
    assert_eq!(scene.bo.get("inbox")["runs"].list().len(), 1 + MANY);
    assert_eq!(scene.bo.get("queue")["waiting"].list().len(), 1 + MANY);
    assert_eq!(scene.bo.get(format!("commits/{}", scene.run["commit"].text()))["runs"].list().len(), 2 * (1 + MANY));
    assert_eq!(scene.bo.get(format!("runs/{}", scene.queued.id()))["order"]["waits_for"].list().len(), 1 + MANY);
    let requests = scene.bo.get("requests");
    assert_eq!(requests.list().iter().filter(|request| request["cannot_confirm"].is_null()).count(), 1 + MANY);
    let mut faults = Vec::new();
    for ((what, most, few), (_, _, many)) in few.into_iter().zip(scene.count_all()) {
        eprintln!("{few:3} {many:3} {what}");
        if few != many || many > most {
            faults.push(format!("{what} took {few} statements, and then {many}; at most {most} are allowed"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    // These rows are sealed or chained, so they have no copies.
    for list in ["drift/records", "audit/overrides"] {
        assert!(scene.bo.get(list).list().len() >= MANY, "{list}");
        assert_eq!(scene.count_call("GET", list, None), scene.count_call("GET", &format!("{list}?limit=1"), None));
    }

    let (run, items) = (scene.run.id(), scene.run.pending());
    let typed: Vec<&Value> = scene.run["items"].list().iter().map(|item| &item["address"]).collect();
    let [one, the_rest] = [&items[..1], &items[1..]].map(|items| {
        let sign = json!({"digest": scene.run.digest(), "items": items, "confirm": typed, "reason": "Restored"});
        let signing = scene.count_call("POST", &format!("runs/{run}/sign-off"), Some(&sign));
        (signing, scene.count_call("POST", &format!("runs/{run}/withdraw"), Some(&json!({}))))
    });
    assert_eq!(one, the_rest, "the statements of signing and of withdrawing");
}

#[test]
#[ignore = "slow: sends hundreds of pieces of log"]
fn an_applys_progress_reads_each_piece_of_log_once() {
    const PIECES: usize = 250;
    let mut world = World::start();
    let run = plan_replacements(&world, 1);
    world.server.restart_without_runner();
    let (admin, digest) = (&world.admin, json!({"digest": run.digest()}));
    for action in ["sign-rest", "approve"] {
        admin.call("POST", &format!("runs/{}/{action}", run.id()), Some(&digest)).expect(200);
    }
    let job = SimulatedRunner::shared(&world, "simulated", "namespaces").take();
    job.call("POST", "begin", None).expect(200);
    let address = "terraform_data.node0[0]";
    let send = |sequence: usize, events: &[(&str, &str)]| {
        let event = |(action, stage): &(&str, &str)| json!({"address": address, "action": action, "stage": stage});
        let piece =
            json!({"sequence": sequence, "text": "...\n", "events": Value::from_iter(events.iter().map(event))});
        job.call("POST", "logs", Some(&piece)).expect(200);
    };
    let path = format!("runs/{}/progress", run.id());
    let statements = || count(&world.server, "GET", || admin.call("GET", &path, None));
    let step = || admin.get(&path).find("address", address)["step"].clone();

    send(1, &[("delete", "started")]);
    let with_one_piece = statements();
    assert_eq!(step(), "destroying");
    (2..PIECES).for_each(|sequence| send(sequence, &[]));
    send(PIECES, &[("delete", "completed")]);
    assert_eq!([statements(), statements()], [with_one_piece + 1, with_one_piece]);
    assert_eq!(step(), "half_done");
    send(PIECES + 1, &[("create", "started")]);
    assert_eq!(step(), "creating");
    send(PIECES + 2, &[("create", "completed")]);
    assert_eq!(step(), "done");
}

impl Scene {
    fn set() -> Scene {
        let mut world = World::start();
        let admin = &world.admin;
        let config = |version: &str, more: &str| {
            let block = |at| {
                format!("resource \"terraform_data\" \"r{at}\" {{\n  triggers_replace = \"{version}\"\n{more}}}\n")
            };
            (0..MANY).map(block).collect::<String>()
        };
        world.deploy(&config("v1", "  lifecycle {\n    prevent_destroy = true\n  }\n"), "");
        // What was merged and never applied is drift.
        admin.json(format!("run reject {}", world.merge(&config("v2", "")).id()));
        crate::drift::records::check(&world, "prod");

        let until = Utc::now() + TimeDelta::hours(1);
        let post = |path: &str, body: Value| admin.call("POST", path, Some(&body)).expect(200);
        let put = |path: &str, body: Value| admin.call("PUT", path, Some(&body)).expect(200);
        let hold = post(
            "workspaces/prod/drift/holds",
            json!({"address": "terraform_data.r0", "reason": "Test", "until": until}),
        );
        post(&format!("drift/holds/{}/release", hold["id"].text()), json!({}));
        post("pools", json!({"name": "idle"}));
        post("pools/idle/tokens", json!({"name": "one"}));
        post("/admin/pools", json!({"name": "common"}));
        post("workspaces", json!({"name": "other", "repo": "infra", "pool": "idle", "labels": ["shared"]}));
        admin.json(format!("run cancel {}", admin.newest_run("other").id()));
        post("variable-sets", json!({"name": "shared", "labels": ["shared"]}));
        put("variable-sets/shared/variables/REGION", json!({"value": "north", "env": true}));
        put("workspaces/prod/outputs/readers/other", json!({"queue_plans": false}));
        put("workspaces/other/order", json!({"after": ["prod"]}));
        post("tokens", json!({"name": "ci", "role": "viewer"}));
        post("freezes", json!({"workspace": "other", "reason": "Test", "until": until}));
        post("break-glass-grants", json!({"person": "admin", "workspace": "other"}));
        post("workspaces/other/break-glass", json!({"reason": "Test"}));
        admin.push_state("other", admin.state("prod")).json();
        // Both lead to the test's own server. No workspace has the channel's label.
        let url = format!("{}/healthz", world.server.url);
        post("channels", json!({"name": "ops", "kind": "slack", "url": url, "labels": ["unused"]}));
        post("audit/streams", json!({"name": "siem", "url": url}));

        let run = admin.plan("prod").expect("awaiting_approval");
        post(&format!("runs/{}/comments", run.id()), json!({"text": "Is there a backup?"}));
        crate::previews::plant_pull(&world);
        let concern = "INSERT INTO pull_workspaces
            (pull_id, workspace_id, org_id, reason, switched_off, run_id, outdated, replans, objects)
            SELECT 'pull-1', id, org_id, 'Test', FALSE, accepted_run, FALSE, 0, '{\"a.b\": \"1\"}' FROM workspaces";
        world.server.tamper(concern).unwrap();
        let bo = world.person("bo", "admin");
        admin.json("admin administrator add bo");
        admin.call("PATCH", "workspaces/other", Some(&json!({"auto_apply": true}))).expect(200);
        let queued = Run(post("workspaces/other/runs", json!({})));
        // The copies of the queued run have no pool of their own.
        world.server.restart_without_runner();
        Scene { session: Session::of(&bo), bo, run, queued, world }
    }

    fn multiply(&self) {
        let server = &self.world.server;
        let past = Copies { server, tag: "past", times: MANY };
        past.of_history();
        // A copy's hash would begin with the whole of its original's.
        server.tamper("UPDATE runs SET commit_id = 'past-' || commit_id WHERE id LIKE '%-past%'").unwrap();
        past.older("comments", "TRUE", &[], "number");
        past.older("pull_requests", "TRUE", &["id"], "number");
        past.of("pull_workspaces", "TRUE", &["pull_id"]);

        let copies = Copies { server, tag: "copy", times: MANY };
        copies.of_workspaces();
        let tables: [(&str, &str, &[&str]); 18] = [
            ("repos", "TRUE", &["id", "name"]),
            ("members", "name = 'bo'", &["id", "name"]),
            ("tokens", "TRUE", &["id", "name"]),
            ("requests", "TRUE", &["id", "workspace_id"]),
            ("freezes", "TRUE", &["id", "workspace_id"]),
            ("break_glass_grants", "TRUE", &["id", "workspace_id"]),
            ("break_glass", "TRUE", &["id", "workspace_id"]),
            ("drift_holds", "TRUE", &["id", "workspace_id"]),
            ("checks", "TRUE", &["run_id", "workspace_id"]),
            ("check_records", "TRUE", &["workspace_id", "last_check"]),
            ("output_shares", "TRUE", &["reader_id"]),
            ("workspace_order", "TRUE", &["workspace_id"]),
            ("pull_workspaces", "TRUE", &["workspace_id"]),
            ("pools", "TRUE", &["id", "name"]),
            ("runner_tokens", "TRUE", &["id", "pool_id"]),
            ("runners", "TRUE", &["id", "pool_id", "token_id"]),
            ("variable_sets", "TRUE", &["id", "name"]),
            ("notification_channels", "TRUE", &["id", "name"]),
        ];
        tables.into_iter().for_each(|(table, rows, keys)| copies.of(table, rows, keys));
        copies.of("workspace_order", "TRUE", &["after_id"]);
        let url = format!("{}/healthz", server.url);
        for name in ["second", "third"] {
            self.bo.call("POST", "/orgs", Some(&json!({"name": name}))).expect(200);
            self.bo.call("POST", "audit/streams", Some(&json!({"name": name, "url": url}))).expect(200);
        }
    }

    /// For each row of `statements.txt`: what was asked for, how many statements it may take, and how many it took.
    fn count_all(&self) -> Vec<(String, u64, u64)> {
        // The first search after a state has changed reads that state.
        self.bo.get("inventory?pattern=*");
        let mut counts = Vec::new();
        for line in include_str!("statements.txt").lines().filter(|line| !line.starts_with('#')) {
            let (side, path) = line.split_once(' ').unwrap();
            let path = path.trim().replace("{run}", self.run.id());
            let path = path.replace("{queued}", self.queued.id()).replace("{commit}", self.run["commit"].text());
            if side != "page" {
                counts.push((format!("the call {path}"), MOST_PER_CALL, self.count_call("GET", &path, None)));
            }
            if side != "api" {
                let page = if path.starts_with('/') { path.clone() } else { format!("/orgs/default/{path}") };
                let taken = count(&self.world.server, "GET", || self.session.get(&page));
                counts.push((format!("the page {path}"), MOST_PER_PAGE, taken));
            }
        }
        counts
    }

    fn count_call(&self, method: &str, path: &str, body: Option<&Value>) -> u64 {
        count(&self.world.server, method, || self.bo.call(method, path, body))
    }
}

fn count(server: &Server, method: &str, ask: impl FnOnce() -> Reply) -> u64 {
    let start = server.log().len();
    let reply = ask();
    assert_eq!(reply.status, 200, "{}", reply.body);
    // The audit stream's attempts come in between, and find no route.
    let is_ours = |entry: &Value| entry["method"] == method && entry["status"] == 200;
    wait_for("the request's line in the log", || {
        let log = server.log();
        let mut entries = log[start..].lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.find(is_ours)?["statements"].as_u64()
    })
}
