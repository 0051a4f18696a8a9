//! Traces, metrics, and the dashboard and alerts that are made from them.

mod gauges;
mod prometheus;
mod settings;

use interlock_integration_tests::telemetry::*;
use interlock_integration_tests::*;
use serde_json::json;

const PASSWORD: &str = "hunter2-93be07c4d1";

fn with_metrics(options: ServerOptions) -> ServerOptions {
    options.flag("--metrics-listen", "127.0.0.1:0").flag("--metrics-interval", "200ms")
}

fn trace_of(run: &Run) -> &str {
    run["trace_id"].text()
}

fn is_logged_in(log: &str, message: &str, trace: &str) -> bool {
    log_entries(log).iter().any(|entry| entry["message"] == message && entry["trace_id"] == trace)
}

#[test]
fn p8_one_trace_follows_a_change_across_servers_and_a_runner_and_holds_no_secret() {
    let collector = Collector::start();
    let mut world = World::with(with_metrics(collector.server_options()).on_cluster().without_runner());
    let other = world.another_server(|options| options.env("OTEL_SERVICE_NAME", "other"));
    let token = world.admin.json("admin pool token create default rack")["token"].text().to_owned();
    let mut command = runners::runner_command(&world, "rack");
    command.env("INTERLOCK_RUNNER_TOKEN", &token).env("INTERLOCK_METRICS_LISTEN", "127.0.0.1:0").envs(collector.env());
    let mut runner = Daemon::spawn(command.env("OTEL_RESOURCE_ATTRIBUTES", "rack=seven"), &world.root().join("rack"));
    let first = world.deploy(&world.outside.resource("orders", "v1"), "");
    world.admin.set_variable("prod PASSWORD --env --secret", PASSWORD);
    let invitation =
        world.admin.json("user invite ann --email ann@example.com --role viewer")["invite"].text().to_owned();
    send(
        request("POST", &format!("{}/invite/{invitation}?code={invitation}", world.server.url))
            .form(&[("password", PASSWORD)]),
    );

    // The server that heard the webhook is restarted while the run waits, and another takes the approval.
    let prints = Outside::provisioner("env; echo line-$((6000+17))-of-the-log");
    let run = world.merge(&world.outside.resource_with("orders", "v2", &prints)).expect("awaiting_approval");
    world.server.restart();
    let run = world.admin.at(&other).apply(&run);

    let trace = trace_of(&run);
    let job =
        |phase: &str, span: &str| format!("claim > {phase} job > {}", span.replace('@', "/api/v1/runner/jobs/{job}"));
    let mut expected = ["queued", "planning", "sign", "awaiting_approval", "approved", "fetch", "applying"]
        .map(str::to_owned)
        .to_vec();
    expected.extend(
        ["prepare > GET @/source", "init", "plan", "show", "PUT @/artifact", "POST @/report > review"]
            .map(|span| job("plan", span)),
    );
    expected.extend(
        ["prepare > GET @/artifact", "apply", "PUT @/states/{sequence}", "POST @/report > record"]
            .map(|span| job("apply", span)),
    );
    for path in expected {
        let path = format!("POST /api/v1/webhooks/{{repo}} > fetch > run > {path}");
        wait_until(&path, || collector.paths(trace).contains(&path));
    }
    assert_eq!(collector.paths(trace).into_iter().find(|path| path.starts_with('?')), None);
    assert_eq!(collector.span(trace_of(&first), "run").attributes["interlock.workspace"], "prod");
    collector.span(trace_of(&first), "POST /api/v1/orgs/{org}/workspaces");

    let [planning, waiting, applying, apply] =
        ["planning", "awaiting_approval", "applying", "apply"].map(|name| collector.span(trace, name));
    assert_eq!(planning.nanoseconds.end, waiting.nanoseconds.start);
    collector.span(&waiting.linked_traces[0], "POST /api/v1/orgs/{org}/runs/{run}/approve");
    let services = [&planning, &waiting, &apply].map(|span| span.attributes["service.name"].as_str());
    assert_eq!(services, ["interlock-server", "other", "interlock-runner"]);
    assert_eq!((&*applying.attributes["interlock.run.status"], &*apply.attributes["rack"]), ("applied", "seven"));
    for span in collector.spans() {
        assert_lacks(
            "a span's name",
            &span.name,
            &["/claim", "/heartbeat", "/logs", "/wait", "/readyz", "GET /api/v1/orgs"],
        );
    }

    assert!(is_logged_in(&runner.stderr(), "job claimed", trace));
    assert!(is_logged_in(&other.log(), "run changed status", trace));
    assert_says(&world.admin.cli(format!("run show {}", run.id())).text(), &[trace]);

    let (of_server, of_runner) = (Metrics::of(|| other.log()), Metrics::of(|| runner.stderr()));
    of_runner.wait_for(r#"interlock_runner_jobs_total{phase="apply",result="applied"}"#, 2.0);
    of_server.wait_for("interlock_approval_duration_seconds_count", 1.0);
    of_server.wait_for(r#"interlock_pool_slots{pool="default"}"#, 4.0);
    assert_eq!(send(request("GET", &of_runner.url.replace("/metrics", "/healthz"))).status, 200);
    let scraped = Metrics::of(|| world.server.log()).text() + &of_server.text() + &of_runner.text();
    prometheus::assert_all_that_is_named_is_among(&scraped);
    assert_lacks("the metrics", &scraped, &["\"prod\"", "/default", run.id(), &invitation]);
    for name in ["interlock.queue.depth", "interlock.run.phase.duration", "interlock.runner.jobs"] {
        wait_until(name, || collector.metric_names().contains(name));
    }

    let log = world.admin.log(&run);
    assert_says(&log, &["TF_IN_AUTOMATION", "line-6017-of-the-log"]);
    assert_lacks("the job's environment", &log, &["OTEL_", COLLECTOR_KEY]);
    runner.signal(Signal::TERM);
    assert!(runner.wait().success());
    world.server.stop();
    let secrets =
        [PASSWORD, COLLECTOR_KEY, &token, &world.admin.token, &world.webhook.secret, &invitation, "line-6017", "eyJ"];
    assert_lacks("what the collector got", collector.bytes(), &secrets);
    assert_lacks("the logs", world.server.log() + &runner.stderr(), &[COLLECTOR_KEY]);
}

#[test]
fn a_poll_has_a_trace_only_if_it_makes_runs_and_most_of_many_runs_get_their_own() {
    let collector = Collector::start();
    let world = World::with(with_metrics(collector.server_options()).without_runner().flag("--poll-interval", "200ms"));
    world.repo.write("main.tf", "# One\n").commit("Begin");
    let names: Vec<String> = (0..13).map(|number| format!("team-{number}")).collect();
    names.iter().for_each(|name| runners::queue_plan(&world.admin, name));
    // This waits behind the fetch that follows each new workspace, which could otherwise see the commit before a poll.
    world.admin.json("repo sync infra");

    let commit = world.repo.write("main.tf", "# Two\n").commit("Change all");
    let runs: Vec<Run> = names.iter().map(|name| world.admin.run_of(name, &commit)).collect();
    let fetch = wait_for("the poll's span", || {
        collector
            .spans()
            .into_iter()
            .find(|span| span.attributes.get("interlock.runs").is_some_and(|runs| runs == "13"))
    });
    assert_eq!((&*fetch.name, &*fetch.parent), ("fetch", ""));
    let (joined, apart): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(|run| trace_of(run) == fetch.trace);
    assert_eq!((joined.len(), apart.len()), (10, 3));
    for run in apart {
        let root = collector.span(trace_of(run), "run");
        assert_eq!((&*root.parent, root.linked_traces), ("", vec![fetch.trace.clone()]));
    }

    let metrics = Metrics::of(|| world.server.log());
    let polls = || metrics.value(r#"interlock_step_duration_seconds_count{outcome="ok",step="fetch"}"#).unwrap();
    let so_far = polls();
    wait_until("three more polls", || polls() >= so_far + 3.0);
    // A caller's trace is only linked to, so its wish not to be sampled counts for nothing.
    let theirs = "0af7651916cd43dd8448eb211c80319c";
    let start = request("POST", &format!("{}/api/v1/orgs/default/workspaces/team-0/runs", world.server.url));
    let start = start.bearer_auth(&world.admin.token).header("traceparent", format!("00-{theirs}-b7ad6b7169203331-00"));
    let started = Run(send(start.json(&json!({}))).expect(200));
    assert_eq!(
        collector.span(trace_of(&started), "POST /api/v1/orgs/{org}/workspaces/{workspace}/runs").linked_traces,
        [theirs]
    );
    for poll in collector.spans().iter().filter(|span| span.name == "fetch" && span.parent.is_empty()) {
        assert_ne!(poll.attributes["interlock.runs"], "0");
    }
}
