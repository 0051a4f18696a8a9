//! The commands of `run` that help with deciding: comments, comparisons, and signatures in bulk or taken back.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::approvals::{
    Comment, Comparison, Divergence, LineProgress, NewComment, Reconfirm, SignRest, Step, Withdraw,
};

use crate::commands::run::{RunArg, view};
use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Sign every unsigned item, except the lines that put data at stake
    #[command(after_help = example(&["interlock run sign-rest RUN --digest DIGEST"]))]
    SignRest {
        #[command(flatten)]
        run: RunArg,
        /// The digest of the plan that you reviewed
        #[arg(long)]
        digest: String,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Take back your signatures. An approved run that has not begun to apply awaits approval again
    #[command(after_help = example(&["interlock run withdraw RUN --reason 'The snapshot is not done'"]))]
    Withdraw {
        #[command(flatten)]
        run: RunArg,
        /// Only this item. Repeats [default: all that you signed]
        #[arg(long = "item", value_name = "ID")]
        items: Vec<String>,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show how a plan differs from the one that it superseded, or that superseded it
    #[command(after_help = example(&["interlock run compare RUN"]))]
    Compare(RunArg),
    /// Sign again what is identical to an earlier run that you signed. `run compare` prints this command for you
    #[command(after_help = example(&["interlock run reconfirm RUN --digest DIGEST --from EARLIER_RUN"]))]
    Reconfirm {
        #[command(flatten)]
        run: RunArg,
        /// The digest of the newer plan
        #[arg(long)]
        digest: String,
        /// The run that you signed
        #[arg(long, value_name = "RUN")]
        from: String,
    },
    /// Comment on a run, or on one of its lines
    #[command(after_help = example(&["interlock run comment RUN 'Is there a backup?' --item ID"]))]
    Comment {
        #[command(flatten)]
        run: RunArg,
        /// What to say, in quotes. It goes into the audit log, and cannot be edited
        text: String,
        /// The id of the line, override or finding
        #[arg(long, value_name = "ID")]
        item: Option<String>,
    },
    /// List a run's comments, newest first
    #[command(after_help = example(&["interlock run comments RUN"]))]
    Comments(RunArg),
    /// Show how far a running apply is with each line
    #[command(after_help = example(&["interlock run progress RUN"]))]
    Progress(RunArg),
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let changed = match self {
            Command::Compare(run) => {
                return output.show(&api.get(&["runs", run.id(), "comparison"]).await?, comparison);
            }
            Command::Comments(run) => return output.show(&api.get(&["runs", run.id(), "comments"]).await?, comments),
            Command::Progress(run) => return output.show(&api.get(&["runs", run.id(), "progress"]).await?, progress),
            Command::Comment { run, text, item } => {
                let reply = api.post(&["runs", run.id(), "comments"], &NewComment { text, item }).await?;
                return output.show(&reply, |comment| comments(vec![comment]));
            }
            Command::SignRest { run, digest, reason } => {
                api.post(&["runs", run.id(), "sign-rest"], &SignRest { digest, reason }).await?
            }
            Command::Withdraw { run, items, reason } => {
                api.post(&["runs", run.id(), "withdraw"], &Withdraw { items, reason }).await?
            }
            Command::Reconfirm { run, digest, from } => {
                api.post(&["runs", run.id(), "reconfirm"], &Reconfirm { digest, from }).await?
            }
        };
        output.show(&changed, view::brief)
    }
}

fn comments(comments: Vec<Comment>) -> Page {
    let mut page = if comments.is_empty() { Page::saying("No comments.") } else { Page::default() };
    for comment in comments {
        let about = comment.address.map(|address| format!(", on {address}"));
        let heading = Tone::Strong.of(comment.by) + format!(", {}", format::time(comment.at)) + about;
        page.section(heading, |page| page.paragraph(Tone::Plain, &comment.text));
    }
    page
}

fn progress(lines: Vec<LineProgress>) -> Page {
    let rows = lines.iter().map(|line| {
        let tone = match line.step {
            Step::Failed => Tone::Danger,
            Step::Waiting => Tone::Faint,
            Step::Done => Tone::Good,
            _ => Tone::Strong,
        };
        [tone.of(format::words(line.step)), line.action.to_string().into(), line.address.as_str().into()]
    });
    Page::list(
        ["STEP", "ACTION", "ADDRESS"],
        rows,
        "Nothing is being applied. `interlock run show` says what an apply did.",
    )
}

fn comparison(comparison: Option<Comparison>) -> Page {
    let Some(Comparison { earlier, newer, compared, differences, identical, confirmable }) = comparison else {
        return Page::saying("This run neither gave way to another, nor awaits approval in the place of one.");
    };
    let heading = format!("From run #{} to run #{} of {}, which is ", earlier.number, newer.number, newer.workspace);
    let mut page = Page::saying(Tone::Strong.of(heading) + view::status(newer.status));
    if !compared {
        page.line("There are not two plans to compare.");
        return page;
    }
    page.line(format!("{}, and {identical} the same.", format::count(differences.len(), "difference")));
    page.gap();
    for difference in differences {
        let tone =
            if difference.needs_sign_off && difference.how != Divergence::Gone { Tone::Caution } else { Tone::Plain };
        page.line(
            tone.of(format!("{:<10}", difference.how.to_string()))
                + format!("{} ", difference.kind)
                + difference.address,
        );
        page.indented(|page| difference.details.iter().for_each(|detail| page.line(Tone::Faint.of(detail))));
    }
    page.section(Tone::Strong.of("Identical to what you signed"), |page| {
        page.columns(confirmable.iter().map(|one| -> [Text; 3] {
            [one.item.kind.as_str().into(), one.item.address.as_deref().into(), one.reason.as_deref().into()]
        }));
    });
    if !confirmable.is_empty() {
        let digest = newer.digest.unwrap_or_default();
        page.step(
            "To confirm those, with the same reasons:",
            &["run", "reconfirm", &newer.id, "--digest", &digest, "--from", &earlier.id],
        );
    }
    page
}
