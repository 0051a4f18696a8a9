//! `interlock discover`, and the way from it through `sync` to first plans.

use std::fs;
use std::path::Path;

use interlock_integration_tests::*;
use serde_json::json;

const ATLANTIS: &str = "\u{feff}version: 3\r
projects:\r
  - &usual\r
    name: network\r
    dir: stacks/network\r
    terraform_distribution: opentofu\r
    autoplan:\r
      when_modified: ['*.tf', '../../policies/**']\r
  - <<: *usual\r
    name: app/prod\r
    dir: stacks/app\r
    workflow: prod\r
    apply_requirements: [approved]\r
workflows:\r
  prod:\r
    plan:\r
      steps:\r
        - run: ./lint --token hunter2\r
        - init\r
        - plan: {extra_args: [-var-file, vars/prod.tfvars]}\r
";

fn backend(file: &Path) -> String {
    format!("terraform {{\n  backend \"local\" {{\n    path = {file:?}\n  }}\n}}\n")
}

/// Runs in `directory`, with no server named.
fn run_in(directory: &Path, program: impl AsRef<std::ffi::OsStr>, words: &str) -> Cli {
    let mut command = clean_command(program, directory.parent().unwrap());
    command.current_dir(directory);
    Cli::new(command).words(words)
}

/// Applies a root as its team did before Interlock.
fn apply_by_hand(world: &World, engine: &str, root: &str, flags: &str) {
    for words in ["init".to_owned(), format!("apply -auto-approve {flags}")] {
        let root = world.repo.path.join(root);
        run_in(&root, real_engine(engine), &words).env("HOME", world.root()).text();
    }
}

#[test]
fn a_monorepo_moves_in_on_the_states_that_it_has_and_a_second_sync_changes_nothing() {
    let world = World::start();
    let (admin, repo, outside) = (&world.admin, &world.repo, &world.outside);
    let network_state = outside.path("network.tfstate");
    let network = backend(&network_state) + &outside.resource("vpc", "v1") + "output \"id\" { value = \"vpc-1\" }\n";
    let app = format!(
        "{}variable \"size\" {{ default = 1 }}\n\
         data \"terraform_remote_state\" \"network\" {{\n  backend = \"local\"\n  config = {{ path = {network_state:?} }}\n}}\n\
         module \"service\" {{\n  source = \"../../modules/service\"\n  \
         name = \"${{data.terraform_remote_state.network.outputs.id}}-${{var.size}}\"\n}}\n",
        backend(&outside.path("app.tfstate"))
    );
    repo.write("atlantis.yaml", ATLANTIS)
        .write(".gitignore", ".terraform/\n*.tfstate*\n")
        .write(
            "modules/service/main.tf",
            "variable \"name\" {}\nresource \"terraform_data\" \"it\" { input = var.name }\n",
        )
        .write("modules/service/examples/small/main.tf", "module \"it\" {\n  source = \"../..\"\n  name = \"x\"\n}\n")
        .write("stacks/network/main.tf", network)
        .write("stacks/app/main.tf", app)
        .write("stacks/app/vars/prod.tfvars", "size = 3\n")
        .write("stacks/dns/main.tf", outside.resource("zone", "v1"))
        .write("stacks/laptop/main.tf", outside.resource("toy", "v1"))
        .write("legacy/terragrunt.hcl", "");
    apply_by_hand(&world, "tofu", "stacks/network", "");
    apply_by_hand(&world, "tofu", "stacks/app", "-var-file=vars/prod.tfvars");
    apply_by_hand(&world, "terraform", "stacks/dns", "");
    // Only the file that it would print stands in for HCP Terraform.
    let hosted_state = fs::read_to_string(repo.path.join("stacks/dns/terraform.tfstate")).unwrap();
    let host = world.server.url.trim_start_matches("http://");
    let cloud = format!(
        "hostname = {host:?}\norganization = \"acme\"\ntoken = \"hunter2\"\nworkspaces {{ name = \"dns-prod\" }}"
    );
    repo.write("stacks/dns/cloud.tf", format!("terraform {{\ncloud {{\n{cloud}\n}}\n}}\n"));
    repo.write("stacks/laptop/terraform.tfstate", "{}").commit("Add the stacks");
    let ran_before = outside.ledger();

    let found = run_in(&repo.path, binary(), "discover").json();
    assert_eq!(found["workspaces"].each("name"), ["app-prod", "dns-prod", "network"]);
    assert_eq!(found["workspaces"].each("state"), ["external", "managed", "external"]);
    assert_eq!(found["workspaces"][0]["after"], json!(["network"]));
    assert_eq!(found["left_out"].each("reason"), ["terragrunt", "local_state"]);
    let file = repo.path.join("interlock.yaml");
    assert_lacks("the file and the reply", fs::read_to_string(&file).unwrap() + &found.to_string(), &["hunter2"]);

    assert_eq!(admin.cli("sync --yes").arg(&file).json()["made"], true);
    for workspace in ["network", "app-prod"] {
        admin.wait_for_status(&admin.newest_run(workspace), "no_changes");
    }
    let blocked = admin.settle(&admin.newest_run("dns-prod")).expect("blocked");
    assert!(blocked["review"]["findings"].each("kind").contains(&"backend_replaced"));
    admin.push_state("dns-prod", hosted_state).json();
    admin.plan("dns-prod").expect("no_changes");
    assert_eq!(outside.ledger(), ran_before);

    let again = admin.cli("sync --yes").arg(&file).json();
    assert_eq!((&again["changes"], &again["unchanged"]), (&json!([]), &json!(3)));
    assert_eq!(run_in(&repo.path, binary(), "discover").json()["outcome"], "unchanged");
}

