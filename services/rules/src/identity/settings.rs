//! A workspace's roles in each cloud. None of it is secret: the cloud decides whom it trusts.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Cloud, Login};
use crate::variables::Phase;

const HOUR: u32 = 3600;
const SHORTEST_LIFETIME_SECONDS: u32 = 10;
/// Google refuses a token that lasts longer.
pub const LONGEST_LIFETIME_SECONDS: u32 = 24 * HOUR;
const MAX_TEXT_BYTES: usize = 600;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IdentitySettings {
    pub aws: Option<Aws>,
    pub google: Option<Google>,
    pub azure: Option<Azure>,
    /// Of a token for any other service.
    pub audience: Option<String>,
    /// Null is an hour, and longer for Azure.
    pub token_lifetime_seconds: Option<u32>,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct IdentityChange {
    pub aws: Option<Aws>,
    pub google: Option<Google>,
    pub azure: Option<Azure>,
    pub audience: Option<String>,
    /// Zero goes back to the default.
    pub token_lifetime_seconds: Option<u32>,
    #[serde(default)]
    pub remove: Vec<Cloud>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Aws {
    pub plan_role: String,
    pub apply_role: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Google {
    /// `projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER`.
    pub provider: String,
    /// Without one, the token's own principal needs the permissions.
    pub plan_service_account: Option<String>,
    pub apply_service_account: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Azure {
    pub tenant_id: String,
    pub subscription_id: Option<String>,
    pub plan_client_id: String,
    pub apply_client_id: String,
}

/// No message quotes what was given, in case a key was pasted into the wrong field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum IdentityError {
    #[error("The {field} is not well-formed. Give one such as {example}.")]
    Malformed { field: &'static str, example: &'static str },
    #[error("A token lasts from {SHORTEST_LIFETIME_SECONDS} seconds to 24 hours. Give a lifetime such as 2h.")]
    Lifetime,
}

impl IdentitySettings {
    pub fn changed(&self, change: &IdentityChange) -> Result<IdentitySettings, IdentityError> {
        let keeps = |cloud| !change.remove.contains(&cloud);
        let token_lifetime_seconds = match change.token_lifetime_seconds {
            None => self.token_lifetime_seconds,
            Some(0) => None,
            Some(seconds @ SHORTEST_LIFETIME_SECONDS..=LONGEST_LIFETIME_SECONDS) => Some(seconds),
            Some(_) => return Err(IdentityError::Lifetime),
        };
        let audience = change.audience.as_deref().map(|given| read(given, "audience", "vault.example.com", |_| true));
        let (aws, google) = (change.aws.as_ref().map(Aws::checked), change.google.as_ref().map(Google::checked));
        let azure = change.azure.as_ref().map(Azure::checked);
        Ok(IdentitySettings {
            aws: aws.transpose()?.or(self.aws.clone().filter(|_| keeps(Cloud::Aws))),
            google: google.transpose()?.or(self.google.clone().filter(|_| keeps(Cloud::Google))),
            azure: azure.transpose()?.or(self.azure.clone().filter(|_| keeps(Cloud::Azure))),
            audience: audience.transpose()?.or(self.audience.clone().filter(|_| keeps(Cloud::Other))),
            token_lifetime_seconds,
        })
    }

    pub fn logins(&self, phase: Phase) -> Vec<Login> {
        let aws = self.aws.clone().map(|aws| Login::Aws { role: of_phase(phase, aws.plan_role, aws.apply_role) });
        let google = self.google.clone().map(|google| Login::Google {
            provider: google.provider,
            service_account: of_phase(phase, google.plan_service_account, google.apply_service_account),
        });
        let azure = self.azure.clone().map(|azure| Login::Azure {
            tenant_id: azure.tenant_id,
            subscription_id: azure.subscription_id,
            client_id: of_phase(phase, azure.plan_client_id, azure.apply_client_id),
        });
        let other = self.audience.clone().map(|audience| Login::Other { audience });
        [aws, google, azure, other].into_iter().flatten().collect()
    }

    /// Azure's provider reads its token once, and needs it again whenever its access token runs out. So that token
    /// lasts as long as a runner lets the job take by default.
    pub fn lifetime_seconds(&self, cloud: Cloud, phase: Phase) -> u32 {
        let usual = if cloud == Cloud::Azure { of_phase(phase, 2 * HOUR, 24 * HOUR) } else { HOUR };
        self.token_lifetime_seconds.unwrap_or(usual)
    }

    /// Early, so that a token outlives an outage of the server.
    pub fn renew_after_seconds(&self) -> u32 {
        self.token_lifetime_seconds.unwrap_or(HOUR) / 4
    }
}

impl Aws {
    fn checked(&self) -> Result<Aws, IdentityError> {
        let is_role = |arn: &str| match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, "iam", "", account, resource] => {
                let has_name = resource.strip_prefix("role/").is_some_and(|name| !name.is_empty());
                partition.starts_with("aws") && account.len() == 12 && is_number(account) && has_name
            }
            _ => false,
        };
        let role = |given, field| read(given, field, "arn:aws:iam::123456789012:role/deploy", is_role);
        Ok(Aws {
            plan_role: role(&self.plan_role, "role for plans")?,
            apply_role: role(&self.apply_role, "role for applies")?,
        })
    }
}

impl Google {
    fn checked(&self) -> Result<Google, IdentityError> {
        let is_provider = |name: &str| match name.split('/').collect::<Vec<_>>()[..] {
            ["projects", number, "locations", place, "workloadIdentityPools", pool, "providers", provider] => {
                is_number(number) && [place, pool, provider].into_iter().all(is_word)
            }
            _ => false,
        };
        // The console shows it as a URL.
        let provider = self.provider.trim().trim_start_matches("https:").trim_start_matches("//iam.googleapis.com/");
        let example = "projects/123456/locations/global/workloadIdentityPools/deploys/providers/interlock";
        let is_email = |email: &str| email.split_once('@').is_some_and(|(name, host)| is_word(name) && is_word(host));
        let account = |given: &Option<String>, field| {
            filled(given).map(|given| read(given, field, "deploy@shop.iam.gserviceaccount.com", is_email)).transpose()
        };
        Ok(Google {
            provider: read(provider, "workload identity provider", example, is_provider)?,
            plan_service_account: account(&self.plan_service_account, "service account for plans")?,
            apply_service_account: account(&self.apply_service_account, "service account for applies")?,
        })
    }
}

impl Azure {
    fn checked(&self) -> Result<Azure, IdentityError> {
        let is_uuid = |id: &str| {
            id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
        };
        let id = |given: &str, field| read(given, field, "00000000-0000-0000-0000-000000000000", is_uuid);
        Ok(Azure {
            tenant_id: id(&self.tenant_id, "tenant id")?,
            subscription_id: filled(&self.subscription_id).map(|given| id(given, "subscription id")).transpose()?,
            plan_client_id: id(&self.plan_client_id, "client id for plans")?,
            apply_client_id: id(&self.apply_client_id, "client id for applies")?,
        })
    }
}

fn of_phase<T>(phase: Phase, plan: T, apply: T) -> T {
    if phase == Phase::Apply { apply } else { plan }
}

fn read(
    given: &str,
    field: &'static str,
    example: &'static str,
    is_well_formed: impl Fn(&str) -> bool,
) -> Result<String, IdentityError> {
    let text = given.trim();
    let is_plain = (1..=MAX_TEXT_BYTES).contains(&text.len()) && text.chars().all(|c| c.is_ascii_graphic());
    if is_plain && is_well_formed(text) {
        Ok(text.to_owned())
    } else {
        Err(IdentityError::Malformed { field, example })
    }
}

fn filled(given: &Option<String>) -> Option<&str> {
    given.as_deref().filter(|text| !text.trim().is_empty())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_digit())
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
