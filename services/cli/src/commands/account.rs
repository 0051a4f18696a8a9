//! Signing in and out, and one's own password.

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::{AcceptInvitation, ChangePassword, Login, Me, SignedIn};
use interlock_protocol::client::ClientError;
use serde_json::json;

use crate::output::{self, Output, Page, Tone};
use crate::saved_login::{self, SavedLogin};
use crate::session::{DEFAULT_ORG, Environment, Session, is_same_server};
use crate::{UsageError, example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Sign in, or accept an invitation, and save the token for later commands
    #[command(after_help = example(&[
        "interlock login --url https://interlock.example.com --name ann",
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

#[derive(Args)]
#[command(group = ArgGroup::new("who").required(true))]
pub struct LoginArgs {
    /// Your name in Interlock
    #[arg(long, group = "who")]
    name: Option<String>,
    /// An invitation's code, or its whole link. The password becomes yours, unless you already have one
    #[arg(long, group = "who", value_name = "CODE", allow_hyphen_values = true)]
    invite: Option<String>,
    /// Read the password from standard input. A terminal asks for it without this flag
    #[arg(long)]
    password_stdin: bool,
    /// The server [default: INTERLOCK_URL, else that of the last login]
    #[arg(long)]
    url: Option<String>,
    /// The organization for later commands [default: one of yours]
    #[arg(long)]
    org: Option<String>,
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

async fn login(args: LoginArgs, output: Output) -> Result<()> {
    require_password_source(args.password_stdin)?;
    let environment = Environment::read();
    let invitation = args.invite.as_deref().map(split_invitation);
    let url = args.url.or_else(|| invitation?.0.map(str::to_owned)).or_else(|| environment.url.clone());
    let url = url.or_else(|| Some(SavedLogin::load().ok()??.url)).ok_or_else(|| {
        UsageError(
            "No server is known. Give --url, such as https://interlock.example.com, or set INTERLOCK_URL.".into(),
        )
    })?;

    let api = Session::new(&url, None, DEFAULT_ORG)?.top;
    let reply = match invitation {
        Some((_, code)) => {
            let acceptance = AcceptInvitation { code: code.to_owned(), password: input::new_password("Password")? };
            api.post(&["invitations", "accept"], &acceptance).await?
        }
        None => {
            let login = Login { name: args.name.unwrap_or_default(), password: input::secret("Password")? };
            api.post(&["login"], &login).await?
        }
    };

    let signed_in: SignedIn = output::read(&reply)?;
    let org = args.org.or(signed_in.org).unwrap_or_else(|| DEFAULT_ORG.to_owned());
    let login = SavedLogin::new(url, signed_in.token, org);
    match login.save() {
        Ok(()) => {}
        Err(error) if output.is_json() => output::note(format!("The token is printed, but not saved: {error:#}.")),
        Err(error) => bail!(
            "The password is good, but the token cannot be saved: {error:#}. Set XDG_CONFIG_HOME to a directory that \
             you can write, or get a token for INTERLOCK_TOKEN from `interlock login --name {} --json`.",
            signed_in.name
        ),
    }
    output.show(&reply, |signed_in: SignedIn| welcome(&signed_in.name, &login, &environment))
}

/// The server, if the invitation is given as a link, and the code.
fn split_invitation(given: &str) -> (Option<&str>, &str) {
    let given = given.trim();
    given.rsplit_once("/invite/").map_or((None, given), |(url, code)| (Some(url), code))
}

fn welcome(name: &str, login: &SavedLogin, environment: &Environment) -> Page {
    let mut page = Page::saying(format!("Signed in to {} as {name}, in the organization {}.", login.url, login.org));
    let overriding = [
        ("INTERLOCK_URL", environment.url.as_ref().is_some_and(|url| !is_same_server(url, &login.url))),
        ("INTERLOCK_TOKEN", environment.token.is_some()),
        ("INTERLOCK_ORG", environment.org.as_ref().is_some_and(|org| *org != login.org)),
    ];
    for (variable, _) in overriding.iter().filter(|(_, overrides)| *overrides) {
        page.notice(Tone::Caution.of(format!("{variable} is set, and comes before this login until you unset it.")));
    }
    page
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

fn require_password_source(password_stdin: bool) -> Result<(), UsageError> {
    if password_stdin || input::is_terminal() {
        return Ok(());
    }
    Err(UsageError("There is no terminal to ask for the password. Pipe it in, and add --password-stdin.".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invitation_is_a_code_or_a_link() {
        assert_eq!(split_invitation(" c0de\r\n"), (None, "c0de"));
        assert_eq!(split_invitation("https://example.com/il/invite/c0de"), (Some("https://example.com/il"), "c0de"));
    }
}
