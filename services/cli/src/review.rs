//! `interlock review`: the review of a plan on this machine, without a server.

mod checkout;
#[cfg(test)]
mod tests;
mod view;

use std::borrow::Cow;
use std::iter::once;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use interlock_config::{Engine, to_utf8};
use interlock_review::{Inputs, MAX_PLAN_BYTES, Plan, Reading, Review, Verdict, markdown, outline};

use self::checkout::Checkout;
pub use self::view::{View, diff};
use crate::output::{self, ClosedPipe, Output, Page, Text, Tone};
use crate::{UsageError, commands, input};

#[derive(Args)]
pub struct ReviewArgs {
    /// What `tofu show -json plan.bin` or `terraform show -json plan.bin` printed, or - for standard input
    #[arg(value_name = "PLAN.json")]
    plan: PathBuf,
    /// The root module that was planned
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// The same root module as it was last applied. Guards are compared with it
    #[arg(long, value_name = "DIR", requires = "config")]
    base: Option<PathBuf>,
    /// Read the files as this engine does [default: a guard is weakened if either engine's reading says so]
    #[arg(long, value_parser = commands::engines())]
    engine: Option<Engine>,
    /// Count objects whose address or type matches as holding data. Repeatable
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    stateful: Vec<String>,
    /// Let matching objects be replaced without a signature, unless they are stateful. Repeatable
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    exempt: Vec<String>,
    /// Show every value of every line, the routine ones too
    #[arg(long, conflicts_with = "markdown")]
    full: bool,
    /// Print Markdown, for a pull request or a job summary
    #[arg(long)]
    markdown: bool,
    /// The size of the Markdown. What is least dangerous is left out first
    #[arg(long, value_name = "N", requires = "markdown", default_value_t = markdown::DEFAULT_LIMIT, value_parser = size)]
    max_chars: usize,
}

pub fn run(args: ReviewArgs, output: Output) -> Result<ExitCode> {
    ensure!(!(args.markdown && output.is_json()), UsageError("Give either --json or --markdown.".into()));
    let open = |flag, directory: &Option<PathBuf>| directory.as_deref().map(|it| Checkout::open(flag, it)).transpose();
    let (config, base) = (open("--config", &args.config)?, open("--base", &args.base)?);
    // The process ends next, and freeing a large review piece by piece would only delay that.
    let review = ManuallyDrop::new(review(&args, config.as_ref(), base.as_ref())?);
    let caveats = caveats(config.as_ref(), base.as_ref(), args.engine);

    let printed = match (output.is_json(), args.markdown) {
        (true, _) => output.json_of(&*review),
        (_, true) => output.log(&markdown::render(&review, &caveats, args.max_chars)),
        _ => output.pages(pages(&review, args.full)),
    };
    caveats.into_iter().for_each(|caveat| output::note(Tone::Caution.of("note: ") + caveat));
    match printed {
        // A reader that leaves early must not turn the verdict into a success.
        Err(error) if !error.is::<ClosedPipe>() => Err(error),
        _ => Ok(ExitCode::from(match review.verdict {
            Verdict::NoChanges | Verdict::Safe => 0,
            Verdict::NeedsSignOff => 3,
            Verdict::Blocked => 4,
        })),
    }
}

fn review(args: &ReviewArgs, config: Option<&Checkout>, base: Option<&Checkout>) -> Result<Review> {
    let name = || if args.plan == Path::new("-") { "standard input".into() } else { args.plan.display().to_string() };
    let json = plan_text(&args.plan).with_context(|| format!("Cannot review {}", name()))?;
    let plan = Plan::parse(&json).with_context(|| format!("Cannot review {}", name()))?;

    let reading =
        |engine| Reading { config: config.map(|it| it.as_read_by(engine)), base: base.map(|it| it.as_read_by(engine)) };
    let engine = args.engine.or_else(|| plan.likely_engine()).unwrap_or(Engine::Tofu);
    let other_engine = Engine::ALL.into_iter().find(|other| *other != engine && args.engine.is_none());
    let Reading { config, base } = reading(engine);
    let inputs = Inputs {
        config,
        base,
        other_reading: other_engine.filter(|_| config.is_some()).map(reading),
        stateful_patterns: &args.stateful,
        exemptions: &args.exempt,
        ..Inputs::default()
    };
    Ok(interlock_review::review(&plan, &inputs).review)
}

/// In UTF-8. A file that is already so is not copied.
fn plan_text(path: &Path) -> Result<Vec<u8>> {
    ensure!(
        path != "-" || !input::is_terminal(),
        "it is a terminal. Pipe the plan to it: `tofu show -json plan.bin | interlock review -`"
    );
    ensure!(!path.is_dir(), "it is a directory. Name the plan's JSON first, and the directory after --config");
    let bytes = input::file_within(path, MAX_PLAN_BYTES)?.ok_or_else(|| {
        anyhow!("it is larger than {} MiB. Split the configuration, or plan with -target", MAX_PLAN_BYTES >> 20)
    })?;
    let converted = to_utf8(&bytes).map_err(|error| anyhow!("{error}. Make it again with `show -json`"))?;
    Ok(if let Cow::Owned(converted) = converted { converted } else { bytes })
}

/// What the review could not check.
fn caveats(config: Option<&Checkout>, base: Option<&Checkout>, engine: Option<Engine>) -> Vec<String> {
    let Some(config) = config else {
        return vec![
            "Guards were not compared, so a removed prevent_destroy does not show. Add --config and --base.".into(),
        ];
    };
    let uncompared = match base {
        None => Some("Guards were not compared, so a removed prevent_destroy does not show. Add --base."),
        Some(base) if base.is_same_as(config) => Some(
            "Guards were not compared: --base and --config are one directory. Give --base a checkout of what was last applied.",
        ),
        Some(_) => None,
    };
    uncompared.map(str::to_owned).into_iter().chain(config.gaps(engine)).collect()
}

fn pages(review: &Review, in_full: bool) -> impl Iterator<Item = Page> {
    let tone = match review.verdict {
        Verdict::NoChanges | Verdict::Safe => Tone::Good,
        Verdict::NeedsSignOff | Verdict::Blocked => Tone::Danger,
    };
    let verdict = tone.of(outline::verdict(review.verdict));
    let top = Page::saying(verdict.clone() + format!(": this plan {}", outline::headline(review)));
    // The top of a long review has scrolled away by the time that it ends.
    let mut bottom = Page::saying("");
    bottom.line(Text::from(format!("{} ", outline::totals(review))) + verdict + ".");
    let where_in_full = "--full shows every value.";
    let view = View { review, in_full, where_in_full, all_signed: false, signatures: &|_, _| {} };
    once(top).chain(view.parts()).chain((review.verdict != Verdict::NoChanges).then_some(bottom))
}

fn size(text: &str) -> Result<usize> {
    let size = text.parse()?;
    ensure!(size >= markdown::SMALLEST_LIMIT, "it must be at least {}", markdown::SMALLEST_LIMIT);
    Ok(size)
}
