use super::*;

fn settings(block: &str, body: &str) -> String {
    format!("terraform {{\n  {block} {{\n{body}\n  }}\n}}\n")
}

fn reader(name: &str, backend: &str, config: &str) -> String {
    format!("data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"{backend}\"\n  config = {{ {config} }}\n}}\n")
}

#[test]
fn p5_a_state_stays_external_only_where_the_block_alone_names_it() {
    let proposal = discover(&[
        ("broken/main.tf", "terraform {\n  backend \"s3\" {\n"),
        ("cli/main.tf", &(s3("cli") + "module \"m\" { source = \"./m\" }\n")),
        ("cli/m/main.tf", "# terraform.workspace\nlocals { env = terraform.workspace }\n"),
        ("cloud/main.tf", &settings("cloud", "token = \"hunter2\"\nworkspaces { name = \"Shop Prod\" }")),
        ("envs/main.tf", &s3("envs")),
        ("envs/a.tfvars", "size = 1"),
        ("envs/b.tfvars", "size = 2"),
        ("file/main.tf", &settings("backend \"local\"", "")),
        ("http/main.tf", &settings("backend \"http\"", "address = \"https://me:hunter2@example.com/s\"")),
        ("init/main.tf", &s3("init")),
        ("init/prod.s3.tfbackend", "key = \"prod\"\nsecret_key = \"hunter2\""),
        ("overridden/main.tf", &s3("overridden")),
        ("overridden/a_override.tf", &settings("backend \"s3\"", "bucket = \"b\"")),
        ("selected/main.tf", &s3("selected")),
        ("!selected/.terraform/environment", ""),
    ]);
    let why = |it: &Candidate| format!("{:?}", it.gaps.iter().map(|gap| gap.kind).min().unwrap());
    let expected = [
        "broken: managed PartialBackend",
        "cli: managed CliWorkspace",
        "Shop-Prod: managed HostedState",
        "infra-a: managed SharedState",
        "infra-b: managed SharedState",
        "file: managed LocalBackend",
        "http: external UnknownEngine",
        "init: managed PartialBackend",
        "overridden: managed PartialBackend",
        "selected: managed CliWorkspace",
    ];
    assert_eq!(each(&proposal, |it| format!("{} {}", it.state.unwrap(), why(it))), expected);
    assert!(gaps(&proposal).contains(&"CliWorkspace cli/m/main.tf:2".to_owned()));
}

#[test]
fn p5_a_root_without_a_backend_begins_empty_only_when_asked_and_never_beside_a_state() {
    let entries: Entries = &[
        ("committed/main.tf", ""),
        ("committed/terraform.tfstate.d/prod/terraform.tfstate", "hunter2"),
        ("fresh/main.tf", ""),
        ("laptop/main.tf", ""),
        ("!laptop/terraform.tfstate", ""),
    ];
    let proposal = discover(entries);
    assert!(proposal.workspaces.is_empty());
    let expected = [
        "LocalState committed/terraform.tfstate.d/prod/terraform.tfstate",
        "LocalState laptop/terraform.tfstate",
        "NoBackend fresh",
    ];
    assert_eq!(gaps(&proposal), expected);
    let asked = Options { include_without_backend: true, ..options() };
    assert_eq!(directories(&discover_with(entries, &asked)), ["fresh: fresh"]);
}

#[test]
fn readers_come_after_the_writers_of_their_states() {
    let by_variable = reader("net", "s3", "bucket = local.buckets[\"state\"], key = \"${var.env}/net\"")
        + "variable \"env\" { default = \"dev\" }\nlocals { buckets = { state = \"b\" } }\n";
    let json = r#"{"terraform": {"cloud": {"workspaces": [{"name": "dns"}]}}, "data": {"terraform_remote_state":
        {"n": {"backend": "s3", "config": {"bucket": "b", "key": "dev/net"}}}}}"#;
    let outputs = "https://interlock.example.com/api/v1/orgs/default/workspaces/dns/outputs/backend";
    let unknown = reader("a", "s3", "bucket = \"b\", key = local.a")
        + &reader("b", "http", "address = \"https://me:hunter2@example.com\"")
        + "locals { a = \"${local.a}${local.a}\" }\n";
    let proposal = discover(&[
        ("app/main.tf", &(s3("app") + "module \"m\" {\n  source = \"../lib\"\n  env = \"prod\"\n}\n")),
        ("dev/main.tf", &s3("dev/net")),
        ("dns/main.tf.json", json),
        ("lib/main.tf", &by_variable),
        ("odd/main.tf", &(s3("odd") + &unknown)),
        ("prod/main.tf", &s3("prod/net")),
        ("shared/main.tf", &(s3("shared") + &reader("d", "http", &format!("address = \"{outputs}\"")))),
        ("web/main.tf", &(s3("web") + "data \"tfe_outputs\" \"dns\" { workspace = \"dns\" }\n")),
    ]);
    let expected = ["app: prod", "dev:", "dns: dev", "odd:", "prod:", "shared: dns", "web: dns"];
    assert_eq!(each(&proposal, |it| it.after.join(" ")), expected);
    let expected = [
        "HostedState dns/main.tf.json:1",
        "ReaderOfMovedState web/main.tf:8",
        "UnknownWriter odd/main.tf:8",
        "UnknownWriter odd/main.tf:12",
    ];
    assert_eq!(gaps(&proposal), expected);
}

#[test]
fn a_cycle_of_readers_is_opened_and_told() {
    let root = |own, other: &str| s3(own) + &reader("r", "s3", &format!("bucket = \"b\", key = \"{other}\""));
    let proposal = discover(&[("a/main.tf", &root("a", "b")), ("b/main.tf", &root("b", "a"))]);
    assert_eq!(each(&proposal, |it| it.after.join(" ")), ["a: b", "b:"]);
    assert_eq!(gaps(&proposal), ["Order b/main.tf:8"]);
}
