//! Streams of the audit log.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{AuditStream, AuditStreamStatus, NewAuditStream};

use crate::output::{Output, Page, Tone, format};
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Start a stream, and print the secret that signs its deliveries, this once
    #[command(after_help = example(&["interlock audit stream add siem https://siem.example.com/interlock --from 1"]))]
    Add {
        /// A name for the new stream
        name: String,
        /// The URL that events are posted to
        url: String,
        /// Read one more header for each delivery, such as "Authorization: Bearer TOKEN", from standard input
        #[arg(long)]
        header_stdin: bool,
        /// Begin with this event; 1 sends the whole log [default: the next one]
        #[arg(long, value_name = "SEQ")]
        from: Option<i64>,
    },
    /// List the streams, and how far each has got
    #[command(after_help = example(&["interlock audit stream list"]))]
    List,
    /// Try a failing delivery again now
    #[command(after_help = example(&["interlock audit stream retry siem"]))]
    Retry {
        /// The stream's name. `interlock audit stream list` shows them
        name: String,
    },
    /// Stop a stream
    #[command(after_help = example(&["interlock audit stream remove siem"]))]
    Remove {
        /// The stream's name. `interlock audit stream list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Add { name, url, header_stdin, from } => {
                let header = header_stdin.then(|| input::secret("Header")).transpose()?;
                output.show(&api.post(&["audit", "streams"], &NewAuditStream { name, url, header, from }).await?, added)
            }
            Command::List => output.show(&api.get(&["audit", "streams"]).await?, list),
            Command::Retry { name } => {
                output.show(&api.act(&["audit", "streams", &name, "retry"]).await?, |stream| list(vec![stream]))
            }
            Command::Remove { name } => {
                output.show(&api.delete(&["audit", "streams", &name]).await?, crate::commands::done)
            }
        }
    }
}

/// The secret stands alone on standard output, for `$(…)`.
fn added(stream: AuditStream) -> Page {
    let mut page = Page::saying(stream.secret);
    page.notice(format!(
        "This secret signs each delivery to {}, and is shown only this once. `interlock audit stream list` shows whether they arrive.",
        stream.target
    ));
    page
}

fn list(streams: Vec<AuditStream>) -> Page {
    let rows = streams.iter().map(|stream| {
        let tone = match stream.status {
            AuditStreamStatus::UpToDate => Tone::Good,
            AuditStreamStatus::Sending => Tone::Plain,
            AuditStreamStatus::Failing => Tone::Danger,
        };
        [
            stream.name.as_str().into(),
            stream.target.as_str().into(),
            tone.of(format::words(stream.status)),
            stream.delivered_through.to_string().into(),
            stream.behind.to_string().into(),
            stream.delivered_at.map_or_else(|| "never".to_owned(), format::time).into(),
        ]
    });
    let when_empty = "No streams. `interlock audit stream add NAME URL` starts one.";
    let mut page =
        Page::list(["NAME", "TARGET", "STATUS", "THROUGH EVENT", "WAITING", "LAST DELIVERY"], rows, when_empty);
    for stream in &streams {
        if let Some((error, next)) = stream.error.as_ref().zip(stream.next_attempt_at) {
            page.gap();
            page.line(format!("{}, after {}: {error}", stream.name, format::count(stream.attempts, "attempt")));
            page.line(format!("Nothing is lost. The next attempt is at {}.", format::time(next)));
        }
    }
    page
}
