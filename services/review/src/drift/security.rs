//! Which drift bears on security. The rules are data, and the first that fits decides.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::Concern;

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let file: File = serde_json::from_str(include_str!("../../data/security.json")).expect("a test reads the rules");
    let compiled = |patterns: &[String]| patterns.iter().map(|pattern| WildMatch::new(pattern)).collect();
    let rule = |rule: &Written| Rule {
        concern: rule.concern,
        types: compiled(&rule.types),
        attributes: compiled(&rule.attributes),
    };
    file.rules.iter().map(rule).collect()
});

/// What only describes an object. The keys in it are people's own, and say nothing.
const LABELS: [&str; 7] =
    ["tags", "tags_all", "labels", "effective_labels", "terraform_labels", "description", "timeouts"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format_version")]
    _format_version: u32,
    rules: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    concern: Concern,
    types: Vec<String>,
    #[serde(default)]
    attributes: Vec<String>,
}

struct Rule {
    concern: Concern,
    types: Vec<WildMatch>,
    /// Matched against each step of a path. With none, the rule is about the object and all of its attributes.
    attributes: Vec<WildMatch>,
}

/// `attribute` is dotted, and empty for the whole object.
pub(super) fn concern(resource_type: &str, attribute: &str) -> Option<Concern> {
    if attribute.split('.').next().is_some_and(|name| LABELS.contains(&name)) {
        return None;
    }
    let any = |patterns: &[WildMatch], text: &str| patterns.iter().any(|pattern| pattern.matches(text));
    let fits = |rule: &&Rule| {
        any(&rule.types, resource_type)
            && (rule.attributes.is_empty() || attribute.split('.').any(|step| any(&rule.attributes, step)))
    };
    RULES.iter().find(fits).map(|rule| rule.concern)
}

#[cfg(test)]
mod tests {
    use super::Concern::*;
    use super::concern;

    #[test]
    fn rules_cover_three_clouds_and_leave_labels_alone() {
        let cases = [
            ("aws_security_group", "ingress", Some(Firewall)),
            ("aws_security_group", "", Some(Firewall)),
            ("aws_security_group", "tags.policy", None),
            ("aws_instance", "vpc_security_group_ids", Some(Firewall)),
            ("aws_instance", "root_block_device.0.encrypted", Some(Encryption)),
            ("aws_instance", "instance_type", None),
            ("aws_instance", "", None),
            ("aws_db_instance", "publicly_accessible", Some(PublicAccess)),
            ("aws_s3_bucket_public_access_block", "block_public_policy", Some(PublicAccess)),
            ("aws_iam_role", "assume_role_policy", Some(AccessPolicy)),
            ("aws_sqs_queue", "policy", Some(AccessPolicy)),
            ("aws_sqs_queue", "redrive_policy", None),
            ("aws_autoscaling_policy", "cooldown", None),
            ("google_compute_firewall", "source_ranges", Some(Firewall)),
            ("google_storage_bucket_iam_member", "", Some(AccessPolicy)),
            ("google_storage_bucket", "public_access_prevention", Some(PublicAccess)),
            ("google_sql_database_instance", "settings.0.ip_configuration.0.authorized_networks", Some(Firewall)),
            ("google_compute_disk", "disk_encryption_key.0.kms_key_self_link", Some(Encryption)),
            ("azurerm_network_security_rule", "source_address_prefix", Some(Firewall)),
            ("azurerm_role_assignment", "", Some(AccessPolicy)),
            ("azurerm_storage_account", "allow_nested_items_to_be_public", Some(PublicAccess)),
            ("azurerm_storage_account", "min_tls_version", Some(Encryption)),
            ("local_file", "content", None),
        ];
        for (resource_type, attribute, expected) in cases {
            assert_eq!(concern(resource_type, attribute), expected, "{resource_type} {attribute}");
        }
    }
}
