//! Rate limits.

use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn a_caller_over_its_limit_is_told_when_to_come_back_and_holds_up_nobody_else() {
    let world = World::with(
        ServerOptions::default().without_runner().flag("--rate-limit", "60").flag("--anonymous-rate-limit", "2"),
    );
    world.repo.write("main.tf", "").commit("Add the configuration");
    queue_plan(&world.admin, "prod");
    let (busy, job) =
        (world.admin.service("busy", "viewer"), SimulatedRunner::shared(&world, "runner", "landlock").take());
    let is_refused = |reply: &Reply| reply.status == 429;

    let refused = (0..10_000).map(|_| busy.call("GET", "/me", None)).find(is_refused).unwrap();
    assert_eq!(
        (&refused.expect(429)["code"], refused.headers["retry-after"].to_str().unwrap()),
        (&json!("rate_limited"), "1")
    );
    assert_eq!(busy.json("workspace list").each("name"), ["prod"], "the command line waits and tries again");
    world.admin.get("/me");
    assert!((0..100).all(|_| job.call("GET", "state", None).status == 200), "a job's calls are not counted");

    // A token that is made up does not get an allowance of its own.
    assert!((0..100).any(|number| is_refused(&busy.with_token(&format!("guess-{number}")).call("GET", "/me", None))));
    let visit = |path: &str| send(request("GET", &format!("{}{path}", world.server.url)).header("accept", "text/html"));
    let page = (0..100).map(|_| visit("/login")).find(is_refused).unwrap();
    assert_says(&page.body, &["from this address", "Try again in"]);
    assert_eq!(visit("/healthz").status, 200);
}
