//! Deleting an organization, and fetching what it leaves.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use interlock_connectors::escrow::Recipients;
use interlock_protocol::api::installation::{ExportReceipt, OrgDeletion, OrgExport, Tombstone};
use interlock_protocol::client::Method;
use serde_json::json;

use crate::commands::request;
use crate::commands::state::Why;
use crate::input;
use crate::output::{self, Output, Page, Tone, format};
use crate::session::Api;

#[derive(Args)]
#[command(group(ArgGroup::new("recipients").args(["recipient", "recipients_file"]).required(true).multiple(true)))]
pub struct DeleteArgs {
    /// The organization's name. `interlock org list` shows them
    name: String,
    /// The organization's name, again
    #[arg(long, value_name = "NAME")]
    confirm: String,
    /// A public age key that opens the export. `age-keygen -o key.txt` makes one. Repeat it for each
    #[arg(long, value_name = "KEY")]
    recipient: Vec<String>,
    /// A file of public age keys, one a line
    #[arg(long, value_name = "FILE")]
    recipients_file: Vec<PathBuf>,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub struct ExportArgs {
    /// The deleted organization's name. `interlock org exports` shows them
    name: String,
    /// Where to write it. It never replaces a file
    file: PathBuf,
    /// Then have the server discard its copy, which the other admins can no longer fetch
    #[arg(long)]
    discard: bool,
}

impl DeleteArgs {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let files = self.recipients_file.iter().map(|file| input::text_file(file));
        let texts: Vec<String> = self.recipient.into_iter().map(Ok).chain(files).collect::<Result<_>>()?;
        // Read here too, so that a private key given by mistake never leaves this machine.
        let recipients = Recipients::parse(&texts)?.into_keys();
        let deletion = OrgDeletion { confirm: self.confirm, recipients, reason: self.why.reason };
        output.show(&api.post(&["orgs", &self.name, "delete"], &deletion).await?, |asked| {
            let mut page = request::opened(asked);
            page.step(
                "Once it is deleted, each of its admins can fetch the export:",
                &["org", "export", &self.name, &format!("{}.tar.zst.age", self.name)],
            );
            page
        })
    }
}

impl ExportArgs {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let ExportArgs { name, file, discard } = self;
        let shown = file.display().to_string();
        ensure!(file.symlink_metadata().is_err(), "{shown} exists already. Give a new name.");
        let mut reply = api.call(Method::GET, &["me", "exports", &name])?.send().await?;
        let unwritable = || format!("Cannot write {shown}");
        let directory = file.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(directory).with_context(unwritable)?;
        while let Some(chunk) = reply.chunk().await? {
            draft.write_all(&chunk).with_context(unwritable)?;
        }
        let sha256 = OrgExport::digest_of(draft.path()).with_context(unwritable)?;
        let tombstones: Vec<Tombstone> = output::read(&api.get(&["me", "exports"]).await?)?;
        let recorded = tombstones.into_iter().find(|one| one.name == name).and_then(|one| one.export);
        ensure!(
            recorded.is_some_and(|export| export.sha256 == sha256),
            "What arrived is not the export that the server wrote. Try again, then have its operator run `interlock verify`."
        );
        draft.as_file().sync_all().with_context(unwritable)?;
        draft.persist_noclobber(&file).with_context(unwritable)?;
        if discard {
            api.post(&["me", "exports", &name, "discard"], &ExportReceipt { sha256: sha256.clone() }).await?;
        }
        if output.is_json() {
            return output.json(&json!({"name": name, "file": shown, "sha256": sha256, "discarded": discard}));
        }
        let copy = if discard { "discards its copy" } else { "keeps its copy" };
        let mut page = Page::saying(format!("Wrote {shown}. The server {copy}."));
        page.section("To open it:".into(), |page| {
            page.line(Tone::Command.of(format!("age -d -i KEY_FILE {} | tar --zstd -xf -", format::shell(&[&shown]))));
        });
        output.page(&page)
    }
}
