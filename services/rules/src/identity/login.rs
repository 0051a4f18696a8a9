//! What one job signs in to one cloud as, in the terms of that cloud's SDKs and providers.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Cloud;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "cloud", rename_all = "snake_case")]
#[schema(as = CloudLogin)]
pub enum Login {
    Aws { role: String },
    Google { provider: String, service_account: Option<String> },
    Azure { tenant_id: String, subscription_id: Option<String>, client_id: String },
    Other { audience: String },
}

/// The value of an environment variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting<'a> {
    Fixed(&'a str),
    /// The path of the file that holds the token.
    TokenFile,
    /// The path of the file that holds [`Login::credentials`].
    CredentialsFile,
    /// What the cloud's own log calls this job.
    SessionName,
}

impl Login {
    pub fn cloud(&self) -> Cloud {
        match self {
            Login::Aws { .. } => Cloud::Aws,
            Login::Google { .. } => Cloud::Google,
            Login::Azure { .. } => Cloud::Azure,
            Login::Other { .. } => Cloud::Other,
        }
    }

    /// Each cloud gets a token of its own, so that none can present it to another.
    pub fn audience(&self) -> String {
        match self {
            Login::Aws { .. } => "sts.amazonaws.com".to_owned(),
            Login::Google { provider, .. } => format!("https://iam.googleapis.com/{provider}"),
            Login::Azure { .. } => "api://AzureADTokenExchange".to_owned(),
            Login::Other { audience } => audience.clone(),
        }
    }

    /// The role, service account or application.
    pub fn principal(&self) -> Option<&str> {
        match self {
            Login::Aws { role: principal } | Login::Azure { client_id: principal, .. } => Some(principal),
            Login::Google { service_account, .. } => service_account.as_deref(),
            Login::Other { .. } => None,
        }
    }

    pub fn environment(&self) -> Vec<(&'static str, Setting<'_>)> {
        use Setting::*;
        match self {
            Login::Aws { role } => vec![
                ("AWS_ROLE_ARN", Fixed(role)),
                ("AWS_ROLE_SESSION_NAME", SessionName),
                ("AWS_WEB_IDENTITY_TOKEN_FILE", TokenFile),
            ],
            Login::Google { .. } => vec![("GOOGLE_APPLICATION_CREDENTIALS", CredentialsFile)],
            // The providers and the backend read the first names, and Azure's SDKs the second.
            Login::Azure { tenant_id, subscription_id, client_id } => [
                ("ARM_USE_OIDC", Fixed("true")),
                ("ARM_TENANT_ID", Fixed(tenant_id)),
                ("ARM_CLIENT_ID", Fixed(client_id)),
                ("ARM_OIDC_TOKEN_FILE_PATH", TokenFile),
                ("AZURE_TENANT_ID", Fixed(tenant_id)),
                ("AZURE_CLIENT_ID", Fixed(client_id)),
                ("AZURE_FEDERATED_TOKEN_FILE", TokenFile),
            ]
            .into_iter()
            .chain(subscription_id.as_deref().map(|id| ("ARM_SUBSCRIPTION_ID", Fixed(id))))
            .collect(),
            Login::Other { .. } => vec![("INTERLOCK_IDENTITY_TOKEN_FILE", TokenFile)],
        }
    }

    /// Google's description of an external account. It names the token's file, and holds no secret.
    pub fn credentials(&self, token_file: &str) -> Option<Value> {
        let Login::Google { provider, service_account } = self else { return None };
        let mut account = json!({
            "type": "external_account",
            "audience": format!("//iam.googleapis.com/{provider}"),
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": "https://sts.googleapis.com/v1/token",
            "credential_source": {"file": token_file},
        });
        if let Some(email) = service_account {
            account["service_account_impersonation_url"] = json!(format!(
                "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{email}:generateAccessToken"
            ));
        }
        Some(account)
    }

    /// Environment variables that a provider would use instead of the token.
    pub fn rivals(&self) -> &'static [&'static str] {
        match self {
            Login::Aws { .. } => &["AWS_ACCESS_KEY_ID"],
            Login::Google { .. } => {
                &["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON", "GOOGLE_OAUTH_ACCESS_TOKEN"]
            }
            Login::Azure { .. } => {
                &["ARM_CLIENT_SECRET", "ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH", "ARM_OIDC_TOKEN"]
            }
            Login::Other { .. } => &[],
        }
    }
}

impl Setting<'_> {
    pub fn fixed(self) -> Option<String> {
        match self {
            Setting::Fixed(text) => Some(text.to_owned()),
            _ => None,
        }
    }
}
