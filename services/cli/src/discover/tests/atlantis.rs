use super::*;

const PROJECTS: &str = r#"version: 3
automerge: true
projects:
  - &usual
    name: shop/network
    dir: ./network/
    branch: /^release\/1\.0$/
    terraform_version: v1.10.0
    terraform_distribution: opentofu
    autoplan:
      when_modified: ["*.tf", "../modules/**/*.tf", "../policies/*", "!README.md"]
  - <<: *usual
    name: app
    dir: app
    terraform_version: 1.10
    workflow: app
    depends_on: [shop/network, gone]
    apply_requirements: [approved]
  - dir: cli
    workspace: prod
    execution_order_group: 2
    autoplan: {enabled: no}
    delete_source_branch_on_merge: false
workflows:
  app:
    plan:
      steps:
        - env: {name: TOKEN, value: hunter2}
        - run: curl -u me:hunter2 example.com
        - init
        - plan:
            extra_args: [-var-file, ../shared.tfvars, "-var-file=$PROJECT_NAME.tfvars", -lock=false]
        - plan: {extra_args: [-var, password=hunter2, -var-file=secret.tfvars]}
"#;

fn with_roots(atlantis: &str) -> Proposal {
    discover(&[
        ("atlantis.yaml", atlantis),
        ("app/main.tf", &s3("app")),
        ("app/app.tfvars", ""),
        ("app/unused.tfvars", ""),
        ("bootstrap/main.tf", &s3("bootstrap")),
        ("cli/main.tf", &s3("cli")),
        ("cli/env/prod.tfvars", ""),
        ("network/main.tf", &s3("network")),
        ("shared.tfvars", ""),
    ])
}

#[test]
fn projects_carry_over_and_the_rest_is_listed_by_line() {
    let proposal = with_roots(PROJECTS);
    let file = view::file(&proposal);
    let entries: Vec<&str> = file.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let expected = [
        "version: 1; defaults:; repo: infra; workspaces:",
        "- name: app; dir: app; branch: release/1.0; engine: tofu; engine_version: \"1.10\"; state: external",
        "var_files: [\"../shared.tfvars\", app.tfvars]; after: [shop-network]",
        "watch: [\"policies/*\"]; ignore: [app/README.md]",
        "- name: bootstrap; dir: bootstrap; state: external",
        "- name: cli-prod; dir: cli; engine: terraform; state: managed",
        "var_files: [env/prod.tfvars]; after: [app, shop-network]",
        "- name: shop-network; dir: network; branch: release/1.0; engine: tofu; engine_version: \"1.10.0\"",
        "state: external; watch: [\"policies/*\"]; ignore: [network/README.md]",
    ];
    assert_eq!(entries.join("; "), expected.join("; "));
    let expected = [
        "CliWorkspace atlantis.yaml:19",
        "MissingVarFile atlantis.yaml:33",
        "CustomWorkflow atlantis.yaml:29",
        "CustomWorkflow atlantis.yaml:33",
        "EnvironmentVariable atlantis.yaml:28",
        "Order atlantis.yaml:17",
        "Requirements atlantis.yaml:18",
        "Autoplan atlantis.yaml:22",
        "NotInAtlantis bootstrap",
        "AtlantisSetting atlantis.yaml:2",
    ];
    assert_eq!(gaps(&proposal), expected);
}

#[test]
fn the_file_reads_the_same_however_it_was_saved() {
    let crlf = PROJECTS.replace('\n', "\r\n");
    for saved in [format!("\u{feff}{crlf}"), crlf, PROJECTS.trim_end().to_owned()] {
        assert_eq!(view::file(&with_roots(&saved)), view::file(&with_roots(PROJECTS)));
    }
    for empty in ["", "# Nothing yet.\n", "version: 3\nprojects:\n"] {
        assert_eq!(with_roots(empty).workspaces.len(), 5, "{empty}");
    }
}

#[test]
fn one_anchor_can_serve_a_thousand_projects() {
    let projects: String = (0..1000).map(|number| format!("- {{<<: *usual, name: p{number}}}\n")).collect();
    let proposal = with_roots(&format!("version: 3\nprojects:\n- &usual {{dir: app}}\n{projects}"));
    assert_eq!(proposal.workspaces.iter().filter(|it| it.directory() == "app").count(), 1001);
}

