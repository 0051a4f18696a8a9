//! An organization's single sign-on provider, and its rule for fresh sign-ins.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::sign_on::{NewSsoProvider, SetFreshSignIn, SignInSettings};
use interlock_protocol::client::Method;

use crate::commands::{request, seconds};
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;
use crate::{example, input};

/// Written as `Option`, the type would tell clap that the argument can be left out.
type SecondsOrOff = Option<u32>;

#[derive(Subcommand)]
pub enum Command {
    /// Show the provider, the address to register with it, the teams, and who has come through it
    #[command(after_help = example(&["interlock sso show"]))]
    Show,
    /// Set the OpenID Connect provider. This takes a second person
    #[command(after_help = example(&[
        "interlock sso set https://login.example.com --client-id interlock --client-secret-stdin < secret.txt",
    ]))]
    Set {
        /// The provider's issuer URL, such as https://login.example.com
        issuer: String,
        /// The client id that the provider gave to Interlock
        #[arg(long, value_name = "ID")]
        client_id: String,
        /// Read the client's secret from standard input [default: the present one, for the same issuer and client]
        #[arg(long)]
        client_secret_stdin: bool,
        /// Ask for this scope too. Repeats [always: openid, profile, email, and groups where it is offered]
        #[arg(long = "scope", value_name = "SCOPE")]
        scopes: Vec<String>,
        /// The claim that lists a person's groups [default: groups]
        #[arg(long, value_name = "CLAIM")]
        groups_claim: Option<String>,
        /// Count a sign-in as fresh although the provider gives no auth_time
        #[arg(long)]
        assume_fresh: bool,
    },
    /// Remove the provider, which ends its sign-ins and every role from a team. This takes a second person
    #[command(after_help = example(&["interlock sso remove"]))]
    Remove,
    /// Let a person whom you removed sign in through the provider again
    #[command(after_help = example(&["interlock sso readmit ann"]))]
    Readmit {
        /// The name that the person had before they were removed
        name: String,
    },
    /// Say how old a sign-in of any kind may be when it signs a stateful line. Relaxing it takes a second person
    #[command(after_help = example(&["interlock sso fresh 10m", "interlock sso fresh off"]))]
    Fresh {
        /// The greatest age, such as 10m, or `off` for no limit
        #[arg(value_name = "TIME|off", value_parser = seconds_or_off)]
        limit: SecondsOrOff,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let changed = match self {
            Command::Show => return output.show(&api.get(&["sign-in"]).await?, show),
            Command::Set { issuer, client_id, client_secret_stdin, scopes, groups_claim, assume_fresh } => {
                let client_secret = client_secret_stdin.then(|| input::secret("Client secret")).transpose()?;
                let new = NewSsoProvider { issuer, client_id, client_secret, scopes, groups_claim, assume_fresh };
                api.send(Method::PUT, &["sign-in", "provider"], &new).await?
            }
            Command::Remove => api.delete(&["sign-in", "provider"]).await?,
            Command::Readmit { name } => api.act(&["sign-in", "people", &name, "readmit"]).await?,
            Command::Fresh { limit } => {
                api.send(Method::PUT, &["sign-in", "freshness"], &SetFreshSignIn { seconds: limit }).await?
            }
        };
        output.show(&changed, request::changed)
    }
}

fn seconds_or_off(text: &str) -> Result<SecondsOrOff> {
    (text != "off").then(|| seconds(text)).transpose()
}

fn show(settings: SignInSettings) -> Page {
    let provider = settings.provider.as_ref();
    let mut page = Page::saying(match provider {
        Some(provider) => Tone::Plain.of("People sign in through ") + Tone::Strong.of(&provider.issuer),
        None => "No provider is set. Register the redirect URL with one, and run `interlock sso set`.".into(),
    });
    let fresh = settings.fresh_sign_in_seconds.map(format::duration);
    page.fields([
        ("Redirect URL", settings.redirect_url.as_str().into()),
        ("Sign-in page", provider.map(|_| settings.sign_in_url.as_str()).into()),
        ("Client", provider.map(|provider| provider.client_id.as_str()).into()),
        ("Scopes", provider.map(|provider| provider.scopes.join(" ")).into()),
        ("Groups claim", provider.map(|provider| provider.groups_claim.as_str()).into()),
        ("Without auth_time", provider.filter(|provider| provider.assume_fresh).map(|_| "counts as fresh").into()),
        (
            "Stateful lines",
            fresh.map_or("any sign-in".to_owned(), |limit| format!("a sign-in of the last {limit}")).into(),
        ),
    ]);
    if provider.is_some() && !settings.unlinked_approvers.is_empty() {
        let names = settings.unlinked_approvers.join(", ");
        page.gap();
        page.line(
            Tone::Caution.of(format!("These approvers are not linked, and could hold a second account: {names}")),
        );
    }
    page.gap();
    page.append(super::team::list(settings.teams));
    page.section(Tone::Strong.of("People"), |page| {
        page.columns(settings.people.into_iter().map(|person| -> [Text; 4] {
            let standing = if person.removed { Tone::Caution.of("removed") } else { person.teams.join(", ").into() };
            [person.name.into(), person.login.into(), format::time(person.signed_in_at).into(), standing]
        }));
    });
    page
}
