//! Pools, their runners and tokens, the order of the queue, quotas and rate limits.

mod fairness;
mod rates;

use interlock_integration_tests::runners::*;
use interlock_integration_tests::*;
use serde_json::{Value, json};

#[test]
fn p5_runners_of_two_pools_plan_and_apply_and_a_revoked_one_still_delivers_its_state() {
    let mut world = World::without_runner();
    let (admin, gate) = (world.admin.clone(), world.outside.gate("apply"));
    let ann = world.person("ann", "approver");
    let dump = Outside::provisioner(&format!("env > '{}'", world.outside.path("environment").display()));
    let config = world.outside.gated("web", "v1", &gate) + &world.outside.resource_with("spy", "v1", &dump);
    world.repo.write("main.tf", config).commit("Add the configuration");
    admin.json("pool create plans");
    admin.json("pool create applies");
    let for_plans = admin.cli("pool token create plans rack").text();
    assert_says(&admin.refused("workspace create prod --repo infra --pool nowhere"), &["no pool", "pool list"]);
    admin.json("workspace create prod --repo infra --pool plans");
    assert_says(admin.show(&admin.newest_run("prod"))["waiting"].text(), &["pool plans", "None is online"]);
    assert_says(&admin.refused("pool delete plans"), &["still use it"]);

    // Moving a workspace takes a second person, who has seen every token of the pool.
    let overtaken = admin.json("pool set prod plans --apply-pool applies");
    admin.json("pool token create applies unseen");
    assert_says(&ann.refused(format!("request approve {}", overtaken["request"].text())), &["another token"]);
    let asked = admin.json("pool set prod plans --apply-pool applies");
    assert_eq!(admin.json("pool of prod")["apply_pool"], "plans");
    ann.json(format!("request approve {}", asked["request"].text()));

    // So does a token for a pool that is in use.
    let issued = admin.json("pool token create applies vault");
    let mut too_early = start_runner(&world, "too-early", issued["token"].text());
    assert_eq!(too_early.wait().code(), Some(1));
    assert_says(&too_early.stderr(), &["second person", issued["request"].text()]);
    ann.json(format!("request approve {}", issued["request"].text()));

    let file = world.root().join("token");
    std::fs::write(&file, format!("\u{feff}{}\r\n", for_plans.trim())).unwrap();
    let mut planner =
        Daemon::spawn(runner_command(&world, "planner").arg("--token-file").arg(&file), &world.root().join("planner"));
    let run = admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    ann.release(&run);
    assert_says(&admin.cli("queue").text(), &["prod #1", "apply", "pool applies", "None is online"]);
    planner.signal(Signal::TERM);
    assert!(planner.wait().success());
    assert_eq!(admin.json("pool show plans")["runners"], json!([]));

    let mut applier = start_runner(&world, "applier", issued["token"].text());
    gate.wait_for_arrival();
    assert_eq!(admin.json("queue")["running"][0]["runner"], "applier");
    assert_says(&admin.cli("pool token revoke applies vault").text(), &["is revoked", run.id()]);
    assert_eq!(admin.json("pool show applies")["runners"][0]["status"], "draining");
    let spool = world.root().join("runners/spool");
    let record = files_below(&spool).into_iter().find(|file| file.ends_with("job.json")).unwrap();
    let record: Value = serde_json::from_slice(&std::fs::read(record).unwrap()).unwrap();
    let identity = format!("/runner/jobs/{}/identity", record["job_id"].text());
    let refusal = admin.with_token(record["token"].text()).call("POST", &identity, None).expect(403);
    assert_says(refusal["message"].text(), &["is revoked"]);
    world.server.stop();
    gate.open();
    wait_until("the apply's report", || files_below(&spool).iter().any(|file| file.ends_with("report.json")));
    world.server.start_again();

    admin.settle(&run).expect("applied");
    assert_eq!(admin.resources("prod").len(), 2);
    assert_eq!(applier.wait().code(), Some(1));
    assert_says(&applier.stderr(), &["token vault is revoked"]);
    let environment = world.outside.read("environment");
    assert_says(&environment, &["TF_IN_AUTOMATION"]);
    assert_lacks("a job's environment", environment, &[issued["token"].text()]);
}

#[test]
fn p9_a_runner_without_a_sandbox_serves_one_organization_and_a_revoked_one_loses_its_plans() {
    let mut world = World::without_runner();
    world.repo.write("main.tf", "").commit("Add the configuration");
    let acme = tenant(&world, "acme");
    let admin = world.admin.clone();
    queue_plan(&admin, "secret-project");
    queue_plan(&acme, "shop");
    for (value, phase) in [("former-key", None), ("key-that-writes", None), ("key-that-writes", Some("apply"))] {
        let variable = json!({"value": value, "env": true, "secret": true, "phase": phase});
        admin.call("PUT", "workspaces/secret-project/variables/KEY", Some(&variable)).expect(200);
    }

    let open = SimulatedRunner::shared(&world, "open", "none");
    let job = open.take();
    assert_eq!(job.workspace(), "secret-project");
    assert_eq!(job.brief["former_secrets"], json!(["former-key"]));
    assert_lacks("what a plan's runner is told", job.brief.to_string(), &["key-that-writes"]);
    world.server.restart();
    assert!(open.gets_nothing() && open.beside("pretender", "namespaces").gets_nothing());
    assert_says(acme.show(&acme.newest_run("shop"))["waiting"].text(), &["no sandbox"]);
    let seen = [acme.json("pool list"), acme.json("queue")];
    assert_says(seen[0][0]["runners"][0]["warning"].text(), &["no sandbox", "only another organization"]);
    assert_eq!((&seen[0][0]["runners"][0]["jobs"], &seen[1]["running"]), (&json!(0), &json!([])));
    let of_installation = admin.json("admin pool show default");
    assert_eq!(of_installation["runners"][0]["jobs"], 1);
    assert_lacks("what others see", json!([seen, of_installation]).to_string(), &["secret-project"]);
    assert_says(&acme.refused("pool token revoke default open"), &["is shared"]);

    admin.json("admin pool token revoke default open");
    assert_eq!(
        [open.ask(0), job.call("GET", "source", None), job.call("GET", "state", None)].map(|reply| reply.status),
        [401; 3]
    );
    admin.newest_run("secret-project").expect("queued");

    let sealed = SimulatedRunner::shared(&world, "sealed", "landlock");
    assert_eq!([sealed.take().workspace(), sealed.take().workspace()], ["shop", "secret-project"]);
    assert_says(sealed.beside("bare", "none").ask(0).expect(409)["message"].text(), &["a token of its own"]);
}
