//! The forge accounts of people. `view` shows the pull requests behind a run.

pub mod view;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::merges::{ForgeAccount, TieAccount, UntieAccount, VerifyAccount};

use super::request;
use crate::output::{Output, Page};
use crate::session::Session;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Tie forge accounts to people, so that nobody signs their own pull request
    #[command(subcommand)]
    ForgeAccount(AccountCommand),
}

#[derive(Subcommand)]
pub enum AccountCommand {
    /// List the accounts that are tied to people
    #[command(after_help = example(&["interlock forge-account list"]))]
    List,
    /// Tie your own account, by showing one of its tokens. The token is not kept
    #[command(after_help = example(&["interlock forge-account verify --token-stdin < token.txt"]))]
    Verify {
        /// Read the token from standard input
        #[arg(long, required = true)]
        token_stdin: bool,
        #[command(flatten)]
        forge: Site,
    },
    /// Tie an account to a person. For anyone but yourself, this takes a second person
    #[command(after_help = example(&["interlock forge-account tie ann octo-ann"]))]
    Tie {
        /// The person's name. `interlock user list` shows them
        person: String,
        /// The account's name on the forge
        login: String,
        #[command(flatten)]
        forge: Site,
    },
    /// Untie an account from a person. This takes a second person
    #[command(after_help = example(&["interlock forge-account untie ann octo-ann"]))]
    Untie {
        /// The person's name. `interlock user list` shows them
        person: String,
        /// The account's name, as the list shows it
        login: String,
        #[command(flatten)]
        forge: Site,
    },
}

#[derive(Args)]
pub struct Site {
    /// The forge, such as github.com, where the organization uses several
    #[arg(long, value_name = "HOST")]
    site: Option<String>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::ForgeAccount(command), api) = (self, Session::open()?.org);
        let changed = match command {
            AccountCommand::List => return output.show(&api.get(&["forge-accounts"]).await?, list),
            AccountCommand::Verify { forge: Site { site }, .. } => {
                let verify = VerifyAccount { token: input::secret("Token")?, site };
                return output.show(&api.post(&["forge-accounts", "verify"], &verify).await?, verified);
            }
            AccountCommand::Tie { person, login, forge: Site { site } } => {
                api.post(&["members", &person, "forge-accounts"], &TieAccount { login, site }).await?
            }
            AccountCommand::Untie { person, login, forge: Site { site } } => {
                api.post(&["members", &person, "forge-accounts", "untie"], &UntieAccount { login, site }).await?
            }
        };
        output.show(&changed, request::changed)
    }
}

fn verified(ForgeAccount { login, site, .. }: ForgeAccount) -> Page {
    Page::saying(format!("@{login} on {site} is tied to you. The token was not kept, and you can revoke it."))
}

fn list(accounts: Vec<ForgeAccount>) -> Page {
    let rows = accounts.into_iter().map(|account| {
        let how = if account.verified { "their own token".to_owned() } else { account.tied_by };
        [account.person.into(), account.login.into(), account.site.into(), how.into()]
    });
    let none = "No account is tied. Tie your own with `interlock forge-account verify --token-stdin`.";
    Page::list(["PERSON", "LOGIN", "FORGE", "TIED BY"], rows, none)
}
