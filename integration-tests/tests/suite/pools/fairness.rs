//! Whose turn it is, and quotas.

use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn organizations_take_turns_within_their_quotas_and_an_apply_goes_first() {
    let mut world = World::start();
    let planned = world.plan_first(&world.outside.resource("orders", "v1"), "");
    world.server.restart_without_runner();
    let (admin, acme) = (&world.admin, tenant(&world, "acme"));
    (1..=6).for_each(|number| queue_plan(admin, &format!("a{number}")));
    (1..=2).for_each(|number| queue_plan(&acme, &format!("b{number}")));
    let runner = SimulatedRunner::shared(&world, "simulated", "namespaces");
    let first = [(); 3].map(|()| runner.take());
    assert_eq!(first.each_ref().map(SimulatedJob::workspace), ["b1", "a1", "b2"]);
    first.iter().for_each(SimulatedJob::fail);

    // Many runners at once get no more than the quota between them.
    admin.json("admin quota set default --jobs 2");
    let taken = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| !runner.gets_nothing())).map(|claim| claim.join().unwrap())
    });
    assert_eq!(taken.into_iter().filter(|taken| *taken).count(), 2);
    let queue = admin.json("queue");
    assert_eq!(queue["waiting"].each("workspace"), ["a4", "a5", "a6"]);
    assert_says(queue["waiting"][0]["waiting"].text(), &["quota allows, which is 2"]);

    // The apply is the newest in the queue, and no fetch has vouched for it yet.
    admin.json("admin quota set default --jobs none");
    admin.release(&planned);
    world.server.tamper("UPDATE repos SET fetch_started_at = NULL").unwrap();
    let apply = runner.take();
    assert_eq!((apply.workspace(), &apply.brief["task"]["phase"]), ("prod", &json!("apply")));

    // Storage stops plans and pushes, and never an apply's state.
    admin.json("admin quota set default --storage 1KiB");
    assert!(runner.gets_nothing());
    assert_says(admin.settle(&admin.newest_run("a4"))["waiting"].text(), &["its quota is 1 KiB"]);
    assert_says(&admin.push_state("a4", admin.state("a4")).refused(), &["its quota is 1 KiB"]);
    let mut state = apply.call("GET", "state", None).expect(200);
    state["serial"] = 7.into();
    apply.call("POST", "begin", None).expect(200);
    apply.call("PUT", "states/1", Some(&state)).expect(200);
    assert_eq!(admin.state("prod")["serial"], 7);

    // An apply of unknown outcome keeps its lease, and its token opens nothing more.
    apply.call("POST", "report", Some(&json!({"result": "lost", "error": "It was simulated."}))).expect(200);
    admin.show(&planned).expect("interrupted");
    assert_eq!(["source", "state", "artifact"].map(|part| apply.call("GET", part, None).status), [409; 3]);
    assert_eq!(["states/1", "states/2"].map(|part| apply.call("PUT", part, Some(&state)).status), [200, 409]);

    admin.json("admin quota set default --storage 1GB");
    assert_eq!(runner.take().workspace(), "a4");
    assert_eq!(admin.json("quota")["quota"], json!({"jobs": null, "bytes": 1 << 30}));
}
