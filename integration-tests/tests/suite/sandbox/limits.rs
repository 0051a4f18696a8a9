//! Jobs under small limits.

use interlock_integration_tests::*;

const FILLS_THE_DISK: &str = "head -c 30000000 /dev/zero > filler";

#[test]
fn p9_a_job_that_takes_too_much_is_stopped_while_its_neighbour_finishes() {
    let options = ServerOptions::default().flag("--sandbox", "namespaces").flag("--job-log", "4KiB");
    let options = options.flag("--job-memory", "150MiB").flag("--job-disk", "20MiB").flag("--job-processes", "200");
    let mut world = World::with(options);
    let (admin, gate) = (world.admin.clone(), world.outside.gate("neighbour"));
    world.repo.write("greedy/main.tf", "");
    let chatty = Outside::provisioner(&format!("seq 1000; {}", gate.command()));
    let neighbour = world.plan_first(&world.outside.resource_with("orders", "v1", &chatty), "");
    admin.release(&neighbour);
    gate.wait_for_arrival();
    world.engines.before("init", "exit 1");
    world.workspace("greedy", "--dir greedy");
    let assert_stopped = |world: &World, script: &str, words: &[&str]| {
        world.engines.before("init", &format!("echo started; {script}"));
        assert_says(admin.plan("greedy").expect("failed").error(), words);
    };

    for (script, words) in [
        ("{ head -c 200000000 /dev/zero; sleep 600; } | tail & wait", ["150 MiB of memory", "--job-memory"]),
        ("for _ in $(seq 250); do sleep 600 & done; wait", ["200 processes", "--job-processes"]),
        (&format!("{FILLS_THE_DISK}; exec 3<filler; rm filler; exec sleep 600"), ["20 MiB of disk", "--job-disk"]),
        // The kernel refuses this before the watchdog has looked.
        ("head -c 90000000 /dev/zero > ~/filler; exit 1", ["20 MiB of disk", "--job-disk"]),
    ] {
        assert_stopped(&world, script, &words);
    }
    // The apply stays with the first runner, and its limits.
    world.server.kill();
    world.server.set_flag("--plan-time-limit", "1s");
    world.server.start_again();
    assert_stopped(&world, "exec sleep 600", &["longer than its limit of 1s", "--plan-time-limit"]);

    gate.open();
    admin.settle(&neighbour).expect("applied");
    assert_says(&admin.log(&neighbour), &["its limit of 4 KiB. The rest is left out."]);
    assert_eq!(admin.count_events(&neighbour, "resource.created"), 1);
}

#[test]
fn p7_an_apply_at_a_limit_is_interrupted_once_and_held_only_if_it_must_be_killed() {
    let mut world = World::with(ServerOptions::default().flag("--sandbox", "landlock").flag("--job-disk", "20MiB"));
    let admin = world.admin.clone();
    let fills = Outside::provisioner(&format!("{FILLS_THE_DISK}; sleep 600"));
    let greedy =
        world.outside.resource_with("greedy", "v1", &format!("depends_on = [terraform_data.quick]\n  {fills}"));
    let run = world.plan_first(&(world.outside.resource("quick", "v1") + &greedy), "");

    admin.release(&run);

    assert_says(
        admin.settle(&run).expect("failed").error(),
        &["20 MiB of disk", "Part of the plan may have been applied"],
    );
    assert!(admin.workspace("prod")["held"].is_null());
    assert!(admin.resources("prod").contains(&"terraform_data.quick".to_owned()));

    // A plain directory stands in for a delegated cgroup.
    let cgroup = world.root().join("cgroup");
    std::fs::create_dir(&cgroup).unwrap();
    std::fs::write(cgroup.join("cgroup.controllers"), "memory pids").unwrap();
    // On a busy machine too, the wrapper must set its trap within the limit, and run it within the grace.
    for (flag, value) in
        [("--apply-time-limit", "5s"), ("--limit-grace", "5s"), ("--job-cgroup", cgroup.to_str().unwrap())]
    {
        world.server.set_flag(flag, value);
    }
    world.server.restart();
    let deaf = format!("noted() {{ {}; }}; trap noted INT TERM; echo started", world.outside.record("interrupt"));
    world.engines.before("apply", &format!("{deaf}; {}", world.outside.gate("never").command()));
    let run = admin.plan("prod");

    admin.release(&run);

    assert_says(
        admin.settle(&run).expect("interrupted").error(),
        &["--apply-time-limit", "had to be killed", "unknown"],
    );
    assert!(admin.workspace("prod")["held"].is_string());
    assert_eq!(world.outside.ledger()[2..], ["interrupt"]);
    assert_eq!(files_below(&cgroup).iter().filter(|file| file.ends_with("cgroup.procs")).count(), 2);
}
