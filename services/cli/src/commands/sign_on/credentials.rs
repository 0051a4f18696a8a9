//! Asking for a password, and for a one-time code if the server wants one.

use anyhow::Result;
use interlock_protocol::api::sign_on::Credentials;
use interlock_protocol::client::ClientError;
use serde::Serialize;
use serde_json::Value;

use crate::session::Api;
use crate::{UsageError, input};

#[derive(clap::Args)]
pub struct CredentialArgs {
    /// Read the password from standard input. A terminal asks for it without this flag
    #[arg(long)]
    password_stdin: bool,
    /// The code from your authenticator app, or a recovery code, where TOTP is on. A terminal asks for it
    #[arg(long)]
    code: Option<String>,
}

impl CredentialArgs {
    pub async fn post(self, api: &Api, path: &[&str]) -> Result<Value> {
        self.post_as(api, path, input::secret, |password, one_time_code| Credentials { password, one_time_code }).await
    }

    pub async fn post_as<Body: Serialize>(
        self,
        api: &Api,
        path: &[&str],
        read_password: fn(&str) -> Result<String>,
        body: impl Fn(String, Option<String>) -> Body,
    ) -> Result<Value> {
        require_password_source(self.password_stdin)?;
        let (password, may_ask) = (read_password("Password")?, self.code.is_none() && input::is_terminal());
        match api.post(path, &body(password.clone(), self.code)).await {
            Err(error) if may_ask && wants_code(&error) => {
                api.post(path, &body(password, Some(input::secret("One-time code")?))).await
            }
            reply => reply,
        }
    }
}

fn wants_code(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ClientError::Refused { problem, .. }) if problem.code == "code_needed")
}

pub fn require_password_source(password_stdin: bool) -> Result<(), UsageError> {
    if password_stdin || input::is_terminal() {
        return Ok(());
    }
    Err(UsageError("There is no terminal to ask for the password. Pipe it in, and add --password-stdin.".into()))
}
