//! Signs that one mistake, or one stolen credential, could take both the infrastructure and its escrow.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PlaceError;

const BASE32: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const NAMES_SHOWN: usize = 5;

/// Where the objects of one state live.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    accounts: BTreeSet<String>,
    buckets: BTreeSet<String>,
}

/// One workspace, as far as it can have something in common with a bucket.
#[derive(Debug, Clone, Default)]
pub struct Protected {
    pub workspace: String,
    pub footprint: Footprint,
    /// Keys and values.
    pub variables: Vec<(String, String)>,
    pub backend_bucket: Option<String>,
}

pub struct BucketOwner<'a> {
    pub bucket: &'a str,
    pub access_key_id: &'a str,
    pub account: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SharingWarning {
    pub kind: SharingKind,
    pub message: String,
    pub workspaces: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SharingKind {
    SameAccount,
    SameAccessKey,
    ManagedBucket,
    BackendBucket,
    SameFilesystem,
    /// So that silence is not taken for a separate account.
    AccountUnknown,
}

impl Footprint {
    pub fn add(&mut self, resource_type: &str, real_id: Option<&str>, arn: Option<&str>) {
        self.accounts.extend(arn.and_then(|arn| arn.split(':').nth(4)).filter(|id| is_account(id)).map(str::to_owned));
        // A bucket's policy, versioning and lifecycle rules have its name as their id, and can ruin it as well.
        if resource_type.starts_with("aws_s3_bucket") {
            self.buckets.extend(real_id.and_then(|id| id.split([',', ':']).next()).map(str::to_owned));
        }
    }
}

impl Protected {
    fn access_keys(&self) -> impl Iterator<Item = &str> {
        let named_so = self.variables.iter().filter(|(key, _)| key.to_ascii_uppercase().contains("ACCESS_KEY"));
        named_so.map(|(_, value)| value.trim())
    }

    fn is_in(&self, account: &str) -> bool {
        self.footprint.accounts.contains(account)
            || self.access_keys().any(|key| account_of_key(key).as_deref() == Some(account))
    }
}

impl BucketOwner<'_> {
    /// The account as stated, with or without the dashes of AWS's console, or else the access key's own.
    pub fn account_from(stated: Option<&str>, access_key_id: &str) -> Result<Option<String>, PlaceError> {
        match stated.map(|stated| stated.replace('-', "")) {
            Some(account) if is_account(&account) => Ok(Some(account)),
            Some(_) => Err(PlaceError::Account),
            None => Ok(account_of_key(access_key_id)),
        }
    }

    pub fn warnings(&self, protected: &[Protected]) -> Vec<SharingWarning> {
        let warn = |kind, shares: &dyn Fn(&Protected) -> bool, before: &str, after: &str| {
            let sharing = protected.iter().filter(|one| shares(one));
            let workspaces: Vec<String> = sharing.map(|one| one.workspace.clone()).collect();
            let message = format!("{before} {}. {after}", some_of(&workspaces));
            (!workspaces.is_empty()).then_some(SharingWarning { kind, message, workspaces })
        };
        let about_account = match self.account {
            Some(account) => warn(
                SharingKind::SameAccount,
                &|one| one.is_in(account),
                &format!("Escrow shares the account {account} with"),
                "Losing that account loses both. Use a bucket in an account of its own.",
            ),
            None => warn(
                SharingKind::AccountUnknown,
                &|one| !one.footprint.accounts.is_empty(),
                "The bucket's account is not known, so it may be the same as that of",
                "If the bucket is in AWS, state its account.",
            ),
        };
        let others = [
            warn(
                SharingKind::SameAccessKey,
                &|one| one.access_keys().any(|key| key == self.access_key_id),
                "Escrow's access key is also a variable of",
                "Code that runs there can reach the copies. Give escrow a key of its own.",
            ),
            warn(
                SharingKind::ManagedBucket,
                &|one| one.footprint.buckets.contains(self.bucket),
                "Escrow's bucket is managed by",
                "An apply there can empty or destroy it. Use a bucket that no workspace manages.",
            ),
            warn(
                SharingKind::BackendBucket,
                &|one| one.backend_bucket.as_deref() == Some(self.bucket),
                "Escrow's bucket is also the backend of",
                "Losing it loses the state and its copies. Use another bucket.",
            ),
        ];
        std::iter::once(about_account).chain(others).flatten().collect()
    }
}

