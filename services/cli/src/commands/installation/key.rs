//! Showing and rotating keys.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::installation::{KeyInUse, KeyKind, Keys, Rotated, Rotation};

use crate::commands::one_of;
use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Show which keys are in use, and since when. No key itself is shown
    #[command(after_help = example(&["interlock admin key list"]))]
    List,
    /// Replace a key while the server serves. What the old one sealed or signed keeps working
    #[command(after_help = example(&["interlock admin key rotate master", "interlock admin key rotate data acme", "interlock admin key rotate tokens --leaked"]))]
    Rotate {
        /// Which key to replace. `interlock admin key list` shows the present ones
        #[arg(value_parser = one_of::<KeyKind>(&["master", "data", "audit", "tokens", "issuer"]))]
        kind: KeyKind,
        /// For data and audit: only this organization's key [default: everyone's]
        #[arg(value_name = "ORG")]
        org: Option<String>,
        /// For tokens: end every sign-in, service token and pool token now. Prints a new token in place of yours. For issuer: withdraw the old keys now
        #[arg(long)]
        leaked: bool,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List => output.show(&api.get(&["admin", "keys"]).await?, list),
            Command::Rotate { kind, org, leaked } => {
                output.show(&api.post(&["admin", "keys", "rotate"], &Rotation { kind, org, leaked }).await?, rotated)
            }
        }
    }
}

/// A new token stands alone on standard output, for `$(…)`.
fn rotated(rotated: Rotated) -> Page {
    let Some(token) = rotated.token else { return Page::saying(rotated.message) };
    let mut page = Page::saying(token);
    page.notice(format!("{} The token above replaces yours, and is shown only this once.", rotated.message));
    page
}

fn list(Keys { master, tokens, issuer, owners }: Keys) -> Page {
    let mut page = Page::default();
    page.columns([
        [
            "Master key".into(),
            format!("{}, since {}, in {}", master.fingerprint, format::time(master.since), master.file).into(),
        ],
        ["Token key".into(), in_use(&tokens)],
    ]);
    page.section("Earlier master keys, which the backups of their time need:".into(), |page| {
        for key in &master.earlier {
            page.line(format!("{}  {} to {}", key.fingerprint, format::time(key.since), format::time(key.until)));
        }
    });
    page.section("Issuer keys, which sign the tokens that jobs show to clouds:".into(), |page| {
        page.columns(
            issuer
                .into_iter()
                .map(|key| [key.id.into(), key.status.to_string().into(), format::time(key.created_at).into()]),
        );
    });
    page.gap();
    let rows = owners.iter().map(|owner| [owner.org.as_str().into(), in_use(&owner.data), in_use(&owner.audit)]);
    page.append(Page::list(["ORGANIZATION", "DATA KEY", "AUDIT KEY"], rows, ""));
    master.advice.into_iter().for_each(|advice| page.notice(Tone::Caution.of(advice)));
    page
}

fn in_use(key: &KeyInUse) -> Text {
    format!("number {}, since {}", key.number, format::time(key.since)).into()
}
