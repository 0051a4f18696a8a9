//! Drills, with both engines.

use super::*;

const VARIABLES: &str = "variable \"release\" {}\nvariable \"note\" {\n  default = \"a\"\n}\n";

/// The repository declares a backend that would leave a file, and names an override to come last.
fn rehearse(engine: &str) -> (World, Key, Client) {
    let world = World::start();
    let (admin, key) = (&world.admin, Key::new(&world, "key"));
    let backend =
        format!("terraform {{\n  backend \"local\" {{\n    path = {:?}\n  }}\n}}\n", world.outside.path("backend"));
    let orders = world.outside.resource_with("orders", "${var.release}", "input = var.note");
    world
        .repo
        .write("app/~_override.tf", backend)
        .write("app/main.tf", [VARIABLES, &orders].concat())
        .commit("Add orders");
    world.workspace("prod", &format!("--dir app --engine {engine} --state managed --new"));
    admin.set_variable("prod release", "v1");
    set(admin, &directory(&world), &key).json();
    assert_says(&drill(admin, &key.file).refused(), &["no copy in escrow"]);
    admin.apply(&admin.plan("prod"));
    wait_for_status(admin, "up_to_date");
    world.repo.write("app/more.tf", world.outside.resource("unmerged", "v1")).commit("Add more");

    let rae = world.person("rae", "viewer");
    assert_says(&drill(&rae, &key.file).refused(), &["grant"]);
    admin.json("user state-access rae allow");
    let identity = rae.home.join("identity.txt");
    fs::write(&identity, as_windows_saves_it(&fs::read_to_string(&key.file).unwrap())).unwrap();
    fs::write(rae.home.join("prod.tfvars"), "release = \"v1\"\n").unwrap();
    let before = admin.json("state versions prod");

    let passed = drill(&rae, &identity).words("--var-file prod.tfvars").env("TF_CLI_ARGS_plan", "-destroy").json();
    assert_eq!((&passed["passed"], &passed["plan"]), (&json!(true), &json!({"add": 0, "change": 0, "destroy": 0})));
    let readiness = &admin.json("readiness")[0];
    assert_eq!((&readiness["gaps"], &readiness["rehearsed_at"]), (&json!([]), &passed["at"]));
    assert_eq!(
        (admin.json("state versions prod"), world.outside.ledger()),
        (before, vec!["create orders v1".to_owned()])
    );
    assert!(!world.outside.path("backend").exists() && files_below(&rae.home.join("tmp")).is_empty());
    (world, key, rae)
}

fn drill(person: &Client, identity: &Path) -> Cli {
    let temporary = person.home.join("tmp");
    fs::create_dir_all(&temporary).unwrap();
    person.cli("state drill prod --identity").arg(identity).env("TMPDIR", temporary)
}

#[test]
fn a_drill_with_terraform_counts_until_the_recipients_change() {
    let (world, _, rae) = rehearse("terraform");
    assert_says(&rae.cli("readiness").text(), &["prod", "ready"]);
    set(&world.admin, &directory(&world), &Key::new(&world, "successor")).json();
    wait_for_status(&rae, "up_to_date");
    assert_says(&rae.cli("readiness").text(), &["escrow changed since", "interlock state drill prod"]);
}

#[test]
fn a_drill_with_tofu_fails_at_whichever_step_would_fail_a_recovery() {
    let (world, key, rae) = rehearse("tofu");
    let (admin, folder) = (&world.admin, directory(&world).join(PROD));
    let with_variables = || drill(&rae, &key.file).env("TF_VAR_release", "v1");
    let fails = |cli: Cli, step: &str, phrases: &[&str]| {
        let output = cli.expect_code(1);
        assert_says(&(output.stdout + &output.stderr), phrases);
        let readiness = &admin.json("readiness")[0];
        assert_eq!((readiness["last_drill"]["failed_step"].text(), &readiness["ready"]), (step, &json!(false)));
    };

    fails(drill(&rae, &Key::new(&world, "stranger").file), "open", &["not encrypted to this identity"]);
    fails(with_variables().words("--repo nowhere"), "checkout", &["git cannot check out", "--repo"]);
    fails(drill(&rae, &key.file), "plan", &["No value for required variable", "The workspace has release"]);
    fails(with_variables().env("TF_VAR_release", "v2"), "changes", &["terraform_data.orders", "1 to destroy"]);

    let older = files(&folder, ".tfstate.age").pop().unwrap();
    admin.push_state("prod", admin.state("prod")).json();
    wait_for_status(admin, "up_to_date");
    let newest = files(&folder, ".tfstate.age").pop().unwrap();
    fails(with_variables().arg("--copy").arg(&older), "compare", &["not the current state", newest.to_str().unwrap()]);
    let mut altered = fs::read(&newest).unwrap();
    *altered.last_mut().unwrap() ^= 1;
    fs::write(&newest, altered).unwrap();
    fails(with_variables().arg("--copy").arg(&newest), "open", &["altered"]);
    fails(with_variables(), "fetch", &["missing or altered", "copied again"]);

    wait_for_status(admin, "up_to_date");
    let record = rae.get("workspaces/prod/escrow");
    let drifted = with_variables().env("TF_VAR_note", "b").arg("--copy").arg(record["state"]["address"].text());
    assert_says(&drifted.arg("--repo").arg(&world.repo.path).text(), &["passed", "1 to change"]);
    assert_eq!(admin.json("readiness")[0]["ready"], true);

    // An interruption, a slip in the arguments and a service's attempt are not drills.
    world.engines.before("plan", "kill -TERM $PPID; exec sleep 120");
    assert_says(&with_variables().env("PATH", world.engines.search_path()).refused(), &["interrupted"]);
    assert_says(&drill(&rae, &newest).refused(), &["no age identity"]);
    assert_says(&with_variables().words("--var-file missing.tfvars").refused(), &["missing.tfvars"]);
    assert_says(&drill(&admin.service("ci", "admin"), &key.file).refused(), &["a person"]);
    assert_eq!(admin.events("kind=state.drilled").each("actor"), ["rae"; 9]);
    assert!(files_below(&rae.home.join("tmp")).is_empty());
    assert_lacks("the server", admin.verified_audit() + &world.server.log(), &[&key.secret()]);
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}

#[test]
fn external_state_is_escrowed_and_rehearsed_without_its_backend() {
    let world = World::start();
    let (admin, key, backend) = (&world.admin, Key::new(&world, "key"), world.outside.path("own.tfstate"));
    set(admin, &directory(&world), &key).json();
    let config = format!("terraform {{\n  backend \"local\" {{\n    path = {backend:?}\n  }}\n}}\n");
    world.deploy(&(config + &world.outside.resource("orders", "v1")), "--state external --new");
    wait_for_status(admin, "up_to_date");
    let described = key.open_newest(&directory(&world).join(PROD), ".workspace.json.age").text();
    assert_says(&described, &["external_backend", "own.tfstate"]);

    fs::remove_file(&backend).unwrap();
    assert_says(&drill(admin, &key.file).text(), &["passed", "1 object"]);
    assert!(!backend.exists());
    let readiness = &admin.json("readiness")[0];
    assert_eq!((&readiness["external"], &readiness["gaps"]), (&json!(true), &json!([])));
}
