//! Setting and showing quotas.

use anyhow::Result;
use clap::{ArgGroup, Subcommand};
use interlock_protocol::api::pools::{Quota, QuotaUse, Size};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::{self, Output, Page};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List each organization's quota, and what it uses
    #[command(after_help = example(&["interlock admin quota list"]))]
    List,
    /// Change an organization's quota. What is left out stays as it is
    #[command(
        after_help = example(&["interlock admin quota set acme --jobs 8 --storage 20GiB", "interlock admin quota set acme --jobs none"]),
        group = ArgGroup::new("limit").required(true).multiple(true)
    )]
    Set {
        /// The organization's name. `interlock admin org list` shows them
        org: String,
        /// How many jobs it runs at once, in all pools together
        #[arg(long, value_name = "N|none", group = "limit", value_parser = limit::<u32>)]
        jobs: Option<Limit<u32>>,
        /// How much it stores before no more plans start
        #[arg(long, value_name = "SIZE|none", group = "limit", value_parser = limit::<Size>)]
        storage: Option<Limit<Size>>,
    },
}

#[derive(Clone)]
pub struct Limit<T>(Option<T>);

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let all = api.get(&["admin", "quotas"]).await?;
        let Command::Set { org, jobs, storage } = self else { return output.show(&all, table) };
        let before = output::read::<Vec<QuotaUse>>(&all)?.into_iter().find(|used| used.org == org);
        let before = before.map(|used| used.quota).unwrap_or_default();
        let quota = Quota {
            jobs: jobs.map_or(before.jobs, |jobs| jobs.0),
            bytes: storage.map_or(before.bytes, |storage| storage.0.map(|size| size.0)),
        };
        output.show(&api.send(Method::PUT, &["admin", "quotas", &org], &quota).await?, |used| table(vec![used]))
    }
}

pub fn table(quotas: Vec<QuotaUse>) -> Page {
    let allowed = |limit: Option<String>| limit.unwrap_or_else(|| "no limit".to_owned()).into();
    let rows = quotas.into_iter().map(|used| {
        [
            used.org.into(),
            used.running_jobs.to_string().into(),
            allowed(used.quota.jobs.map(|jobs| jobs.to_string())),
            Size(used.stored_bytes).to_string().into(),
            allowed(used.quota.bytes.map(|bytes| Size(bytes).to_string())),
        ]
    });
    Page::list(["ORGANIZATION", "JOBS", "ALLOWED", "STORED", "ALLOWED"], rows, "No organizations.")
}

fn limit<T: std::str::FromStr>(text: &str) -> Result<Limit<T>, T::Err> {
    Ok(Limit(if text == "none" { None } else { Some(text.parse()?) }))
}
