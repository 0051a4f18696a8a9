//! What is timed at each size. Every load has a server of its own, and no engine's time is in a figure.

use interlock_integration_tests::bulk::{Copies, plan_replacements, state_of};
use interlock_integration_tests::runners::{SimulatedJob, SimulatedRunner};
use interlock_integration_tests::*;
use serde_json::{Value, json};

use crate::Work::{Grows, Stays};
use crate::session::Session;
use crate::{Timings, audit_log, plans};

const EVENTS_PER_BATCH: usize = 500;
const LINES_PER_PIECE: usize = 100;
const AUDIT_EVENTS_PER_RUN: usize = 10;

/// One person's calls and pages, neither of which is parsed.
struct Reader {
    person: Client,
    session: Session,
}

pub fn plan(lines: usize, timings: &mut Timings) {
    let mut world = World::start();
    let directory = world.root().join("review");
    std::fs::create_dir(&directory).expect("create a directory");
    plans::SHAPES[0].write(&directory, lines);
    timings.repeat("review it", Grows, || {
        let review = world.admin.bare_cli("review --json").arg(directory.join("plan.json"));
        review.arg("--config").arg(directory.join("head")).arg("--base").arg(directory.join("base")).expect_code(3)
    });

    let run = plan_replacements(&world, lines);
    world.server.restart_without_runner();
    let (reader, path) = (Reader::of(world.person("bo", "viewer")), format!("runs/{}", run.id()));
    let post =
        |action: &str, body: Value| succeeded(world.admin.call("POST", &format!("{path}/{action}"), Some(&body)));
    let digest = || json!({"digest": run.digest()});
    timings.repeat("its page", Grows, || reader.page(&path));
    timings
        .repeat("sign every line, and withdraw", Grows, || [post("sign-rest", digest()), post("withdraw", json!({}))]);
    post("sign-rest", digest());
    timings.once("approve it", Grows, || post("approve", digest()));

    let job = SimulatedRunner::shared(&world, "simulated", "namespaces").take();
    succeeded(job.call("POST", "begin", None));
    let events: Vec<Value> = run["review"]["lines"].list().iter().flat_map(replacement).collect();
    for (sequence, events) in (1..).zip(events.chunks(EVENTS_PER_BATCH)) {
        succeeded(job.call("POST", "logs", Some(&json!({"sequence": sequence, "text": "", "events": events}))));
    }
    succeeded(job.call("PUT", "states/1", Some(&state_of(&world.admin.state("prod"), lines, "v2"))));
    timings.repeat("the progress of its apply", Grows, || reader.call(&format!("{path}/progress")));
    let applied = json!({"result": "applied"});
    timings.once("record its apply", Grows, || succeeded(job.call("POST", "report", Some(&applied))));
    assert_eq!(world.admin.show(&run).expect("applied")["outcome"].list().len(), lines);
}

pub fn state(objects: usize, timings: &mut Timings) {
    let world = World::start();
    world.deploy(&world.outside.resource("first", "v1"), "");
    let (admin, first) = (&world.admin, world.admin.state("prod"));
    let url = format!("{}/api/v1/orgs/default/workspaces/prod/state/push?reason=benchmark", admin.url);
    let states = ["v1", "v2"].map(|version| state_of(&first, objects, version).to_string());
    let mut by_turns = states.iter().cycle();
    timings.repeat("push it", Grows, || {
        let state = by_turns.next().cloned().unwrap_or_default();
        succeeded(send(request("POST", &url).bearer_auth(&admin.token).body(state)))
    });
    let call = |path: &str| succeeded(admin.call("GET", path, None));
    timings.repeat("pull it", Grows, || call("workspaces/prod/state"));
    timings.repeat("compare two versions", Grows, || call("workspaces/prod/state/diff"));
    timings.repeat("find an object", Grows, || call("inventory?pattern=*node1*"));
    timings.repeat("its workspace", Stays, || call("workspaces/prod"));
}

pub fn log(pieces: usize, timings: &mut Timings) {
    let world = World::without_runner();
    world.repo.write("main.tf", "").commit("Begin");
    runners::queue_plan(&world.admin, "prod");
    let job = SimulatedRunner::shared(&world, "simulated", "namespaces").take();
    let (reader, run) = (Reader::of(world.person("bo", "viewer")), job.brief["subject"]["run"].text());
    let add = |sequence: usize| add_piece(&job, sequence);
    timings.once("take all of it", Grows, || (1..=pieces).for_each(|sequence| drop(add(sequence))));
    timings.repeat("read all of it", Grows, || reader.page(&format!("runs/{run}/log")));
    timings.repeat("the run's page", Stays, || reader.page(&format!("runs/{run}")));
    timings.repeat("read its last piece", Stays, || reader.call(&format!("runs/{run}/log?after={}", pieces - 1)));
    let mut last = pieces;
    timings.repeat("take one more piece", Stays, || {
        last += 1;
        add(last)
    });
}

