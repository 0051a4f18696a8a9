//! State in the repository's own backend: what Interlock sees of it, and what it refuses.

mod lost;
mod moving;

use std::fs;
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use serde_json::Value;

fn local_backend(file: &Path) -> String {
    format!("terraform {{\n  backend \"local\" {{\n    path = {file:?}\n  }}\n}}\n")
}

/// Applies `config` in the workspace `prod`, and gives the file that holds its state.
fn deploy_external(world: &World, config: &str, flags: &str) -> PathBuf {
    let file = world.outside.path("prod.tfstate");
    world.repo.write("backend.tf", local_backend(&file));
    world.deploy(config, flags);
    file
}

fn read_state(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// Runs an engine as a person would, in a copy of the repository's files.
fn on_laptop(world: &World, words: &str) -> String {
    let laptop = world.root().join("laptop");
    fs::create_dir_all(&laptop).unwrap();
    for file in ["main.tf", "backend.tf"] {
        fs::copy(world.repo.path.join(file), laptop.join(file)).unwrap();
    }
    let (engine, words) = words.split_once(' ').unwrap();
    let mut command = clean_command(real_engine(engine), &laptop);
    command.current_dir(&laptop);
    Cli::new(command).words(words).text()
}

/// Runs, as they are written, the commands of a message that put a state into the backend.
fn follow_push_commands(world: &World, message: &str) {
    let commands: Vec<&str> = message.split('`').skip(1).step_by(2).take(3).collect();
    let (pull, file) = commands[0].strip_prefix("interlock ").unwrap().split_once(" > ").unwrap();
    on_laptop(world, commands[1]);
    fs::write(world.root().join("laptop").join(file), world.admin.cli(pull).text()).unwrap();
    on_laptop(world, commands[2]);
}

fn findings(run: &Run) -> Vec<&str> {
    run["review"]["findings"].each("kind")
}

#[test]
fn a_root_with_a_backend_keeps_it_and_interlock_keeps_each_version_and_notices_other_writers() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    let file = deploy_external(&world, &outside.resource("orders", "v1"), "");
    let workspace = admin.workspace("prod");
    assert_eq!(
        (workspace["state"].text(), workspace["backend"]["location"].text()),
        ("external", file.to_str().unwrap())
    );
    assert_eq!(admin.state("prod"), read_state(&file));
    assert_eq!(admin.events("kind=resource.created").each("address"), ["terraform_data.orders"]);

    assert_says(world.workspace("twin", "").expect("failed").error(), &["prod owns the state", "location of its own"]);
    admin.json("workspace delete twin");
    assert_says(
        &admin.push_state("prod", read_state(&file)).refused(),
        &["local backend", "tofu state push -force FILE"],
    );

    // Someone applies from a laptop between the plan and its approval.
    let run = world.merge(&(outside.resource("orders", "v1") + &outside.resource("web", "v1")));
    on_laptop(&world, "tofu init");
    on_laptop(&world, "tofu apply -auto-approve");
    admin.release(&run);
    assert_says(admin.settle(&run).expect("stale").error(), &["Nothing was applied", "serial"]);
    assert_eq!(world.engines.count("apply"), 1);
    assert_eq!(admin.json("state versions prod").each("source"), ["outside", "apply", "initial"]);
    assert_eq!(findings(&admin.plan("prod").expect("no_changes")), ["state_written_outside"]);
    assert!(findings(&admin.plan("prod").expect("no_changes")).is_empty());

    on_laptop(&world, "tofu state rm terraform_data.web");
    let run = admin.plan("prod").expect("awaiting_approval");
    assert_eq!(findings(&run)[..2], ["recreates_objects", "state_written_outside"]);
    assert_eq!(run.pending().len(), 1);
    assert_eq!(outside.ledger(), ["create orders v1", "create web v1"]);
}

#[test]
fn p7_an_external_apply_that_is_cancelled_leaves_its_copy_and_one_whose_state_cannot_be_read_holds() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    let (orders, gate) = (outside.resource("orders", "v1"), outside.gate("web"));
    let file = deploy_external(&world, &orders, "--engine terraform");

    let run = world.merge(&(orders.clone() + &outside.gated("web", "v1", &gate)));
    admin.release(&run);
    gate.wait_for_arrival();
    admin.json(format!("run cancel {}", run.id()));
    admin.wait_for_status(&run, "cancelled");
    assert_eq!(admin.state("prod"), read_state(&file));
    assert_eq!(admin.resources("prod"), ["terraform_data.orders", "terraform_data.web"]);

    let run = world.merge(&orders);
    let applied = outside.path("applied");
    world.engines.before("apply", &format!("touch {applied:?}"));
    world.engines.before("state", &format!("if [ -e {applied:?} ]; then echo 'Error: no route' >&2; exit 1; fi"));
    admin.release(&run);
    assert_says(admin.settle(&run).expect("interrupted").error(), &["could not be read back"]);

    fs::remove_file(applied).unwrap();
    admin.json("state force-unlock prod --reason checked");
    admin.plan("prod").expect("no_changes");
    assert_eq!(admin.resources("prod"), ["terraform_data.orders"]);
}

#[test]
fn backends_that_cannot_keep_an_external_state_are_refused_by_name() {
    let world = World::start();
    let file = world.outside.path("prod.tfstate");
    let plan_with = |backend: &str| {
        world.repo.write("backend.tf", backend).commit("Change the backend");
        world.admin.settle(&world.announce()).expect("failed").error().to_owned()
    };
    world.repo.write("main.tf", world.outside.resource("orders", "v1"));
    world.repo.write("backend.tf", "terraform {\n  cloud {}\n}\n").commit("Begin");
    assert_says(&world.admin.refused("workspace create prod --repo infra"), &["cloud", "--state managed"]);

    world.repo.write("backend.tf", local_backend(Path::new("prod.tfstate"))).commit("Keep it here");
    assert_says(world.workspace("prod", "").expect("failed").error(), &["absolute `path`"]);
    assert_says(&plan_with(""), &["declares no backend"]);
    let encryption = "terraform {\n  encryption {\n    state {}\n  }\n}\n";
    assert_says(&plan_with(&(local_backend(&file) + encryption)), &["backend.tf", "encrypt the state"]);
    let encrypted =
        r#"{"serial": 1, "lineage": "a", "meta": {}, "encrypted_data": "AA==", "encryption_version": "v0"}"#;
    fs::write(&file, encrypted).unwrap();
    assert_says(&plan_with(&local_backend(&file)), &["OpenTofu encrypted this state"]);
    assert!(world.outside.ledger().is_empty());
}

#[test]
fn a_runner_that_repeats_what_it_found_is_answered_alike_and_leaves_one_version() {
    let world = World::without_runner();
    world.repo.write("main.tf", local_backend(&world.outside.path("prod.tfstate"))).commit("Add the configuration");
    runners::queue_plan(&world.admin, "prod");
    let job = runners::SimulatedRunner::shared(&world, "one", "namespaces").take();
    let found = serde_json::json!({"version": 4, "terraform_version": "1.11.5", "serial": 3, "lineage": "theirs", "resources": []});
    let answers = std::thread::scope(|scope| {
        let attempt = || job.call("PUT", "found?kind=local&location=prod.tfstate", Some(&found)).expect(200);
        [(); 4].map(|()| scope.spawn(attempt)).map(|attempt| attempt.join().unwrap())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    assert_eq!(answers[0]["inputs"]["state_serial"], 3);
    assert_eq!(world.server.query("SELECT COUNT(*) FROM states WHERE lineage = 'theirs'"), ["1"]);
}
