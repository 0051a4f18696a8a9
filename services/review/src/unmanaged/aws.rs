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

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Arn<'a>> {
        match bare(text).splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, service, region, account, resource] if !resource.is_empty() => {
                Some(Arn { partition, service, region, account, resource })
            }
            _ => None,
        }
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