pub fn apply(pieces: usize, timings: &mut Timings) {
    let mut world = World::start();
    let run = plan_replacements(&world, 1);
    world.server.restart_without_runner();
    let (path, digest) = (format!("runs/{}", run.id()), json!({"digest": run.digest()}));
    for action in ["sign-rest", "approve"] {
        succeeded(world.admin.call("POST", &format!("{path}/{action}"), Some(&digest)));
    }
    let job = SimulatedRunner::shared(&world, "simulated", "namespaces").take();
    succeeded(job.call("POST", "begin", None));
    (1..=pieces).for_each(|sequence| drop(add_piece(&job, sequence)));
    timings.repeat("its progress", Stays, || succeeded(world.admin.call("GET", &format!("{path}/progress"), None)));
}

pub fn workspaces(number: usize, timings: &mut Timings) {
    let (world, reader, run) = awaiting_a_signature();
    Copies { server: &world.server, tag: "copy", times: number - 1 }.of_workspaces();
    assert_eq!(reader.person.get("inbox")["runs"].list().len(), number);
    timings.repeat("the inbox", Grows, || reader.page(""));
    timings.repeat("their page", Grows, || reader.page("workspaces"));
    timings.repeat("their list", Grows, || reader.call("workspaces"));
    timings.repeat("find an object", Grows, || reader.call("inventory?pattern=*orders*"));
    timings.repeat("a commit in all of them", Grows, || reader.call(&format!("commits/{}", run["commit"].text())));
    timings.repeat("one's page", Stays, || reader.page("workspaces/prod"));
    timings.repeat("a run", Stays, || reader.call(&format!("runs/{}", run.id())));
}

/// For each earlier run there are two versions of the state, and audit events.
pub fn history(runs: usize, timings: &mut Timings) {
    let (mut world, reader, run) = awaiting_a_signature();
    let newest = world.admin.get("audit/events?limit=1")[0].clone();
    world.server.stop();
    audit_log::fill(&world.server, &newest, runs * AUDIT_EVENTS_PER_RUN);
    Copies { server: &world.server, tag: "past", times: runs }.of_history();
    world.server.set_flag("--jobs", "0");
    world.server.start_again();
    timings.repeat("the inbox", Stays, || reader.page(""));
    timings.repeat("the workspace's page", Stays, || reader.page("workspaces/prod"));
    timings.repeat("a run's page", Stays, || reader.page(&format!("runs/{}", run.id())));
    timings.repeat("the state's page", Stays, || reader.page("workspaces/prod/state"));
    timings.repeat("the newest audit events", Stays, || reader.call("audit/events"));
    timings.repeat("who destroyed it", Grows, || reader.call("audit/who-destroyed?pattern=*shop*"));
    let start = || succeeded(world.admin.call("POST", "workspaces/prod/runs", Some(&json!({}))));
    timings.repeat("start a run", Stays, start);
}

/// The workspace `prod`, which was applied once, an approver, and a run that replaces what holds data.
fn awaiting_a_signature() -> (World, Reader, Run) {
    let world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *.orders");
    let reader = Reader::of(world.person("bo", "approver"));
    let run = world.merge(&world.outside.resource("orders", "v2")).expect("awaiting_approval");
    (world, reader, run)
}

fn add_piece(job: &SimulatedJob, sequence: usize) -> Reply {
    let text = format!("{:<79}\n", "terraform_data.node: Still creating...").repeat(LINES_PER_PIECE);
    succeeded(job.call("POST", "logs", Some(&json!({"sequence": sequence, "text": text, "events": []}))))
}

/// What the engine tells of a line's replacement.
fn replacement(line: &Value) -> [Value; 4] {
    [("delete", "started"), ("delete", "completed"), ("create", "started"), ("create", "completed")]
        .map(|(action, stage)| json!({"address": line["address"], "action": action, "stage": stage}))
}

impl Reader {
    fn of(person: Client) -> Reader {
        Reader { session: Session::of(&person), person }
    }

    fn call(&self, path: &str) -> Reply {
        succeeded(self.person.call("GET", path, None))
    }

    fn page(&self, path: &str) -> Reply {
        succeeded(self.session.get(format!("/orgs/default/{path}").trim_end_matches('/')))
    }
}

#[track_caller]
fn succeeded(reply: Reply) -> Reply {
    assert_eq!(reply.status, 200, "{}", reply.body);
    reply
}