#[test]
fn only_what_git_would_commit_counts_and_an_edited_file_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let repo = Repo::create(&directory.path().join("checkout"));
    let discover = |words: &str| run_in(&repo.path, binary(), &format!("discover {words}"));
    assert_says(&discover("").refused(), &["no .tf or .tofu file"]);
    assert_says(&discover("nowhere").refused(), &["nowhere", "no such directory"]);

    for root in ["envs/prod", "envs/prod/.terraform/modules/m", "build/copy", "build/kept", "other"] {
        repo.write(&format!("{root}/main.tf"), backend(&Path::new("/states").join(root)));
    }
    repo.write(".gitignore", "build/\n").link("envs/circle", "..").git("add --force build/kept");
    repo.git("remote add origin https://me:hunter2@git.example.com/acme/platform.git");
    let found = discover("").json();
    assert_eq!((found["repo"].text(), found["outcome"].text()), ("platform", "created"));
    assert_eq!(found["workspaces"].each("dir"), ["build/kept", "envs/prod", "other"]);
    assert_eq!(discover("envs --output part.yaml").json()["workspaces"].each("dir"), ["envs/prod"]);

    let file = repo.path.join("interlock.yaml");
    let written = fs::read_to_string(&file).unwrap();
    let edited = format!("{written}    labels: [prod]\n");
    fs::write(&file, &edited).unwrap();
    assert_says(&discover("").refused(), &["interlock.yaml differs", "--force"]);
    assert_eq!(discover("--output -").text().trim_end(), written.trim_end());
    repo.write("atlantis.yaml", "version: 3\nprojects:\n  - dir: other\n    branch: main\n");
    assert_says(&discover("--force").refused(), &["atlantis.yaml, line 4", "between slashes"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);

    fs::remove_file(repo.path.join("atlantis.yaml")).unwrap();
    assert_says(&discover("--force").text(), &["Wrote 3 workspaces", "--job-path", "interlock sync"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), written);

    // An unpacked archive has no index, and only its .gitignore speaks.
    fs::remove_dir_all(repo.path.join(".git")).unwrap();
    assert_eq!(discover("--force").json()["workspaces"].each("dir"), ["envs/prod", "other"]);
}