impl SharingWarning {
    pub fn same_filesystem() -> SharingWarning {
        let message = "Escrow is on the same filesystem as the server's data, so one failed disk loses both. Use a \
                       volume of another machine, or a bucket. If it should be one, check that it is mounted.";
        SharingWarning { kind: SharingKind::SameFilesystem, message: message.to_owned(), workspaces: Vec::new() }
    }
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// After its prefix, an AWS key id is 80 bits in base 32. If the first is set, the next 40 are the account. AWS does
/// not document this, which is why a stated account comes first.
fn account_of_key(key_id: &str) -> Option<String> {
    let digits = key_id.strip_prefix("AKIA").or(key_id.strip_prefix("ASIA")).filter(|digits| digits.len() == 16)?;
    let bits = digits.chars().try_fold(0_u128, |bits, digit| Some(bits << 5 | BASE32.find(digit)? as u128))?;
    Some(format!("{:012}", bits >> 39 & ((1 << 40) - 1))).filter(|account| bits >> 79 == 1 && is_account(account))
}

#[cfg(test)]
mod tests {
    use super::SharingKind::*;
    use super::*;

    /// Made for this test: the marking bit, the account 42, and zeros.
    const KEY_OF_42: &str = "AKIAQAAAAAAVAAAAAAAA";

    fn kinds(account: Option<&str>, protected: &Protected) -> Vec<SharingKind> {
        let owner = BucketOwner { bucket: "vault", access_key_id: "own-key", account };
        owner.warnings(std::slice::from_ref(protected)).into_iter().map(|warning| warning.kind).collect()
    }

    #[test]
    fn a_stated_account_comes_before_that_of_the_key() {
        let account = |stated, key| BucketOwner::account_from(stated, key);
        assert_eq!(account(None, KEY_OF_42).unwrap().unwrap(), "000000000042");
        assert_eq!(account(Some("1111-2222-3333"), KEY_OF_42).unwrap().unwrap(), "111122223333");
        assert_eq!(account(Some("42"), KEY_OF_42), Err(PlaceError::Account));
        for key in ["AKIAIAAAAAAVAAAAAAAA", "AKIAQ", "AKIAQAAAAAAV0000000é", "minio"] {
            assert_eq!(account(None, key), Ok(None), "{key}");
        }
    }

    #[test]
    fn each_thing_in_common_has_its_warning() {
        let mut one = Protected::default();
        one.footprint.add("aws_iam_policy", Some("vault"), Some("arn:aws:iam::aws:policy/Any"));
        one.variables.push(("name".into(), "own-key".into()));
        assert_eq!(kinds(None, &one), []);

        one.footprint.add("aws_sqs_queue", None, Some("arn:aws:sqs:eu-west-1:111122223333:jobs"));
        assert_eq!(kinds(None, &one), [AccountUnknown]);
        assert_eq!(kinds(Some("111122223333"), &one), [SameAccount]);
        assert_eq!(kinds(Some("000000000042"), &one), []);

        one.variables.push(("AWS_ACCESS_KEY_ID".into(), KEY_OF_42.into()));
        one.variables.push(("access_key".into(), "own-key\n".into()));
        one.footprint.add("aws_s3_bucket_acl", Some("vault,private"), None);
        one.backend_bucket = Some("vault".into());
        assert_eq!(kinds(Some("000000000042"), &one), [SameAccount, SameAccessKey, ManagedBucket, BackendBucket]);
    }
}
