//! Notifications by chat, email and webhook.

mod view;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::notifications::{
    ChannelChange, ChannelKind, Delivery, DeliveryQuery, DeliveryStatus, NEVER, NewChannel, NotificationEvent,
};
use interlock_protocol::client::Method;

use super::{done, one_of, replacement, seconds};
use crate::output::{self, Output};
use crate::session::{Api, Session};
use crate::{example, input};

const KINDS: [&str; 4] = ["slack", "teams", "email", "webhook"];
const EVENTS: [&str; 9] = [
    "break_glass",
    "apply_interrupted",
    "apply_failed",
    "signature_needed",
    "guard_weakened",
    "plan_failed",
    "approval_needed",
    "drift",
    "request",
];

#[derive(Subcommand)]
pub enum Command {
    /// Send notifications to Slack, Microsoft Teams, mailboxes or a signed webhook
    #[command(subcommand)]
    Channel(ChannelCommand),
}

#[derive(Subcommand)]
pub enum ChannelCommand {
    /// Add a channel. It gets every event of the organization, unless you choose events or labels
    #[command(after_help = example(&[
        "interlock channel add ops --kind slack --url-stdin --label prod < webhook-url.txt",
        "interlock channel add security --kind email --to security@example.com --event break_glass,guard_weakened",
    ]))]
    #[command(group(ArgGroup::new("destination").required(true).args(["url_stdin", "to"])))]
    Add {
        /// A name for the new channel
        name: String,
        /// Where its messages go
        #[arg(long, value_parser = one_of::<ChannelKind>(&KINDS))]
        kind: ChannelKind,
        #[command(flatten)]
        flags: Flags,
    },
    /// List the channels, and whether their last message arrived
    #[command(after_help = example(&["interlock channel list"]))]
    List,
    /// Change where a channel leads, or what it is told. A list that you give replaces the old one
    #[command(after_help = example(&["interlock channel update ops --label prod --label staging --remind-every 8h"]))]
    #[command(group(ArgGroup::new("change").required(true).multiple(true)
        .args(["url_stdin", "to", "events", "labels", "remind_every", "clear_labels"])))]
    Update {
        /// The channel's name. `interlock channel list` shows them
        name: String,
        #[command(flatten)]
        flags: Flags,
        /// Tell it about the whole organization
        #[arg(long, conflicts_with = "labels")]
        clear_labels: bool,
    },
    /// Send a test message, and say whether it arrived
    #[command(after_help = example(&["interlock channel test ops"]))]
    Test {
        /// The channel's name. `interlock channel list` shows them
        name: String,
    },
    /// List a channel's messages, and how each has fared
    #[command(after_help = example(&["interlock channel log ops"]))]
    Log {
        /// The channel's name. `interlock channel list` shows them
        name: String,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Remove a channel, with its log and what it had yet to be sent
    #[command(after_help = example(&["interlock channel remove ops"]))]
    Remove {
        /// The channel's name. `interlock channel list` shows them
        name: String,
    },
}

#[derive(Args)]
pub struct Flags {
    /// Read the webhook's address, which is a secret, from standard input
    #[arg(long)]
    url_stdin: bool,
    /// A recipient of an email channel; repeats
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    to: Vec<String>,
    /// Only this event; repeats
    #[arg(long = "event", value_name = "EVENT", value_delimiter = ',', value_parser = one_of::<NotificationEvent>(&EVENTS))]
    events: Vec<NotificationEvent>,
    /// Only workspaces with this label; repeats, and any one is enough
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    labels: Vec<String>,
    /// How often to remind of runs that still wait, or `never` [default for a new channel: 4h]
    #[arg(long, value_name = "DURATION", value_parser = reminder)]
    remind_every: Option<u32>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let Command::Channel(command) = self;
        command.run(&Session::open()?.org, output).await
    }
}

impl ChannelCommand {
    async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            ChannelCommand::Add { name, kind, flags } => {
                let ChannelChange { url, recipients, events, labels, remind_every_seconds } = flags.change(false)?;
                let new = NewChannel { name, kind, url, recipients, events, labels, remind_every_seconds };
                output.show(&api.post(&["channels"], &new).await?, view::saved)
            }
            ChannelCommand::List => output.show(&api.get(&["channels"]).await?, view::list),
            ChannelCommand::Update { name, flags, clear_labels } => {
                let change = flags.change(clear_labels)?;
                output.show(&api.send(Method::PATCH, &["channels", &name], &change).await?, view::saved)
            }
            ChannelCommand::Test { name } => {
                let reply = api.act(&["channels", &name, "test"]).await?;
                let Delivery { status, error, .. } = output::read(&reply)?;
                ensure!(status == DeliveryStatus::Delivered, "The test did not arrive. {}", error.unwrap_or_default());
                output.show(&reply, view::tested)
            }
            ChannelCommand::Log { name, limit } => {
                let query = |skip, limit| DeliveryQuery { limit, skip };
                output
                    .show(&api.pages_by_place(&["channels", &name, "deliveries"], "id", limit, query).await?, view::log)
            }
            ChannelCommand::Remove { name } => output.show(&api.delete(&["channels", &name]).await?, done),
        }
    }
}

impl Flags {
    fn change(self, clear_labels: bool) -> Result<ChannelChange> {
        Ok(ChannelChange {
            url: self.url_stdin.then(|| input::secret("Address")).transpose()?,
            recipients: replacement(self.to, false),
            events: (!self.events.is_empty()).then_some(self.events),
            labels: replacement(self.labels, clear_labels),
            remind_every_seconds: self.remind_every,
        })
    }
}

fn reminder(text: &str) -> Result<u32> {
    if text == NEVER { Ok(0) } else { seconds(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_and_event_is_offered() {
        assert_eq!(ChannelKind::ALL.map(|kind| kind.to_string()), KINDS);
        assert_eq!(NotificationEvent::ALL.map(|event| event.to_string()), EVENTS);
    }
}
