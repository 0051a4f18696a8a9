//! The gauges, against records that the product made itself.

use interlock_integration_tests::runners::{SimulatedRunner, queue_plan};
use interlock_integration_tests::telemetry::*;
use interlock_integration_tests::*;

use super::{trace_of, with_metrics};
use crate::drift::records::a_record_and_a_hold;
use crate::escrow::{self, Key};

const PLANS: &str = r#"interlock_queue_depth{pool="default",work="plan"}"#;
const BLOCKED: &str = r#"interlock_queue_blocked{pool="default"}"#;

#[test]
fn every_server_reports_the_same_queue_and_none_reports_it_without_the_database() {
    let world = World::with(with_metrics(ServerOptions::default()).on_cluster().through_proxies().without_runner());
    let other = world.another_server(|options| options);
    world.repo.write("main.tf", "# Nothing\n").commit("Begin");
    ["one", "two", "three"].iter().for_each(|name| queue_plan(&world.admin, name));
    world.admin.json("pool create secret-project");
    world.admin.json("workspace create four --repo infra --pool secret-project");
    let _job = SimulatedRunner::shared(&world, "rack", "namespaces").take();

    let both = [&world.server, &other].map(|server| Metrics::of(|| server.log()));
    for metrics in &both {
        metrics.wait_for(r#"interlock_pool_slots_busy{pool="default"}"#, 1.0);
        metrics.wait_for(PLANS, 2.0);
        metrics.wait_for(r#"interlock_queue_depth{pool="_own",work="plan"}"#, 1.0);
        metrics.wait_for(r#"interlock_runs_open{status="queued"}"#, 3.0);
        metrics.wait_for(r#"interlock_pool_runners{pool="default"}"#, 1.0);
        assert!(metrics.value(&PLANS.replace("depth", "age_seconds")).unwrap() > 0.0);
        assert_lacks("the metrics", metrics.text(), &["secret-project"]);
    }

    let (links, metrics) = (world.server.links(), &both[0]);
    let is_up = |part: &str| format!(r#"interlock_dependency_up{{part="{part}"}}"#);
    ["database", "schema", "bucket", "master_key", "redis"].iter().for_each(|part| metrics.wait_for(&is_up(part), 1.0));
    links.database.cut();
    links.redis.cut();
    ["database", "redis"].iter().for_each(|part| metrics.wait_for(&is_up(part), 0.0));
    metrics.wait_for(PLANS, None);
    assert_lacks("the metrics", metrics.text(), &["interlock_holds", "interlock_escrow"]);
    links.database.mend();
    metrics.wait_for(PLANS, 2.0);

    // No request reaches a server that is not ready, so only this shows that all of them are outdated.
    world.server.tamper("INSERT INTO seaql_migrations (version, applied_at) VALUES ('m9999_later', 0)").unwrap();
    metrics.wait_for(&is_up("schema"), 0.0);
}

#[test]
fn drift_escrow_a_freeze_and_a_hold_show_in_the_gauges_and_the_built_in_runner_exports() {
    let collector = Collector::start();
    let mut world = World::with(with_metrics(collector.server_options()));
    let (admin, metrics) = (world.admin.clone(), Metrics::of(|| world.server.log()));
    let [record, _] = a_record_and_a_hold(&world);
    let abandoned = r#"interlock_drift_records{kind="abandoned",security="false"}"#;
    metrics.wait_for(abandoned, 1.0);
    metrics.wait_for(r#"interlock_runs_ended_total{kind="tracked",status="rejected"}"#, 1.0);
    admin.json(format!("drift mute {record} --for 1h --reason Known"));
    metrics.wait_for(abandoned, 0.0);

    let gate = world.outside.gate("slow");
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "--label live");
    let freeze = admin.json("freeze set --label live --for 1h --reason Wait");
    admin.release(&run);
    metrics.wait_for(BLOCKED, 1.0);
    assert_eq!(metrics.value(&PLANS.replace("plan", "apply")), Some(0.0));
    admin.json(format!("freeze lift {}", freeze["id"].text()));
    gate.wait_for_arrival();
    world.server.engine().signal(Signal::KILL);
    admin.wait_for_status(&run, "interrupted");
    metrics.wait_for(r#"interlock_holds{reason="interrupted"}"#, 1.0);
    let apply = collector.span(trace_of(&run), "apply");
    assert!(apply.has_failed && collector.span(trace_of(&run), "applying").has_failed);
    assert_eq!(apply.attributes["service.name"], "interlock-runner");

    let (place, key) = (escrow::directory(&world), Key::new(&world, "key"));
    admin.cli(format!("escrow set --recipient {}", key.recipient)).arg(&place).reason("A second copy").json();
    escrow::wait_for_status(&admin, "up_to_date");
    let away = place.with_extension("away");
    std::fs::rename(&place, &away).unwrap();
    let mut state = admin.state("drifting");
    (state["serial"], state["outputs"]) = (7.into(), serde_json::json!({"note": {"value": "new", "type": "string"}}));
    admin.push_state("drifting", state).json();
    metrics.wait_for("interlock_escrow_failing", 1.0);
    metrics.wait_for("interlock_escrow_behind", 1.0);
    assert!(metrics.value("interlock_escrow_lag_seconds").unwrap() > 0.0);
    std::fs::rename(&away, &place).unwrap();
    admin.json("escrow retry");
    metrics.wait_for("interlock_escrow_lag_seconds", 0.0);
}
