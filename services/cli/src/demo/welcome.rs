//! What the demo prints once the run waits for its signature.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::story::{Person, Stage};
use crate::output::format::shell;
use crate::output::{Output, Page, Tone};
use crate::session::DEFAULT_ORG;

pub fn print(stage: &Stage, data: &Path, output: Output) -> Result<()> {
    if !output.is_json() {
        return output.page(&page(stage, data));
    }
    let summary = json!({
        "url": stage.url,
        "run": stage.run.id,
        "run_url": stage.run.url,
        "people": [stage.author, stage.approver],
        "data": data.to_string_lossy(),
    });
    // One line, so that a script can read it while the demo goes on.
    output.document(format!("{summary}\n").as_bytes())
}

fn page(stage: &Stage, data: &Path) -> Page {
    let Stage { url, run, author, approver } = stage;
    let mut page = Page::saying("");
    page.line(format!("{} has merged a commit that drops prevent_destroy from the orders database", author.name));
    page.line("and edits one line. That line replaces the database. All of it is a sample: no cloud is touched.");

    page.section(Tone::Strong.of("1. Open the run that waits for a signature"), |page| {
        page.line(Tone::Command.of(&run.url));
    });
    page.section(Tone::Strong.of("2. Sign in"), |page| {
        let row = |person: &Person, part: &str| {
            [person.name.as_str().into(), Tone::Faint.of("password ") + person.password.as_str(), part.into()]
        };
        page.columns([row(approver, "can sign and approve"), row(author, "wrote the commit, so cannot sign")]);
    });
    page.section(Tone::Strong.of("3. Type the database's address, give a reason, sign and approve"), |page| {
        page.line("Exactly that plan is applied.");
    });
    page.section(Tone::Strong.of("4. In another terminal, ask who destroyed it"), |page| {
        let path = directory_missing_from_path()
            .map(|directory| format!("export PATH={}:\"$PATH\"", shell(&[&directory.to_string_lossy()])));
        let commands = [
            format!("export INTERLOCK_URL={} INTERLOCK_ORG={DEFAULT_ORG}", shell(&[url])),
            format!("export INTERLOCK_TOKEN={}", shell(&[&approver.token])),
            shell(&["interlock", "audit", "who-destroyed", "*orders*"]),
        ];
        path.into_iter().chain(commands).for_each(|command| page.line(Tone::Command.of(command)));
    });
    page.step("With those exports, the same review in a terminal:", &["run", "show", &run.id]);

    page.gap();
    page.line(format!("The sample repository, the server's log and admin-token are in {}.", data.display()));
    page.line("Ctrl-C stops the demo.");
    page
}

/// This program's directory, unless the name `interlock` already leads to it.
fn directory_missing_from_path() -> Option<PathBuf> {
    let this = std::env::current_exe().ok()?.canonicalize().ok()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).find_map(|directory| directory.join("interlock").canonicalize().ok());
    this.parent().filter(|_| found.as_ref() != Some(&this)).map(Path::to_owned)
}
