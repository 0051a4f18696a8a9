//! A check that cannot tell says so, and never "in sync" or "deleted".

use interlock_integration_tests::*;
use serde_json::json;

use super::mock::Mock;
use super::{assert_could_not_check, check, file, start_check, status};

#[test]
fn denial_throttling_silence_and_a_mass_disappearance_are_neither_in_sync_nor_drift() {
    let (mut world, mock) = (World::start(), Mock::start());
    let state = json!({"version": 4, "serial": 1, "lineage": "other", "outputs": {}, "resources": []}).to_string();
    mock.answer(200, &state);
    let reads = format!(
        "data \"terraform_remote_state\" \"other\" {{\n  backend = \"http\"\n  config = {{ address = {:?}, retry_max = 0 }}\n}}\n",
        mock.url
    );
    world.deploy(&(["a", "b", "c"].map(|name| file(&world, name, name)).concat() + &reads), "");

    // The engine's own client does not say which answer made it give up.
    for (answer, cause) in [(403, "denied"), (429, "unreachable")] {
        mock.answer(answer, "");
        let failed = check(&world).expect("failed");
        assert_could_not_check(&world, &failed, cause);
        assert_eq!(failed["review"], json!(null), "half a plan says nothing");
    }

    world.engines.before("plan", "echo 'Error: https response error StatusCode: 429, RequestID: ' >&2; exit 1");
    assert_could_not_check(&world, &check(&world).expect("failed"), "throttled");
    world.engines.before("plan", ":");

    mock.answer(200, &state);
    ["a", "b", "c"].into_iter().for_each(|name| std::fs::remove_file(world.outside.path(name)).unwrap());
    let vanished = check(&world).expect("planned");
    assert_could_not_check(&world, &vanished, "mass_disappearance");
    assert_says(vanished.error(), &["wrong account, region or permission"]);

    mock.fall_silent();
    world.server.set_flag("--check-timeout", "3s");
    world.server.restart();
    assert_could_not_check(&world, &check(&world).expect("failed"), "timed_out");
    assert_eq!(status(&world)["checked_at"], json!(null));
}

#[test]
fn an_apply_or_a_hold_spoils_a_check_and_neither_waits_for_the_other() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    world.deploy(&outside.resource("orders", "v1"), "");

    // A whole apply passes while the check plans.
    let (reading, next) = (outside.gate("reading"), world.merge(&outside.resource("orders", "v2")));
    world.engines.before("plan", &reading.command());
    let slow = start_check(admin, "prod");
    reading.wait_for_arrival();
    admin.apply(&next);
    reading.open();
    let overlapped = admin.settle(&slow).expect("failed");
    assert_could_not_check(&world, &overlapped, "overlapped_apply");
    assert_eq!(overlapped["review"], json!(null));

    let applying = outside.gate("applying");
    let next = world.merge(&outside.gated("orders", "v3", &applying));
    world.engines.fail_state_writes();
    admin.release(&next);
    applying.wait_for_arrival();
    assert_could_not_check(&world, &check(&world).expect("failed"), "overlapped_apply");
    applying.open();
    admin.settle(&next).expect("interrupted");
    let held = check(&world).expect("failed");
    assert_could_not_check(&world, &held, "held");
    assert_says(held.error(), &["interlock state adopt prod"]);
}

#[test]
#[ignore = "needs the AWS provider and moto"]
fn the_aws_provider_that_is_denied_throttled_or_unanswered_could_not_check() {
    let (mut world, moto, mock) = (World::start(), Moto::start(), Mock::start());
    let config = format!(
        r#"
variable "iam" {{ default = {url:?} }}
variable "s3" {{ default = {url:?} }}
provider "aws" {{
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  max_retries                 = 1
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
  s3_use_path_style           = true
  endpoints {{
    iam       = var.iam
    s3        = var.s3
    s3control = {url:?}
    sts       = {url:?}
  }}
}}
resource "aws_iam_user" "deployer" {{ name = "deployer" }}
resource "aws_s3_bucket" "logs" {{ bucket = "logs" }}
"#,
        url = moto.url
    );
    world.deploy(&config, "");
    check(&world).expect("planned");
    assert_eq!(status(&world)["outcome"], "in_sync");

    world.admin.set_variable("prod s3", &mock.url);
    mock.answer(403, "");
    let bucket = check(&world).expect("planned");
    assert_eq!(bucket["review"]["drift"].find("address", "aws_s3_bucket.logs")["kind"], "deleted");
    assert_could_not_check(&world, &bucket, "doubtful_deletion");

    world.admin.set_variable("prod iam", &mock.url);
    let causes = [
        (403, "AccessDenied", "denied"),
        (403, "ExpiredToken", "credentials_expired"),
        (429, "Throttling", "throttled"),
    ];
    for (answer, code, cause) in causes {
        mock.answer(answer, &format!("<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>"));
        assert_could_not_check(&world, &check(&world).expect("failed"), cause);
    }

    mock.fall_silent();
    world.server.set_flag("--check-timeout", "45s");
    world.server.restart();
    assert_could_not_check(&world, &check(&world).expect("failed"), "timed_out");
}
