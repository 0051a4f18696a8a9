//! Each kind of drift and the incident story, with the real AWS provider against moto.

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::holds::assert_held;
use super::{check, summary};

pub const CONFIG: &str = r#"
data "aws_iam_user" "release" { user_name = "release" }
resource "aws_security_group" "web" {
  name = "web"
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}
resource "aws_iam_user" "deployer" { name = "deployer" }
resource "aws_iam_user" "reader" {
  name = "reader"
  tags = { team = "shop", release = data.aws_iam_user.release.tags["current"] }
}
resource "aws_iam_user" "scanner" {
  name = "scanner"
  tags = { scanned = "never" }
  lifecycle { ignore_changes = [tags["scanned"]] }
}
"#;
pub const UNRELATED: &str = "resource \"aws_iam_user\" \"newcomer\" { name = \"newcomer\" }\n";

/// Someone at AWS's console.
pub struct Console(pub Moto);

impl Console {
    /// With the configuration applied.
    pub fn open(world: &World) -> Console {
        let console = Console(Moto::start());
        console.call("iam", &[("Action", "CreateUser"), ("UserName", "release")]);
        console.publish("one");
        let endpoints = ["ec2", "iam", "sts"].map(|name| format!("{name} = \"{}\"\n", console.0.url)).concat();
        let provider = format!(
            "provider \"aws\" {{\nregion = \"us-east-1\"\naccess_key = \"any-key-will-do\"\n\
             secret_key = \"any-secret-will-do\"\nskip_metadata_api_check = true\nendpoints {{\n{endpoints}}}\n}}\n"
        );
        world.repo.write("provider.tf", provider);
        world.deploy(CONFIG, "");
        console
    }

    /// moto reads the service and the region from the signature, and does not verify it.
    pub fn to(&self, service: &str) -> reqwest::blocking::RequestBuilder {
        let scope = format!("any/20300101/us-east-1/{service}/aws4_request");
        request("POST", &self.0.url)
            .header("Authorization", format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"))
    }

    pub fn call(&self, service: &str, fields: &[(&str, &str)]) -> String {
        let reply = send(self.to(service).form(fields));
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.body
    }

    pub fn publish(&self, release: &str) {
        self.tag("release", "current", release);
    }

    pub fn tag(&self, user: &str, key: &str, value: &str) {
        let tag = [("Tags.member.1.Key", key), ("Tags.member.1.Value", value)];
        self.call("iam", &[&[("Action", "TagUser"), ("UserName", user)], &tag[..]].concat());
    }

    pub fn open_ssh(&self) {
        let rule = [
            ("Action", "AuthorizeSecurityGroupIngress"),
            ("GroupName", "web"),
            ("IpPermissions.1.IpProtocol", "tcp"),
            ("IpPermissions.1.FromPort", "22"),
            ("IpPermissions.1.ToPort", "22"),
            ("IpPermissions.1.IpRanges.1.CidrIp", "192.0.2.0/24"),
        ];
        self.call("ec2", &rule);
    }

    pub fn is_ssh_open(&self) -> bool {
        self.call("ec2", &[("Action", "DescribeSecurityGroups")]).contains("192.0.2.0/24")
    }
}

fn values(record: &Value) -> [&Value; 3] {
    [&record["state"], &record["live"], &record["planned"]]
}

#[test]
#[ignore = "slow: needs moto and the AWS provider"]
fn every_kind_is_told_apart_and_reverted_to_an_empty_plan_against_moto() {
    let world = World::start();
    let (admin, console) = (&world.admin, Console::open(&world));
    assert_eq!(check(&world, "prod"), json!([]));

    admin.json(format!("run reject {}", world.merge(&format!("{CONFIG}{UNRELATED}")).id()));
    console.open_ssh();
    console.call("iam", &[("Action", "DeleteUser"), ("UserName", "deployer")]);
    console.tag("reader", "team", "billing");
    console.tag("scanner", "scanned", "today");
    console.publish("two");
    let records = check(&world, "prod");
    let expected = [
        "changed aws_security_group.web ingress",
        "deleted aws_iam_user.deployer",
        "abandoned aws_iam_user.newcomer",
        "changed aws_iam_user.reader tags.team",
        "moved aws_iam_user.reader tags.release",
        "ignored aws_iam_user.scanner tags.scanned",
    ];
    assert_eq!(summary(&records), expected);
    assert_eq!([&records[0]["security"], &records[1]["security"]], ["firewall", "access_policy"]);
    assert_eq!(values(&records[3]), ["shop", "billing", "shop"]);
    assert_eq!(
        (values(&records[4]), &records[4]["moved_by"]),
        ([&json!("one"), &json!("one"), &json!("two")], &json!(["data_source"]))
    );
    assert_eq!(values(&records[5]), ["never", "today", "today"]);
    assert_eq!(admin.events("kind=drift.found").list().len(), 5);
    let mute = format!("drift mute {} --for 1d --reason Later", records[0]["id"].text());
    assert_says(&world.person("op", "operator").refused(mute), &["approver"]);

    let revert = admin.settle(&Run(admin.json(format!("drift revert {}", records[0]["id"].text()))));
    assert_eq!(
        revert["items"].each("address"),
        ["aws_iam_user.deployer", "aws_iam_user.reader", "aws_security_group.web"]
    );
    admin.apply(&revert);
    assert!(!console.is_ssh_open());
    assert_eq!(admin.json("drift list").each("id"), [records[5]["id"].text()]);
    admin.plan("prod").expect("no_changes");
    assert_eq!(check(&world, "prod").each("id"), [records[5]["id"].text()]);
    assert_eq!(admin.json("drift status prod")["outcome"], "in_sync");
}

#[test]
#[ignore = "slow: needs moto and the AWS provider"]
fn an_incident_fix_survives_an_unrelated_merge_against_moto() {
    let world = World::start();
    let (admin, console) = (&world.admin, Console::open(&world));
    console.open_ssh();
    let hold = admin.json("drift hold prod aws_security_group.web --for 1d --reason Incident");

    let blocked = assert_held(world.merge(&format!("{CONFIG}{UNRELATED}")));
    assert_eq!(admin.get(format!("runs/{}/held", blocked.id()))["adoptable"], true);
    admin.apply(&admin.settle(&Run(admin.json(format!("drift run-rest {}", blocked.id())))));
    assert!(console.is_ssh_open() && console.call("iam", &[("Action", "ListUsers")]).contains("newcomer"));

    admin.apply(&admin.plan("prod --refresh-only"));
    assert_eq!(summary(&check(&world, "prod")), ["changed aws_security_group.web ingress"]);
    assert_held(admin.plan("prod"));

    admin.json(format!("drift release {}", hold["id"].text()));
    let revert = admin.plan("prod");
    assert_eq!(revert["items"].each("address"), ["aws_security_group.web"]);
    assert!(console.is_ssh_open());
    admin.apply(&revert);
    assert!(!console.is_ssh_open());
    admin.plan("prod").expect("no_changes");
}
