//! Objects across workspaces.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::history::{Duplicate, FindQuery, ManagedObject, Searched, UnguardedBlock};
use interlock_protocol::client::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::example;
use crate::output::{self, Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Find which workspace manages an object
    #[command(after_help = example(&["interlock inventory find 'aws_db_*'", "interlock inventory find '*orders*'"]))]
    Find {
        /// Matches all of an address, a type or a real identifier. * stands for any text
        pattern: String,
    },
    /// List the objects that more than one workspace manages
    #[command(after_help = example(&["interlock inventory duplicates"]))]
    Duplicates,
    /// List stateful objects that nothing guards, with the lines to add
    #[command(after_help = example(&["interlock inventory unguarded"]))]
    Unguarded,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Find { pattern } => {
                let query = FindQuery { pattern };
                show(output, &api.query(Method::GET, &["inventory"], &query).await?, |found| {
                    objects(found, &query.pattern)
                })
            }
            Command::Duplicates => show(output, &api.get(&["inventory", "duplicates"]).await?, duplicates),
            Command::Unguarded => show(output, &api.get(&["inventory", "unguarded"]).await?, unguarded),
        }
    }
}

fn show<T: DeserializeOwned>(output: Output, reply: &Value, view: impl FnOnce(Vec<T>) -> Page) -> Result<()> {
    let Searched::<Value> { found, unreadable } = output::read(reply)?;
    output.show(&Value::Array(found), view)?;
    for workspace in unreadable {
        output::note(Tone::Caution.of(format!("{workspace} is left out: its state or variables cannot be read.")));
    }
    Ok(())
}

fn address(object: &ManagedObject) -> Text {
    Text::from(object.address.as_str()) + Tone::Faint.of(if object.deposed.is_some() { " (deposed)" } else { "" })
}

fn objects(found: Vec<ManagedObject>, pattern: &str) -> Page {
    let suggests_more = found.is_empty() && !pattern.contains('*');
    let rows = found.into_iter().map(|object| {
        let (address, other_name) =
            (address(&object), object.import_id.filter(|id| Some(id) != object.real_id.as_ref()));
        [object.workspace.into(), address, object.real_id.into(), other_name.into()]
    });
    let mut page = Page::list(["WORKSPACE", "ADDRESS", "IDENTIFIER", ""], rows, "No object matches.");
    if suggests_more {
        page.step("To search for it as a part:", &["inventory", "find", &format!("*{pattern}*")]);
    }
    page
}

fn duplicates(found: Vec<Duplicate>) -> Page {
    if found.is_empty() {
        return Page::saying("No object is known to be managed twice.");
    }
    let mut page = Page::default();
    for Duplicate { resource_type, real_id, objects } in found {
        page.section(Tone::Strong.of(resource_type) + " " + Text::from(real_id), |page| {
            page.columns(objects.iter().map(|object| [object.workspace.as_str().into(), address(object)]));
        });
    }
    page.notice("Keep each in one workspace. In the others, replace its block with a `removed` block that has `destroy = false`.");
    page
}

fn unguarded(found: Vec<UnguardedBlock>) -> Page {
    if found.is_empty() {
        return Page::saying("Every stateful object has a guard.");
    }
    let mut page = Page::default();
    for UnguardedBlock { workspace, block } in found {
        let place = block.file.zip(block.line).map(|(file, line)| format!(", {file}:{line}")).unwrap_or_default();
        let facts = format!("  {workspace}{place}, {}", format::count(block.objects, "object"));
        page.section(Tone::Strong.of(block.address) + Tone::Faint.of(facts), |page| {
            page.line(format!("{} {}", block.stateful_because, block.advice));
            page.indented(|page| page.paragraph(Tone::Command, &block.lines));
        });
    }
    page
}
