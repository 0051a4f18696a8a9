//! A job's token reaches that job alone, and only for as long as the job is wanted.

use interlock_integration_tests::*;
use serde_json::Value;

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
