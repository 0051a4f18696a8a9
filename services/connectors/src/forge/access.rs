//! The secret that opens a forge's API, and its cleaning from how people paste and save it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ForgeError, Result, app};
use crate::git::trim_pasted;

/// Serializes with its secrets, for encrypted storage. The tag carries the format's version.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Access {
    #[serde(rename = "token.v1")]
    Token { token: String },
    /// A GitHub App. Its installation is found from the project.
    #[serde(rename = "github_app.v1")]
    App { app_id: String, private_key: String },
}

impl Access {
    pub fn token(token: &str) -> Result<Access> {
        let token = trim_pasted(token);
        if !is_one_word(token) {
            return Err(ForgeError::Invalid(
                "The token is empty, or holds a space or a line break. Supply it as the forge showed it.".to_owned(),
            ));
        }
        Ok(Access::Token { token: token.to_owned() })
    }

    /// `app_id` is the App's number or its client ID, and `private_key` the text of its `.pem` file.
    pub fn app(app_id: &str, private_key: &str) -> Result<Access> {
        let app_id = trim_pasted(app_id);
        if !is_one_word(app_id) {
            return Err(ForgeError::Invalid(
                "That is not an App's ID. Copy the App ID or the client ID from the App's settings.".to_owned(),
            ));
        }
        let lines = trim_pasted(private_key).lines().map(str::trim).filter(|line| !line.is_empty());
        let private_key: String = lines.flat_map(|line| [line, "\n"]).collect();
        app::sign(app_id, &private_key)?;
        Ok(Access::App { app_id: app_id.to_owned(), private_key })
    }

    pub fn is_app(&self) -> bool {
        matches!(self, Self::App { .. })
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_app() { "App { .. }" } else { "Token { .. }" })
    }
}

fn is_one_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic())
}
