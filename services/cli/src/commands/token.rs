//! Service tokens, and the tokens of one's own sign-ins.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{IssuedToken, NewToken, Role, Token};

use crate::example;
use crate::output::{Output, Page, format};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Make a service token, and print it this once. It can never sign, approve or confirm
    #[command(after_help = example(&["interlock token create ci --role operator"]))]
    Create {
        /// A name for the new token
        name: String,
        /// What the token may do in this organization
        #[arg(long, value_parser = super::roles())]
        role: Role,
    },
    /// List the organization's service tokens
    #[command(after_help = example(&["interlock token list", "interlock token list --mine"]))]
    List {
        /// List your own sign-ins instead
        #[arg(long)]
        mine: bool,
    },
    /// Revoke a service token
    #[command(after_help = example(&["interlock token revoke ci"]))]
    Revoke {
        /// The token's name or id. `interlock token list` shows them
        #[arg(value_name = "NAME|ID")]
        token: String,
        /// Revoke one of your own sign-ins instead, by its id
        #[arg(long)]
        mine: bool,
    },
}

impl Command {
    pub async fn run(self, session: &Session, output: Output) -> Result<()> {
        let Session { top, org, .. } = session;
        match self {
            Command::Create { name, role } => {
                output.show(&org.post(&["tokens"], &NewToken { name, role }).await?, issued)
            }
            Command::List { mine: true } => output.show(&top.get(&["me", "tokens"]).await?, list),
            Command::List { mine: false } => output.show(&org.get(&["tokens"]).await?, list),
            Command::Revoke { token, mine: true } => {
                output.show(&top.delete(&["me", "tokens", &token]).await?, super::done)
            }
            Command::Revoke { token, mine: false } => output.show(&org.delete(&["tokens", &token]).await?, super::done),
        }
    }
}

/// The token stands alone on standard output, for `$(…)`.
fn issued(issued: IssuedToken) -> Page {
    let mut page = Page::saying(issued.token);
    page.notice(format!("The token {} is shown only this once. Use it as INTERLOCK_TOKEN.", issued.details.name));
    page
}

fn list(tokens: Vec<Token>) -> Page {
    let rows = tokens.into_iter().map(|token| {
        [
            token.id.into(),
            token.name.into(),
            token.role.map_or_else(|| "yours".to_owned(), |role| role.to_string()).into(),
            token.created_by.into(),
            format::time(token.created_at).into(),
            token.expires_at.map_or_else(|| "never".to_owned(), format::time).into(),
        ]
    });
    let when_empty = "No tokens. `interlock token create NAME --role ROLE` makes one.";
    Page::list(["ID", "NAME", "ROLE", "MADE BY", "MADE", "EXPIRES"], rows, when_empty)
}