#[test]
fn a_mistake_names_its_line() {
    for (right, wrong, line) in [
        ("version: 3", "version: 7", 1),
        ("dir: ./network/", "dir: ../network", 6),
        ("/^release\\/1\\.0$/", "main", 7),
        ("v1.10.0", "newest", 8),
        ("opentofu", "tofu", 9),
        ("when_modified", "when_modifed", 11),
        ("*usual\n", "*unusual\n", 12),
        ("    workflow: app", "\tworkflow: app", 16),
        ("    workflow: app", "    dir: twice", 16),
        ("[approved]", "approved", 18),
        ("- dir: cli", "- name: cli", 19),
        ("group: 2", "group: second", 21),
        ("automerge: true", "automerge:\u{a0}true", 2),
        ("- init", "- innit", 30),
    ] {
        let error = Proposal::of(&tree(&[("atlantis.yaml", &PROJECTS.replace(right, wrong))]), &options()).err();
        let message = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(message.starts_with(&format!("atlantis.yaml, line {line}: ")), "{wrong}: {message}");
        assert!(!message.contains("hunter2"));
    }
}

#[test]
fn p5_a_workflow_that_chooses_the_state_never_leaves_it_external() {
    for (step, expected) in [
        ("run: terraform init -input=false && terraform plan -out $PLANFILE", "external"),
        ("init: {extra_args: [-backend-config=secret_key=hunter2]}", "managed"),
        ("run: aws-vault exec prod -- /bin/terraform1.9.8 init -backend-config prod.hcl", "managed"),
        ("run: terraform workspace select -or-create prod", "managed"),
        ("run: tofu workspace select $WORKSPACE", "external"),
        ("env: {name: TF_WORKSPACE, command: echo hunter2}", "managed"),
        ("env: {name: TF_CLI_ARGS_init, value: -backend-config=key=hunter2}", "managed"),
        ("run: {command: terragrunt plan}", "left out"),
    ] {
        let file =
            format!("projects: [{{dir: ., workflow: w}}]\nworkflows:\n  w:\n    plan:\n      steps:\n      - {step}");
        let proposal = discover(&[("atlantis.yaml", &file), ("main.tf", &s3("app"))]);
        let state = proposal.workspaces.first().map_or("left out".into(), |it| it.state.unwrap().to_string());
        assert_eq!(state, expected, "{step}");
    }
}

#[test]
fn patterns_of_directories_expand_and_those_of_branches_are_left_out() {
    let file = "autodiscover: {mode: enabled, ignore_paths: [boot*/**]}\nprojects:\n- {dir: n*, name: сеть}\n- dir: missing\n\
                - {dir: app, branch: /release-.*/}\n- {dir: cli, branch: /.*/, workflow: central}\n";
    let proposal = with_roots(file);
    assert_eq!(directories(&proposal), ["cli: cli", "network: network"]);
    let expected = ["BranchPattern atlantis.yaml:5", "NoConfiguration missing", "ServerWorkflow atlantis.yaml:6"];
    assert_eq!(gaps(&proposal), expected);
}

fn with_script(value: &str, script: &str) -> Proposal {
    let steps = serde_json::json!([{"env": {"name": "A", "value": value}}, {"run": script}]);
    let file = format!("projects: [{{dir: ., workflow: w}}]\nworkflows:\n  w:\n    plan:\n      steps: {steps}\n");
    discover(&[("atlantis.yaml", &file), ("main.tf", &s3("app")), ("a.tfvars", "")])
}

#[test]
fn variables_expand_only_to_the_length_of_a_path() {
    let selected = |name: &str| {
        let proposal = with_script(&"a".repeat(3000), &format!("tofu workspace select {name}"));
        proposal.workspaces[0].invocation.cli_workspace.clone().unwrap()
    };
    assert_eq!((selected("$A").len(), selected("$A$A").as_str()), (3000, "unknown"));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(64))]

    #[test]
    fn no_command_makes_a_proposal_that_cannot_be_read(
        script in r#"(tofu plan |tofu workspace select |-var-file|-backend-config|a\.tfvars|[ =$A{}'"\\;|&/.é\n-]){1,16}"#
    ) {
        assert_eq!(with_script("é$", &script).workspaces.len(), 1);
    }
}
