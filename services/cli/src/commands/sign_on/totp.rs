//! One's own authenticator app.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::sign_on::{OneTimeCode, RecoveryCodes, SignInMethods, TotpSetup};

use super::credentials::CredentialArgs;
use crate::commands::done;
use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Show whether TOTP is on, and how many recovery codes are left
    #[command(after_help = example(&["interlock totp status"]))]
    Status,
    /// Print a secret for your authenticator app. Your account page shows it as a QR code
    #[command(after_help = example(&["interlock totp enable"]))]
    Enable(CredentialArgs),
    /// Turn TOTP on with the app's first code, and print your recovery codes
    #[command(after_help = example(&["interlock totp confirm 123456"]))]
    Confirm {
        /// The code that the app shows now, once it has the secret from `interlock totp enable`
        code: String,
    },
    /// Replace your recovery codes
    #[command(after_help = example(&["interlock totp recovery-codes"]))]
    RecoveryCodes(CredentialArgs),
    /// Turn TOTP off
    #[command(after_help = example(&["interlock totp disable"]))]
    Disable(CredentialArgs),
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Status => output.show(&api.get(&["me", "sign-in"]).await?, status),
            Command::Enable(given) => output.show(&given.post(api, &["me", "totp"]).await?, setup),
            Command::Confirm { code } => {
                output.show(&api.post(&["me", "totp", "confirm"], &OneTimeCode { one_time_code: code }).await?, codes)
            }
            Command::RecoveryCodes(given) => {
                output.show(&given.post(api, &["me", "totp", "recovery-codes"]).await?, codes)
            }
            Command::Disable(given) => output.show(&given.post(api, &["me", "totp", "remove"]).await?, done),
        }
    }
}

fn status(methods: SignInMethods) -> Page {
    Page::saying(match methods.totp {
        true => format!("TOTP is on, with {} left.", format::count(methods.recovery_codes_left, "recovery code")),
        false => "TOTP is off. `interlock totp enable` turns it on.".to_owned(),
    })
}

fn setup(setup: TotpSetup) -> Page {
    let mut page = Page::saying("Give your authenticator app either of these:");
    page.fields([("Secret", Tone::Strong.of(setup.secret)), ("Address", setup.url.into())]);
    page.step("TOTP is on once you confirm with the code that the app shows:", &["totp", "confirm", "CODE"]);
    page
}

/// The codes stand alone on standard output, to be saved in a file.
fn codes(codes: RecoveryCodes) -> Page {
    let mut page = Page::default();
    codes.recovery_codes.into_iter().for_each(|code| page.line(code));
    page.notice("TOTP is on. These recovery codes are shown only this once, and each stands in for the app one time.");
    page
}
