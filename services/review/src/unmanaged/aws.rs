//! What an ARN or a type of AWS Config is to the AWS provider.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Listed;

#[derive(Deserialize)]
struct Kinds {
    kinds: Vec<Kind>,
}

#[derive(Deserialize)]
pub(super) struct Kind {
    #[serde(rename = "type")]
    pub resource_type: String,
    config: Option<String>,
    /// The service, and how the last part of the ARN begins.
    arn: Option<(String, String)>,
    import_by: ImportBy,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ImportBy {
    Id,
    Name,
    /// The name without its path.
    Last,
    Arn,
    QueueUrl,
}

#[derive(Clone, Copy)]
pub(super) struct Arn<'a> {
    partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

/// A type that is not among the kinds, as far as an ARN or AWS Config spells it.
pub(super) struct Class {
    service: String,
    kind: String,
}

static KINDS: LazyLock<Kinds> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../data/aws_kinds.json")).expect("a test reads this file"));

impl Kind {
    pub fn of(listed: &Listed) -> Option<&'static Kind> {
        let is_named = |kind: &&Kind| {
            listed.kind.as_ref().is_some_and(|name| kind.config.as_ref() == Some(name) || kind.resource_type == *name)
        };
        let arn = listed.parsed_arn();
        KINDS.kinds.iter().find(is_named).or_else(|| KINDS.kinds.iter().find(|kind| kind.rest_of(arn).is_some()))
    }

    pub fn is_known_by_id(&self) -> bool {
        self.import_by == ImportBy::Id
    }

    pub fn import_id(&self, listed: &Listed) -> Option<String> {
        let (arn, id, name) = (listed.parsed_arn(), listed.id.as_deref(), listed.name.as_deref());
        let rest = self.rest_of(arn);
        let import_id = match (self.import_by, arn) {
            (ImportBy::Id, _) => rest.or(id),
            (ImportBy::Name, _) => rest.or(name).or(id),
            (ImportBy::Last, _) => arn.map(|arn| arn.last_part()).or(name).or(id),
            (ImportBy::Arn, _) => listed.arn.as_deref(),
            (ImportBy::QueueUrl, Some(Arn { partition, region, account, resource, .. })) => {
                let country = if partition == "aws-cn" { ".cn" } else { "" };
                return Some(format!("https://sqs.{region}.amazonaws.com{country}/{account}/{resource}"));
            }
            (ImportBy::QueueUrl, None) => id.filter(|id| id.contains("://")),
        };
        import_id.map(str::to_owned)
    }

    /// What follows the prefix, unless the ARN is of another kind or of a part, such as a table's stream.
    fn rest_of<'a>(&self, arn: Option<Arn<'a>>) -> Option<&'a str> {
        let (arn, (service, prefix)) = arn.zip(self.arn.as_ref())?;
        let rest = arn.resource.strip_prefix(prefix).filter(|_| arn.service == service)?;
        let has_paths = matches!(self.import_by, ImportBy::Arn | ImportBy::Last)
            || ["ecr", "logs", "cloudwatch"].contains(&arn.service);
        ((has_paths && !prefix.is_empty()) || !rest.contains(['/', ':'])).then_some(rest)
    }
}

impl Class {
    pub fn of(listed: &Listed) -> Option<Class> {
        let (service, kind) = match listed.parsed_arn() {
            Some(arn) => (arn.service, arn.first_part()),
            None => listed.kind.as_deref()?.strip_prefix("AWS::")?.split_once("::")?,
        };
        Some(Class { service: flat(service), kind: flat(kind) })
    }

    /// Such an id tells its kind by itself.
    pub fn has_random_ids(&self) -> bool {
        self.service == "ec2"
    }

    /// Whether an object of a state is of this class.
    pub fn has(&self, resource_type: &str, arn: Option<Arn<'_>>) -> bool {
        let spelled = flat(resource_type);
        let is_of_service = spelled.contains(&self.service) || arn.is_some_and(|arn| flat(arn.service) == self.service);
        let is_of_kind = spelled.ends_with(&self.kind) || arn.is_some_and(|arn| flat(arn.first_part()) == self.kind);
        spelled.starts_with("aws") && (self.has_random_ids() || (is_of_service && is_of_kind))
    }
}

fn flat(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Arn<'a>> {
        match bare(text).splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, service, region, account, resource] if !resource.is_empty() => {
                Some(Arn { partition, service, region, account, resource })
            }
            _ => None,
        }
    }

    fn first_part(&self) -> &'a str {
        self.resource.trim_start_matches('/').split(['/', ':']).next().unwrap_or_default()
    }

    pub fn last_part(&self) -> &'a str {
        self.resource.rsplit(['/', ':']).next().unwrap_or_default()
    }

    /// What either side leaves out fits anything. Spreadsheets drop an account's leading zeros.
    pub fn may_be_in(&self, account: Option<&str>, region: Option<&str>) -> bool {
        let accounts = self.account.parse::<u64>().ok().zip(account.and_then(|account| account.parse::<u64>().ok()));
        accounts.is_none_or(|(own, other)| own == other)
            && region.is_none_or(|region| ["", region].contains(&self.region))
    }
}

/// A log group's ARN is written with and without this ending.
pub(super) fn bare(name: &str) -> &str {
    name.strip_suffix(":*").unwrap_or(name)
}

/// AWS Config says `global` where there is none.
pub(super) fn is_region(text: &str) -> bool {
    text.ends_with(|last: char| last.is_ascii_digit())
}

pub(super) fn is_same_type(listed: &str, managed: &str) -> bool {
    let usual = |name: &str| name.replace("aws_alb", "aws_lb").replace("aws_default_", "aws_");
    usual(listed) == usual(managed) || (listed, managed) == ("aws_db_instance", "aws_rds_cluster_instance")
}

/// Whether the type only adds to the object whose ARN it goes by, as a topic's policy or a secret's version does.
pub(super) fn borrows_arn(managed: &str, listed: Option<&str>) -> bool {
    let endings: &[&str] = match listed {
        Some(_) => &["_policy", "_version", "_rotation"],
        None => &["_resource_policy", "_web_acl_logging_configuration"],
    };
    listed != Some(managed) && managed.starts_with("aws_") && endings.iter().any(|ending| managed.ends_with(ending))
}

/// Whether the id of such an object, which has no ARN, is the name of another object.
pub(super) fn borrows_name(managed: &str) -> bool {
    ["aws_s3_bucket_", "random_"].iter().any(|start| managed.starts_with(start))
        || (managed.starts_with("aws_") && managed.ends_with("_policy"))
}
