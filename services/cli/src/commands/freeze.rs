//! Freezes and reservations: spans of time in which nothing, or only one run, applies.

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use clap::{Args, Subcommand};
use interlock_protocol::api::{AllQuery, Freeze, NewFreeze, NewReservation, Reason, Reservation, RunDetail};
use interlock_protocol::client::Method;

use super::{request, seconds};
use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

const REASON_CHARS: usize = 60;

#[derive(Subcommand)]
pub enum Command {
    /// Freeze a workspace or a label. Plans go on, and no apply starts
    #[command(after_help = example(&[
        "interlock freeze set shop --for 2h --reason 'Incident 4711'",
        "interlock freeze set --label prod --from '2030-12-20 18:00' --until '2031-01-02 08:00' --reason Holidays",
    ]))]
    Set {
        /// The workspace's name. `interlock workspace list` shows them
        #[arg(required_unless_present = "label")]
        workspace: Option<String>,
        /// Every workspace that carries this label, instead of one
        #[arg(long, conflicts_with = "workspace")]
        label: Option<String>,
        /// When it starts, written like --until [default: now]
        #[arg(long, value_name = "TIME", value_parser = time)]
        from: Option<DateTime<Utc>>,
        #[command(flatten)]
        end: End,
        /// Why, for those who wait and for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the freezes that are active or scheduled
    #[command(after_help = example(&["interlock freeze list"]))]
    List {
        /// Include those that are over
        #[arg(long)]
        all: bool,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// End a freeze early. Unless you set it, this takes a reason and a second person
    #[command(after_help = example(&["interlock freeze lift ID --reason 'The incident is over'"]))]
    Lift {
        /// The freeze's id. `interlock freeze list` shows them
        id: String,
        /// Why, for the second person and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum ReservationCommand {
    /// Reserve a run's workspace for it. Newer merges are planned afterwards
    #[command(after_help = example(&["interlock reservation set RUN --for 4h --reason 'Database move at 22:00'"]))]
    Set {
        /// The run's id. `interlock run list WORKSPACE` shows them
        run: String,
        #[command(flatten)]
        end: End,
        /// Why, for those who wait and for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// End a reservation early. A merge that waited supersedes the run
    #[command(after_help = example(&["interlock reservation end RUN"]))]
    End {
        /// The run's id. `interlock run list WORKSPACE` shows them
        run: String,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct End {
    /// When it ends: '2030-01-02 08:00' in UTC, or with an offset as in 2030-01-02T09:00:00+01:00
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<DateTime<Utc>>,
    /// How long it lasts, such as 90m or 3d
    #[arg(long = "for", value_name = "DURATION", value_parser = seconds)]
    lasting: Option<u32>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Set { workspace, label, from, end, reason } => {
                let new = NewFreeze { workspace, label, reason, from, until: end.after(from) };
                output.show(&api.post(&["freezes"], &new).await?, |freeze| {
                    let mut page = Page::default();
                    describe(&mut page, &freeze);
                    page
                })
            }
            Command::List { all, limit } => {
                let query = |skip, limit| AllQuery { all, limit, skip };
                output.show(&api.pages_by_place(&["freezes"], "id", limit, query).await?, list)
            }
            Command::Lift { id, reason } => {
                output.show(&api.post(&["freezes", &id, "lift"], &Reason { reason }).await?, request::changed)
            }
        }
    }
}

impl ReservationCommand {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let run = match self {
            ReservationCommand::Set { run, end, reason } => {
                let new = NewReservation { reason, until: end.after(None) };
                api.send(Method::PUT, &["runs", &run, "reservation"], &new).await?
            }
            ReservationCommand::End { run } => api.delete(&["runs", &run, "reservation"]).await?,
        };
        output.show(&run, |RunDetail { run, reservation, .. }| {
            let mut page =
                Page::saying(format!("Run {} of {} is {}.", run.id, run.workspace, format::words(run.status)));
            match reservation {
                Some(reservation) => describe_reservation(&mut page, &reservation),
                None => page.line("The workspace is no longer reserved for it."),
            }
            page
        })
    }
}

impl End {
    pub fn after(self, start: Option<DateTime<Utc>>) -> DateTime<Utc> {
        let lasting = TimeDelta::seconds(self.lasting.unwrap_or(0).into());
        self.until.unwrap_or_else(|| start.unwrap_or_else(Utc::now) + lasting)
    }
}

pub fn describe(page: &mut Page, freeze: &Freeze) {
    let (from, until) = (format::time(freeze.from), format::time(freeze.until));
    page.section(Tone::Caution.of(format!("Freeze of {}, from {from} until {until}", place(freeze))), |page| {
        page.paragraph(Tone::Plain, &format!("{}: {}", freeze.set_by, freeze.reason));
        if freeze.may_lift {
            page.step("To lift it early:", &["freeze", "lift", &freeze.id]);
        }
    });
}

pub fn describe_reservation(page: &mut Page, reservation: &Reservation) {
    let heading = format!("Reserved for {} until {}", reservation.run, format::time(reservation.until));
    page.section(Tone::Caution.of(heading), |page| {
        page.paragraph(Tone::Plain, &format!("{}: {}", reservation.reserved_by, reservation.reason));
        if let Some(commit) = &reservation.waiting_commit {
            page.line(format!("The branch has moved to {}, which is planned afterwards.", format::commit(commit)));
        }
    });
}

fn list(freezes: Vec<Freeze>) -> Page {
    let rows = freezes.iter().map(|freeze| {
        [
            freeze.id.as_str().into(),
            freeze.status.to_string().into(),
            place(freeze).into(),
            format::time(freeze.from).into(),
            format::time(freeze.until).into(),
            freeze.set_by.as_str().into(),
            format::shorten(&freeze.reason, REASON_CHARS).into(),
        ]
    });
    Page::list(["ID", "STATUS", "COVERS", "FROM", "UNTIL", "BY", "REASON"], rows, "No freezes.")
}

fn place(freeze: &Freeze) -> String {
    freeze.workspace.clone().unwrap_or_else(|| format!("label {}", freeze.label.as_deref().unwrap_or_default()))
}

/// A date alone is refused, since people differ on whether "until Friday" includes Friday.
fn time(text: &str) -> Result<DateTime<Utc>> {
    let in_utc = text.trim().trim_end_matches("UTC").trim_end().replace('T', " ");
    let plain = || NaiveDateTime::parse_from_str(&in_utc, "%Y-%m-%d %H:%M").map(|time| time.and_utc());
    let time = DateTime::parse_from_rfc3339(text.trim()).map(|time| time.to_utc()).or_else(|_| plain()).ok();
    time.context("give a date and a time, such as '2030-01-02 08:00' (UTC) or 2030-01-02T09:00:00+01:00")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_the_client_prints_it_or_with_its_offset() {
        for given in ["2030-01-02 08:00", "2030-01-02T08:00", "2030-01-02 08:00 UTC", "2030-01-02T09:00:00+01:00"] {
            assert_eq!(format::time(time(given).unwrap()), "2030-01-02 08:00 UTC", "{given}");
        }
        assert!(["2030-01-02", "08:00", "2030-01-02 08:00 CET"].into_iter().all(|given| time(given).is_err()));
    }
}
