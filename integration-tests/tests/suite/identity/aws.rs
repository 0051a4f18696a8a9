//! The real AWS provider signs in with a job's token, against moto.

use interlock_integration_tests::*;

use super::ROLE;

const CONFIG: &str = r#"
provider "aws" {}
provider "aws" {
  alias = "member"
  assume_role {
    role_arn     = "arn:aws:iam::210987654321:role/member"
    session_name = "onward"
  }
}
data "aws_caller_identity" "in_plan" {}
data "aws_caller_identity" "in_apply" { depends_on = [aws_ssm_parameter.own] }
data "aws_caller_identity" "member" {
  provider   = aws.member
  depends_on = [aws_ssm_parameter.member]
}
resource "aws_ssm_parameter" "own" {
  name  = "own"
  type  = "String"
  value = "1"
}
resource "aws_ssm_parameter" "member" {
  provider = aws.member
  name     = "member"
  type     = "String"
  value    = "2"
}
output "callers" {
  value = [data.aws_caller_identity.in_plan.arn, data.aws_caller_identity.in_apply.arn, data.aws_caller_identity.member.arn]
}
output "parameter" { value = aws_ssm_parameter.member.arn }
"#;

#[test]
#[ignore = "slow: needs moto and the AWS provider"]
fn the_provider_takes_the_role_of_each_phase_and_can_assume_another() {
    let (moto, mut world) = (Moto::start(), World::without_runner());
    let admin = world.admin.clone();
    world.repo.write("main.tf", CONFIG).commit("Begin");
    admin.json("workspace create prod --repo infra");
    admin.json(format!("identity aws prod --plan-role {ROLE}/read --apply-role {ROLE}/write"));
    // Every service, STS included, is moto. No key is given.
    for (key, value) in [
        ("AWS_ENDPOINT_URL", moto.url.as_str()),
        ("AWS_ENDPOINT_URL_STS", &moto.url),
        ("AWS_ENDPOINT_URL_SSM", &moto.url),
        ("AWS_ENDPOINT_URL_IAM", &moto.url),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_REGION", "eu-west-1"),
    ] {
        admin.set_variable(&format!("prod {key} --env"), value);
    }
    world.server.restart_with_runner();

    let run = admin.apply(&admin.settle(&admin.newest_run("prod")));

    let outputs = admin.state("prod")["outputs"].take();
    let callers: Vec<&str> = outputs["callers"]["value"].list().iter().map(Json::text).collect();
    let session = format!("interlock-{}", run.id());
    let expected = [
        format!("arn:aws:sts::123456789012:assumed-role/read/{session}-plan"),
        format!("arn:aws:sts::123456789012:assumed-role/write/{session}-apply"),
        "arn:aws:sts::210987654321:assumed-role/member/onward".to_owned(),
    ];
    assert_eq!(callers, expected);
    assert_says(outputs["parameter"]["value"].text(), &[":210987654321:"]);
}
