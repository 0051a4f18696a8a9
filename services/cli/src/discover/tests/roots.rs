use interlock_config::Engine;

use super::*;

#[test]
fn roots_are_told_from_modules_examples_and_shared_files() {
    let calls = |source: &str| format!("module \"m\" {{ source = \"{source}\" }}\n");
    let proposal = discover(&[
        ("envs/prod/main.tf", &(s3("prod") + &calls("../../lib/app"))),
        ("envs/prod/versions.tf", "-> ../../shared/versions.tf"),
        ("envs/test/main.tofu", &s3("test")),
        ("json/main.tf.json", r#"{"terraform": {"backend": {"gcs": {"bucket": "b", "prefix": "json"}}}}"#),
        ("lib/app/main.tf", &calls("../linked")),
        ("lib/linked", "-> db"),
        ("lib/db/main.tf", "terraform {\n  backend \"s3\" {}\n}\n"),
        ("lib/db/examples/full/main.tf", &(s3("example") + &calls("../.."))),
        ("lib/spare/main.tf", "variable \"size\" {}\n"),
        ("modules/unused/main.tf", ""),
        ("shared/versions.tf", "provider \"aws\" {}\n"),
        ("tests/wrapper/main.tf", &calls("../../envs/prod")),
    ]);
    assert_eq!(directories(&proposal), ["prod: envs/prod", "test: envs/test", "json: json"]);
    let skipped: Vec<_> = proposal.skipped.iter().map(|(directory, why)| format!("{directory} {why:?}")).collect();
    let expected = [
        "lib/app Module",
        "lib/db Module",
        "lib/db/examples/full Example",
        "lib/spare UncalledModule",
        "modules/unused UncalledModule",
        "shared SharedFiles",
        "tests/wrapper Example",
    ];
    assert_eq!(skipped, expected);
}

#[test]
fn terragrunt_is_left_out_with_the_modules_that_it_runs() {
    let proposal = discover(&[
        ("live/a/terragrunt.hcl", "terraform {\n  source = \"../../stacks//vpc\"\n}\n"),
        ("live/b/terragrunt.hcl", "terraform {\n  source = \"${get_repo_root()}/stacks/db\"\n}\n"),
        ("live/c/terragrunt.hcl", ""),
        ("live/c/main.tf", &s3("c")),
        ("stacks/db/main.tf", "terraform {\n  backend \"s3\" {}\n}\n"),
        ("stacks/vpc/main.tf", "provider \"aws\" {}\n"),
    ]);
    assert!(proposal.workspaces.is_empty());
    assert_eq!(gaps(&proposal), ["Terragrunt live/a", "Terragrunt live/b", "Terragrunt live/c"]);
}

#[test]
fn var_files_that_set_the_same_variables_are_environments_and_others_are_layers() {
    let proposal = discover(&[
        ("app/main.tofu", &(s3("${var.env}/app") + "variable \"env\" {}\n")),
        ("app/common.tfvars", "team = \"a\""),
        ("app/example.tfvars", "env = \"x\""),
        ("app/region.auto.tfvars", "region = \"x\""),
        ("app/vars/dev.tfvars.json", r#"{"env": "dev"}"#),
        ("app/vars/prod/terraform.tfvars", "\u{feff}env = \"prod\"\r\n"),
        ("app/nested/main.tf", &s3("nested")),
        ("app/nested/db.tfvars", "size = 1"),
        ("app/nested/network.tfvars", "cidr = 1"),
    ]);
    let described = each(&proposal, |it| format!("{} {}", it.state.unwrap(), it.invocation.var_files.join(" ")));
    let expected = [
        "app-dev: external app/common.tfvars app/vars/dev.tfvars.json",
        "app-prod: external app/common.tfvars app/vars/prod/terraform.tfvars",
        "app-nested: external app/nested/db.tfvars app/nested/network.tfvars",
    ];
    assert_eq!(described, expected);
}

#[test]
fn the_engine_follows_the_repository_before_the_flag() {
    let entries: Entries = &[
        ("a/main.tofu", &s3("a")),
        ("b/main.tf", &s3("b")),
        ("b/.terraform-version", "1.9.8\r\n"),
        ("c/main.tf", &(s3("c") + "terraform { required_version = \"~> 0.14.0\" }\n")),
        ("c/.terraform.lock.hcl", "provider \"registry.terraform.io/hashicorp/aws\" {}"),
        ("d/main.tf", &s3("d")),
    ];
    let engines = |proposal: &Proposal| {
        each(proposal, |it| format!("{:?} {}", it.engine, it.asked_version.clone().unwrap_or_default()))
    };
    let proposal = discover(entries);
    let expected = ["a: Some(Tofu)", "b: Some(Terraform) 1.9.8", "c: Some(Terraform) ~> 0.14.0", "d: None"];
    assert_eq!(engines(&proposal), expected);
    assert_eq!(gaps(&proposal), ["OldEngine c/main.tf:8"]);
    let told = engines(&discover_with(entries, &Options { engine: Some(Engine::Tofu), ..options() }));
    assert_eq!((&told[..3], told[3].as_str()), (&engines(&proposal)[..3], "d: Some(Tofu)"));
}
