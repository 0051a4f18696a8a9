//! Tells objects apart across workspaces.
//!
//! Most identifiers are unique only within an account, a region or a cluster: two roles named `deploy` are usually
//! two roles. So only those count that are known to name one object in the whole world.

use sha2::{Digest, Sha256};

use crate::value::Value;

/// A digest that two objects share only if they are the same one. None where that cannot be told.
pub(super) fn global_key(resource_type: &str, values: &Value) -> Option<String> {
    let text = |path| values.at(path).and_then(Value::text).unwrap_or_default();
    let (id, arn) = (text("id"), text("arn"));
    let name = match resource_type.split('_').next()? {
        "aws" if is_global_aws_id(resource_type, id) => id.to_owned(),
        // A part can carry its parent's ARN.
        "aws" if is_global_arn(arn) => format!("{arn} {id}"),
        "azurerm" | "azapi" if id.starts_with("/subscriptions/") => id.to_lowercase(),
        "google" if ["projects/", "folders/", "organizations/"].iter().any(|start| id.starts_with(start)) => {
            id.to_owned()
        }
        "google" => text("self_link").to_owned(),
        "kubernetes" => text("metadata.uid").to_owned(),
        _ => return None,
    };
    // With the type, since a bucket's policy has the bucket's identifier.
    let kind = resource_type.replace("aws_alb", "aws_lb").replace("aws_default_", "aws_");
    (!name.is_empty()).then(|| hex::encode(Sha256::digest(format!("{} {name}", kind.trim_end_matches("_v1")))))
}

fn is_global_aws_id(resource_type: &str, id: &str) -> bool {
    /// As in `vpc-` and seventeen hexadecimal digits.
    const RANDOM_DIGITS: usize = 17;
    let is_random = |digits: &str| digits.len() == RANDOM_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_global_type = resource_type.starts_with("aws_s3_bucket") || resource_type == "aws_route53_record";
    (is_global_type && resource_type != "aws_s3_bucket_object")
        || is_global_arn(id)
        || id.starts_with("https://sqs.")
        || id.rsplit_once('-').is_some_and(|(_, digits)| is_random(digits))
}

/// A provider that is told not to ask for its account leaves that part empty.
fn is_global_arn(arn: &str) -> bool {
    matches!(arn.splitn(6, ':').collect::<Vec<_>>()[..], ["arn", _, service, _, account, _]
        if account.starts_with(|first: char| first.is_ascii_digit()) || ["s3", "route53"].contains(&service))
}
