//! Changes that wait for a second person.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{Changed, Request, RequestQuery, RequestStatus};

use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List the requests that wait
    #[command(after_help = example(&["interlock request list"]))]
    List {
        /// Include those that are decided
        #[arg(long)]
        all: bool,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show what confirming a request would do
    #[command(after_help = example(&["interlock request show ID"]))]
    Show {
        /// The request's id. `interlock request list` shows them
        id: String,
    },
    /// Confirm another person's request, which carries it out
    #[command(after_help = example(&["interlock request approve ID"]))]
    Approve {
        /// The request's id. `interlock request list` shows them
        id: String,
    },
    /// Reject a request, or withdraw your own
    #[command(after_help = example(&["interlock request reject ID"]))]
    Reject {
        /// The request's id. `interlock request list` shows them
        id: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let request = match self {
            Command::List { all, limit } => {
                let query = |skip, limit| RequestQuery { all, status: None, limit, skip };
                let found = api.pages_by_place(&["requests"], "id", limit, query).await?;
                return output.show(&found, |found| list(found, all));
            }
            Command::Show { id } => api.get(&["requests", &id]).await?,
            Command::Approve { id } => api.act(&["requests", &id, "approve"]).await?,
            Command::Reject { id } => api.act(&["requests", &id, "reject"]).await?,
        };
        output.show(&request, shown)
    }
}

/// The reply to a change that may have become a request.
pub fn changed(changed: Changed) -> Page {
    let mut page = Page::saying(headline(changed.status, &changed.summary));
    if let Some(id) = changed.request.filter(|_| changed.status == RequestStatus::Pending) {
        ask_second_person(&mut page, &id, "Nothing changes");
    }
    page
}

/// The reply to a command that always makes a request.
pub fn opened(request: Request) -> Page {
    let mut page = details(&request);
    if request.status == RequestStatus::Pending {
        ask_second_person(&mut page, &request.id, "Nothing changes");
    }
    page
}

/// A notice, since a script that exits with 0 has not yet got what it asked for.
pub fn ask_second_person(page: &mut Page, id: &str, meanwhile: &str) {
    page.notice(Tone::Caution.of(format!("{meanwhile} until another approver confirms it. Ask one to run:")));
    page.notice(Tone::Command.of(format!("  interlock request approve {}", format::shell(&[id]))));
}

fn shown(request: Request) -> Page {
    let mut page = details(&request);
    if request.status != RequestStatus::Pending {
        return page;
    }
    let purpose = request.cannot_confirm.as_ref().map(|why| format!("{why} They run:"));
    page.step(purpose.as_deref().unwrap_or("To confirm it:"), &["request", "approve", &request.id]);
    if request.may_reject {
        page.step("To reject it:", &["request", "reject", &request.id]);
    }
    page
}

fn details(request: &Request) -> Page {
    let alone = request.acted_alone.then_some(match request.break_glass {
        Some(_) => ", alone, with break-glass",
        None => ", alone, since nobody else could approve",
    });
    let decided = request
        .decided_at
        .map(|at| Text::from(format::time(at)) + request.decided_by.as_ref().map(|name| format!(" by {name}")) + alone);
    let mut page = Page::saying(headline(request.status, &request.summary));
    page.fields([
        ("Request", request.id.as_str().into()),
        ("Workspace", request.workspace.as_deref().into()),
        ("Asked", format!("{} by {}", format::time(request.created_at), request.requested_by).into()),
        ("Reason", request.reason.as_deref().into()),
        ("Decided", decided.into()),
        ("Note", request.note.as_deref().into()),
    ]);
    page.section(Tone::Strong.of("What it means"), |page| {
        request.details.iter().for_each(|detail| page.line(detail.as_str()));
    });
    page
}

fn headline(request_status: RequestStatus, summary: &str) -> Text {
    status(request_status) + ": " + summary
}

fn status(status: RequestStatus) -> Text {
    match status {
        RequestStatus::Pending => Tone::Caution.of("Pending"),
        RequestStatus::Done => Tone::Good.of("Done"),
        RequestStatus::Rejected => Tone::Plain.of("Rejected"),
        RequestStatus::Void => Tone::Faint.of("Void"),
    }
}

fn list(requests: Vec<Request>, all: bool) -> Page {
    let rows = requests.into_iter().map(|request| {
        let asked = format::time(request.created_at);
        [request.id.into(), status(request.status), asked.into(), request.requested_by.into(), request.summary.into()]
    });
    let when_empty = if all { "No requests." } else { "No request is waiting. --all includes those that are decided." };
    Page::list(["ID", "STATUS", "ASKED", "BY", "CHANGE"], rows, when_empty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_waits_says_who_does_what_next() {
        let notices = |status| {
            let page = changed(Changed { status, summary: "Make ann an admin".into(), request: Some("q1".into()) });
            page.notices().iter().map(|notice| notice.render(false)).collect::<Vec<_>>()
        };
        assert_eq!(
            notices(RequestStatus::Pending),
            ["Nothing changes until another approver confirms it. Ask one to run:", "  interlock request approve q1"]
        );
        assert!(notices(RequestStatus::Done).is_empty());
    }
}
