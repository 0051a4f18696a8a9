//! A job's token reaches that job alone, and only for as long as the job is wanted.

use std::io::{Read, Write};
use std::net::TcpStream;

use interlock_integration_tests::runners::{SimulatedRunner, queue_plan};
use interlock_integration_tests::*;
use serde_json::{Value, json};

/// The id and token of the one job that is running, from the runner's spool.
fn running_job(world: &World, is_apply: bool) -> (String, String) {
    wait_for("a job's record", || {
        let files = files_below(&world.server.data().join("runner/spool")).into_iter();
        let mut records = files
            .filter(|file| file.ends_with("job.json"))
            .filter_map(|file| serde_json::from_slice::<Value>(&std::fs::read(file).ok()?).ok());
        let record = records.find(|record| record["is_apply"] == is_apply)?;
        Some((record["job_id"].text().to_owned(), record["token"].text().to_owned()))
    })
}

#[test]
fn p5_p9_a_plans_token_writes_no_state_and_opens_nothing_else() {
    let world = World::start();
    let call = |method: &str, path: &str, token: &str, body: &str| {
        let url = format!("{}/api/v1/{path}", world.server.url);
        send(request(method, &url).bearer_auth(token).body(body.to_owned())).status
    };
    let (planning, applying) = (world.outside.gate("plan"), world.outside.gate("apply"));
    world.engines.before("plan", &planning.command());
    world.repo.write("main.tf", world.outside.gated("web", "v1", &applying)).commit("Add the configuration");
    world.admin.json("workspace create prod --repo infra");
    planning.wait_for_arrival();
    let (plan, token) = running_job(&world, false);
    let state = world.admin.state("prod").to_string();

    assert_eq!(call("GET", &format!("runner/jobs/{plan}/state"), &token, ""), 200);
    assert_eq!(call("POST", &format!("runner/jobs/{plan}/begin"), &token, ""), 200);
    assert_eq!(call("PUT", &format!("runner/jobs/{plan}/states/7"), &token, &state), 403);
    assert_eq!(call("POST", "runner/claim", &token, ""), 401);
    assert_eq!(call("GET", "orgs/default/workspaces", &token, ""), 401);

    planning.open();
    let run = world.admin.settle(&world.admin.newest_run("prod")).expect("awaiting_approval");
    world.admin.release(&run);
    applying.wait_for_arrival();
    let (apply, _) = running_job(&world, true);

    assert_eq!(call("GET", &format!("runner/jobs/{plan}/state"), &token, ""), 409);
    assert_eq!(call("GET", &format!("runner/jobs/{apply}/artifact"), &token, ""), 401);
    assert_eq!(call("PUT", &format!("runner/jobs/{apply}/states/7"), &token, &state), 401);
    assert_eq!(call("POST", &format!("runner/jobs/{plan}/report"), &token, r#"{"result": "applied"}"#), 200);
    world.admin.show(&run).expect("applying");

    applying.open();
    world.admin.settle(&run).expect("applied");
}

/// Sends the head of a call now. What it returns sends the body, and gives the whole answer.
fn begin_call(world: &World, path: &str, token: &str, body: &Value) -> impl FnOnce() -> String + use<> {
    let (mut stream, body) =
        (TcpStream::connect(world.server.url.trim_start_matches("http://")).unwrap(), body.to_string());
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    let head =
        format!("Host: a\r\nConnection: close\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", body.len());
    stream.write_all(format!("POST /api/v1/runner/{path} HTTP/1.1\r\n{head}\r\n\r\n").as_bytes()).unwrap();
    move || {
        let mut answer = String::new();
        stream.write_all(body.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }
}

#[test]
fn p6_a_body_that_arrives_after_the_report_changes_nothing() {
    let world = World::with(ServerOptions::default().without_runner());
    world.repo.write("main.tf", "").commit("Add the configuration");
    queue_plan(&world.admin, "prod");
    let job = SimulatedRunner::shared(&world, "one", "namespaces").take();
    let (id, token) = (job.brief["id"].text(), job.brief["token"].text());
    let piece = |sequence: u32, text: &str| json!({"sequence": sequence, "text": text, "events": []});
    let late = [("logs", piece(2, "afterwards\n")), ("report", json!({"result": "released"}))]
        .map(|(part, body)| begin_call(&world, &format!("jobs/{id}/{part}"), token, &body));

    job.call("POST", "logs", Some(&piece(1, "in time\n"))).expect(200);
    job.fail();
    for send_body in late {
        assert_says(&send_body(), &["200 OK", "interrupt"]);
    }
    let log = world.admin.log(&world.admin.newest_run("prod").expect("failed"));
    assert_says(&log, &["in time"]);
    assert_lacks("the log", &log, &["afterwards"]);
}
