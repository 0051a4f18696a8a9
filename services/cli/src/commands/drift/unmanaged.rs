//! Objects that exist and that no workspace manages.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::drift::unmanaged::{MAX_LISTING_BYTES, NewIgnorePattern, PatternQuery, Unmanaged};
use interlock_protocol::client::Method;

use crate::output::format::{count, time};
use crate::output::{self, Output, Page, Tone};
use crate::session::{Api, Session};
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Find objects that exist and that no workspace manages
    #[command(subcommand)]
    Unmanaged(Verb),
}

#[derive(Subcommand)]
pub enum Verb {
    /// Load a listing of what exists, and compare it with every workspace's state
    #[command(after_help = example(&[
        "aws resourcegroupstaggingapi get-resources | interlock drift unmanaged load - --name prod-eu-west-1",
        "interlock drift unmanaged load resources.csv",
    ]))]
    Load {
        /// The JSON of AWS's tagging API or of AWS Config, or CSV; - is standard input
        file: PathBuf,
        /// It takes the place of the listing of this name. Give each account and region its own
        #[arg(long, default_value = "default")]
        name: String,
    },
    /// Show what no workspace manages
    #[command(after_help = example(&["interlock drift unmanaged list"]))]
    List {
        /// Include what a pattern ignores
        #[arg(long)]
        all: bool,
    },
    /// Print import blocks for what no workspace manages
    #[command(after_help = example(&["interlock drift unmanaged imports 'aws_s3_*' > imports.tf"]))]
    Imports {
        /// Only objects whose type, name or identifier matches. * stands for any text
        #[arg(default_value = "*")]
        pattern: String,
    },
    /// Stop showing objects that are meant to be unmanaged
    #[command(after_help = example(&["interlock drift unmanaged ignore 'tag:aws:cloudformation:stack-name=*' --reason 'CDK owns these'"]))]
    Ignore {
        /// Matches all of an ARN, an id, a name, a type or tag:KEY=VALUE. * stands for any text
        pattern: String,
        /// Why these objects are left unmanaged
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Remove a pattern
    #[command(after_help = example(&["interlock drift unmanaged unignore aws_ebs_volume"]))]
    Unignore {
        /// The pattern, as it was given to `interlock drift unmanaged ignore`
        pattern: String,
    },
    /// Remove a listing
    #[command(after_help = example(&["interlock drift unmanaged remove prod-eu-west-1"]))]
    Remove {
        /// The listing's name. `interlock drift unmanaged list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Unmanaged(verb), api) = (self, Session::open()?.org);
        let patterns = ["drift", "unmanaged", "patterns"];
        let reply = match verb {
            Verb::List { all } => return list(&api, all, output).await,
            Verb::Imports { pattern } => return imports(&api, &pattern, output).await,
            Verb::Load { file, name } => {
                let call = api.call(Method::PUT, &["drift", "unmanaged", "listings", &name])?;
                call.bytes(input::file(&file, MAX_LISTING_BYTES)?).fetch().await?
            }
            Verb::Remove { name } => api.delete(&["drift", "unmanaged", "listings", &name]).await?,
            Verb::Ignore { pattern, reason } => api.post(&patterns, &NewIgnorePattern { pattern, reason }).await?,
            Verb::Unignore { pattern } => api.query(Method::DELETE, &patterns, &PatternQuery { pattern }).await?,
        };
        output.show(&reply, |found| view(found, false))
    }
}

async fn list(api: &Api, all: bool, output: Output) -> Result<()> {
    let found: Unmanaged = output::read(&api.get(&["drift", "unmanaged"]).await?)?;
    match output.is_json() {
        true => output.json_of(&found.objects.iter().filter(|one| all || one.ignored_by.is_none()).collect::<Vec<_>>()),
        false => output.page(&view(found, all)),
    }
}

async fn imports(api: &Api, pattern: &str, output: Output) -> Result<()> {
    let found: Unmanaged = output::read(&api.get(&["drift", "unmanaged"]).await?)?;
    let matches = |name: &String| interlock_review::pattern_matches(pattern, name);
    let chosen = found
        .unignored()
        .filter(|one| matches(&one.identifier) || one.resource_type.iter().chain(&one.name).any(matches));
    let (known, unknown): (Vec<_>, Vec<_>) = chosen.partition(|one| one.import_block.is_some());
    if output.is_json() {
        return output.json_of(&known);
    }
    output.log(&known.iter().filter_map(|one| one.import_block.as_deref()).collect::<Vec<_>>().join("\n"))?;
    output::note(format!(
        "{}. Each needs a resource block, which `tofu plan -generate-config-out=FILE` drafts.",
        count(known.len(), "import block")
    ));
    for object in unknown {
        output::note(Tone::Caution.of("Write its block by hand: ") + object.identifier.as_str());
    }
    Ok(())
}

fn view(found: Unmanaged, all: bool) -> Page {
    if found.listings.is_empty() {
        let mut page = Page::saying("No listing is loaded, so there is nothing to compare.");
        page.step("To load one:", &["drift", "unmanaged", "load", "FILE"]);
        return page;
    }
    let rows = found.objects.iter().filter(|one| all || one.ignored_by.is_none()).cloned().map(|one| {
        let ignored = Tone::Faint.of(one.ignored_by.map(|pattern| format!("ignored by {pattern}")).unwrap_or_default());
        [one.resource_type.into(), one.identifier.into(), one.name.into(), ignored]
    });
    let mut page = Page::list(["TYPE", "IDENTIFIER", "NAME", ""], rows, "Each listed object is managed, or ignored.");
    page.section(Tone::Strong.of("Listings"), |page| {
        page.columns(found.listings.iter().map(|one| {
            let partial = Tone::Caution.of(if one.partial { "lacks its last pages" } else { "" });
            [one.name.as_str().into(), count(one.objects, "object").into(), time(one.loaded_at).into(), partial]
        }));
    });
    page.section(Tone::Strong.of("Ignored"), |page| {
        page.columns(
            found.patterns.iter().map(|one| {
                [one.pattern.as_str().into(), count(one.objects, "object").into(), one.reason.as_str().into()]
            }),
        );
    });
    if found.unignored().next().is_some() {
        page.step("To print their import blocks:", &["drift", "unmanaged", "imports"]);
    }
    for workspace in &found.unreadable {
        page.notice(format!("The state of {workspace} cannot be read, so its objects show as unmanaged."));
    }
    page.notice(found.not_covered);
    page
}
