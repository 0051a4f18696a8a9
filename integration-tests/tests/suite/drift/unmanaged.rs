//! Objects that exist and that no workspace manages.

use interlock_integration_tests::*;
use serde_json::json;

use super::records::aws::{CONFIG, Console};

fn load(client: &Client, name: &str, listing: impl Into<Vec<u8>>) -> Cli {
    client.cli(format!("drift unmanaged load - --name {name}")).stdin(listing)
}

#[test]
fn what_no_state_has_is_shown_until_it_is_imported_or_ignored() {
    const STRAY: &str = "0c5c6a1e-3b7f-4d2a-9e41-7f0b8d2c5a63";
    let world = World::start();
    let admin = &world.admin;
    let managed = "resource \"random_uuid\" \"managed\" {}\n";
    world.deploy(managed, "");
    let id = admin.json("inventory find *")[0]["real_id"].text().to_owned();
    let listing =
        format!("id,type,name\n{id},random_uuid,\n{STRAY},random_uuid,Old <b>node</b>\narn:aws:s3:::cdk-assets,,\n");
    let operator = admin.service("cron", "operator");
    let clean = load(&operator, "prod", listing.clone()).json()["objects"].clone();
    assert_eq!(clean.each("identifier"), ["arn:aws:s3:::cdk-assets", STRAY]);
    let as_saved = format!("\u{feff}{}", listing.replace(',', ";").replace('\n', ";\r\n"));
    assert_eq!(load(&operator, "prod", as_saved).json()["objects"], clean);
    assert_says(&load(&operator, "prod", "id\n1.2E+11\n").refused(), &["line 2", "spreadsheet"]);
    assert_eq!(admin.json("drift unmanaged list"), clean);
    assert_says(&admin.cli("drift unmanaged list").output().stderr, &["never tagged"]);

    admin.cli("drift unmanaged ignore *:cdk-*").reason("CDK owns these").json();
    let imports = admin.cli("drift unmanaged imports").text();
    admin.apply(&world.merge(&format!("{managed}{imports}resource \"random_uuid\" \"old_b_node_b\" {{}}\n")));
    assert_eq!(admin.json("drift unmanaged list"), json!([]));
    assert_eq!(admin.json("drift unmanaged list --all").each("ignored_by"), ["*:cdk-*"]);
    admin.json("drift unmanaged unignore *:cdk-*");
    assert_eq!(admin.json("drift unmanaged list").list().len(), 1);
    assert_eq!(operator.json("drift unmanaged remove prod")["objects"], json!([]));
    assert_eq!(admin.events("kind=unmanaged.ignored")[0]["details"]["reason"], "CDK owns these");
}

#[test]
#[ignore = "slow: needs moto and the AWS provider"]
fn what_the_tagging_api_lists_is_imported_against_moto() {
    let world = World::start();
    let (admin, console) = (&world.admin, Console::open(&world));
    let config = format!(
        "{CONFIG}resource \"aws_vpc\" \"main\" {{\n  cidr_block = \"10.0.0.0/16\"\n  tags = {{ Name = \"main\" }}\n}}\n"
    );
    admin.apply(&world.merge(&config));
    let tag = [
        ("TagSpecification.1.ResourceType", "vpc"),
        ("TagSpecification.1.Tag.1.Key", "Name"),
        ("TagSpecification.1.Tag.1.Value", "stray"),
    ];
    console.call("ec2", &[&[("Action", "CreateVpc"), ("CidrBlock", "10.9.0.0/16")], &tag[..]].concat());

    let call = console.to("tagging").header("X-Amz-Target", "ResourceGroupsTaggingAPI_20170126.GetResources");
    let listing =
        send(call.header("Content-Type", "application/x-amz-json-1.1").body(r#"{"ResourceTypeFilters": ["ec2"]}"#))
            .body;
    let loaded = load(admin, "us-east-1", listing).json();
    assert_eq!((loaded["objects"].each("name"), &loaded["listings"][0]["objects"]), (vec!["stray"], &json!(2)));

    let stray = "resource \"aws_vpc\" \"stray\" {\n  cidr_block = \"10.9.0.0/16\"\n  tags = { Name = \"stray\" }\n}\n";
    let run = world.merge(&format!("{config}{stray}{}", admin.cli("drift unmanaged imports aws_vpc").text()));
    assert_eq!(run.lines(), ["import aws_vpc.stray"]);
    admin.apply(&run);
    assert_eq!(admin.json("drift unmanaged list"), json!([]));
}
