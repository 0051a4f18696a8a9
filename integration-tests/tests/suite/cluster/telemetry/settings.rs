//! Telemetry that is off, set up wrongly, or without its collector.

use std::net::TcpListener;

use interlock_integration_tests::runners::queue_plan;
use interlock_integration_tests::telemetry::*;
use interlock_integration_tests::*;

use super::trace_of;

const LOST: &str = "the last spans and metrics are lost";

#[test]
fn telemetry_is_off_when_disabled_and_no_collector_holds_up_the_server() {
    let collector = Collector::start();
    let options = collector.server_options().on_one_machine().without_runner();
    let mut world = World::with(options.env("OTEL_SDK_DISABLED", "true"));
    let admin = world.admin.clone();
    world.repo.write("main.tf", "# Nothing\n").commit("Begin");
    let queue = |name: &str| {
        queue_plan(&admin, name);
        admin.newest_run(name)
    };
    assert!(queue("disabled")["trace_id"].is_null());
    world.server.stop();
    assert!(collector.bytes().is_empty());
    assert_lacks("the log", world.server.log(), &["trace_id"]);

    world.server.set_env("OTEL_SDK_DISABLED", "false");
    world.server.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
    assert_says(
        &world.server.try_start().unwrap_err(),
        &["OTEL_EXPORTER_OTLP_PROTOCOL", "not built in", "http/protobuf"],
    );

    world.server.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf");
    world.server.set_env("OTEL_TRACES_SAMPLER", "always_off");
    world.server.start_again();
    let unsampled = queue("unsampled");
    world.server.stop();
    // A server that stops waits only briefly for its last export, and says if it gave up.
    let gave_up = world.server.log().contains(LOST);
    assert!(collector.spans().is_empty() && (gave_up || collector.metric_names().contains("interlock.http.requests")));
    assert_says(&world.server.log(), &[trace_of(&unsampled)]);

    world.server.set_env("OTEL_TRACES_SAMPLER", "always_on");
    world.server.set_env("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=mistyped");
    world.server.start_again();
    queue("refused");
    wait_until("a warning", || world.server.log().contains("the collector takes no exports"));
    world.server.stop();
    assert_says(&world.server.log(), &["status code: 401"]);
    assert_lacks("the log", world.server.log(), &["mistyped"]);

    // It takes connections and never answers, and the exporter would wait for an hour, far longer than this test does.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    world.server.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", silent.local_addr().unwrap()));
    world.server.set_env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
    world.server.start_again();
    queue("first");
    let _export = silent.accept().unwrap();
    queue("second");
    world.server.stop();
    assert_says(&world.server.log(), &[LOST]);
}
