//! `interlock login`.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use interlock_protocol::api::sign_on::{TerminalAnswer, TerminalLogin, TerminalSecret};
use interlock_protocol::api::{AcceptInvitation, Login, Me, SignedIn};
use interlock_protocol::client::ClientError;
use serde_json::Value;

use crate::commands::done;
use crate::commands::sign_on::credentials::CredentialArgs;
use crate::output::{self, Output, Page, Tone};
use crate::saved_login::SavedLogin;
use crate::session::{Api, DEFAULT_ORG, Environment, Session, is_same_server};
use crate::{UsageError, input};

const ASK_EVERY: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(group = ArgGroup::new("who"))]
#[command(group = ArgGroup::new("typed").args(["password_stdin", "code"]).multiple(true).requires("who"))]
pub struct LoginArgs {
    /// Your name in Interlock. Without it, you confirm a short code in a browser, on any machine
    #[arg(long, group = "who")]
    name: Option<String>,
    /// An invitation's code, or its whole link. The password becomes yours, unless you already have one
    #[arg(long, group = "who", value_name = "CODE", allow_hyphen_values = true)]
    invite: Option<String>,
    /// Show again who you are, where signing a stateful line takes a fresh sign-in
    #[arg(long, group = "who", conflicts_with_all = ["url", "org"])]
    again: bool,
    #[command(flatten)]
    credentials: CredentialArgs,
    /// The server [default: INTERLOCK_URL, else that of the last login]
    #[arg(long)]
    url: Option<String>,
    /// The organization for later commands [default: one of yours]
    #[arg(long)]
    org: Option<String>,
}

pub async fn login(args: LoginArgs, output: Output) -> Result<()> {
    if args.again {
        return again(args.credentials, output).await;
    }
    let invitation = args.invite.as_deref().map(split_invitation);
    let url = args.url.or_else(|| invitation?.0.map(str::to_owned)).or_else(|| Environment::read().url);
    let url = url.or_else(|| Some(SavedLogin::load().ok()??.url)).ok_or_else(|| {
        UsageError(
            "No server is known. Give --url, such as https://interlock.example.com, or set INTERLOCK_URL.".into(),
        )
    })?;

    let api = Session::new(&url, None, DEFAULT_ORG)?.top;
    let reply = match (invitation, args.name) {
        (Some((_, code)), _) => {
            let body = |password, one_time_code| AcceptInvitation { code: code.to_owned(), password, one_time_code };
            args.credentials.post_as(&api, &["invitations", "accept"], input::new_password, body).await?
        }
        (None, Some(name)) => {
            let body = |password, one_time_code| Login { name: name.clone(), password, one_time_code };
            args.credentials.post_as(&api, &["login"], input::secret, body).await?
        }
        (None, None) => through_browser(&api).await?,
    };
    keep(&reply, url, args.org, output)
}

/// A password renews the token in use. Single sign-on has no way to, and gives a new one.
async fn again(credentials: CredentialArgs, output: Output) -> Result<()> {
    let session = Session::open()?;
    let me: Me = output::read(&session.top.get(&["me"]).await?)?;
    if !me.single_sign_on {
        return output.show(&credentials.post(&session.top, &["me", "sign-in"]).await?, done);
    }
    keep(&through_browser(&session.top).await?, session.url, None, output)
}

async fn through_browser(api: &Api) -> Result<Value> {
    let TerminalLogin { code, url, secret, .. } = output::read(&api.act(&["login", "terminal"]).await?)?;
    output::note(format!("In a browser, on any machine, open {url}"));
    output::note(Tone::Plain.of("and enter the code ") + Tone::Strong.of(code));
    output::note(Tone::Faint.of("Waiting for up to ten minutes. To use a password instead, give --name."));
    let secret = TerminalSecret { secret };
    loop {
        tokio::time::sleep(ASK_EVERY).await;
        let mut reply = match api.post(&["login", "terminal", "token"], &secret).await {
            Err(error) if matches!(error.downcast_ref(), Some(ClientError::Refused { status: 429, .. })) => continue,
            reply => reply?,
        };
        if output::read::<TerminalAnswer>(&reply)?.signed_in.is_some() {
            return Ok(reply["signed_in"].take());
        }
    }
}

fn keep(reply: &Value, url: String, org: Option<String>, output: Output) -> Result<()> {
    let signed_in: SignedIn = output::read(reply)?;
    let org = org.or(signed_in.org).unwrap_or_else(|| DEFAULT_ORG.to_owned());
    let login = SavedLogin::new(url, signed_in.token, org);
    match login.save() {
        Ok(()) => {}
        Err(error) if output.is_json() => output::note(format!("The token is printed, but not saved: {error:#}.")),
        Err(error) => bail!(
            "The sign-in is good, but the token cannot be saved: {error:#}. Set XDG_CONFIG_HOME to a directory that \
             you can write, or add --json to get a token for INTERLOCK_TOKEN."
        ),
    }
    output.show(reply, |signed_in: SignedIn| welcome(&signed_in.name, &login, &Environment::read()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invitation_is_a_code_or_a_link() {
        assert_eq!(split_invitation(" c0de\r\n"), (None, "c0de"));
        assert_eq!(split_invitation("https://example.com/il/invite/c0de"), (Some("https://example.com/il"), "c0de"));
    }
}
