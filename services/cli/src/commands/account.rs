//! Signing in and out, and one's own password.

mod login;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use interlock_protocol::api::{ChangePassword, Me};
use interlock_protocol::client::ClientError;
use serde_json::json;

use self::login::{LoginArgs, login};
use super::sign_on::credentials::require_password_source;
use crate::output::{Output, Page, Tone};
use crate::saved_login::{self, SavedLogin};
use crate::session::{Environment, Session};
use crate::{UsageError, example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Sign in through a browser, with a password or by an invitation, and save the token for later commands
    #[command(after_help = example(&[
        "interlock login --url https://interlock.example.com",
        "interlock login --url https://interlock.example.com --name ann",
        "interlock login --again",
        "interlock login --invite CODE --password-stdin < password.txt",
    ]))]
    Login(LoginArgs),
    /// Revoke the token in use, and forget it if it was saved
    #[command(after_help = example(&["interlock logout"]))]
    Logout,
    /// Show who you are, on which server, and your roles
    #[command(after_help = example(&["interlock whoami"]))]
    Whoami,
    /// Change your password
    #[command(subcommand)]
    Password(PasswordCommand),
}

#[derive(Subcommand)]
pub enum PasswordCommand {
    /// Change your password
    #[command(after_help = example(&["interlock password change"]))]
    Change {
        /// Read two lines from standard input: the present password, then the new one
        #[arg(long)]
        password_stdin: bool,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        match self {
            Command::Login(args) => login(args, output).await,
            Command::Logout => logout(output).await,
            Command::Whoami => {
                let session = Session::open()?;
                output.show(&session.top.get(&["me"]).await?, |me| identity(&me, &session))
            }
            Command::Password(PasswordCommand::Change { password_stdin }) => {
                let session = Session::open()?;
                let change = read_password_change(password_stdin)?;
                output.show(&session.top.post(&["me", "password"], &change).await?, super::done)
            }
        }
    }
}

async fn logout(output: Output) -> Result<()> {
    let session = Session::open()?;
    let reply = match session.top.act(&["logout"]).await {
        Err(error) if matches!(error.downcast_ref(), Some(ClientError::Refused { status: 401, .. })) => {
            json!({"message": "Signed out. The token had already expired or been revoked."})
        }
        result => result.context("The token is still valid, so it is kept")?,
    };
    let given_token = Environment::read().token;
    let was_in_use = |saved: SavedLogin| given_token.is_none_or(|token| token == saved.token);
    if let Some(path) = saved_login::path().filter(|_| SavedLogin::load().ok().flatten().is_some_and(was_in_use)) {
        std::fs::remove_file(&path).with_context(|| format!("Signed out, but {} remains", path.display()))?;
    }
    output.show(&reply, super::done)
}

fn identity(me: &Me, session: &Session) -> Page {
    let kind = match (me.is_person, me.administers_installation) {
        (false, _) => " (a service token)",
        (true, true) => " (administers the installation)",
        (true, false) if me.single_sign_on => " (by single sign-on)",
        (true, false) => "",
    };
    let standing = match me.orgs.iter().find(|org| org.name == session.org_name) {
        Some(org) => super::org::role(org).into(),
        None => Tone::Caution.of("none here. `interlock org list` shows the names to put in INTERLOCK_ORG."),
    };
    let mut page = Page::saying(Tone::Strong.of(&me.name) + kind);
    page.fields([
        ("Server", session.url.as_str().into()),
        ("Organization", session.org_name.as_str().into()),
        ("Role", standing),
    ]);
    page
}

fn read_password_change(password_stdin: bool) -> Result<ChangePassword> {
    require_password_source(password_stdin)?;
    if input::is_terminal() {
        let current = input::secret("Present password")?;
        return Ok(ChangePassword { current, new: input::new_password("New password")? });
    }
    match input::secret("Password")?.lines().collect::<Vec<_>>()[..] {
        [current, new] => Ok(ChangePassword { current: current.to_owned(), new: new.to_owned() }),
        _ => bail!(UsageError("Standard input must have two lines: the present password, then the new one.".into())),
    }
}
