//! `interlock doctor`: tries what a server or a runner needs, with their own flags, and says how to mend it.

mod machine;
mod network;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, FromArgMatches};
use interlock_control::doctor::Examination;
use interlock_rules::doctor::{self, Check, Finding, Status};

use super::flags::JobFlags;
use super::{RunnerArgs, ServeArgs, data_directory};
use crate::example;
use crate::output::Output;

const RUNNER: &str = "runner";
/// Settings that are tried only with `--data`. Without it, the doctor would pass although they are wrong.
const OF_A_SERVER: [&str; 6] = ["database", "blobs", "redis", "master_key_file", "tls_cert", "public_url"];

/// What is examined.
pub enum DoctorArgs {
    /// Without `--data`: only whether jobs could run here.
    Machine(Box<JobFlags>),
    Server(Box<ServeArgs>),
    Runner(Box<RunnerArgs>),
}

impl Args for DoctorArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let runner = RunnerArgs::augment_args(clap::Command::new(RUNNER))
            .about("Check a runner's machine, its server and its token, with the flags of `interlock runner`")
            .after_help(example(&[
                "interlock doctor runner --url https://interlock.example.com --token-file /etc/interlock/runner-token",
            ]));
        ServeArgs::augment_args(command)
            .mut_arg("data", |data| {
                data.required(false).help("The server's data directory; without it, only this machine is checked")
            })
            .subcommand(runner)
            .args_conflicts_with_subcommands(true)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        DoctorArgs::augment_args(command)
    }
}

impl FromArgMatches for DoctorArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<DoctorArgs, clap::Error> {
        Ok(match matches.subcommand_matches(RUNNER) {
            Some(matches) => DoctorArgs::Runner(Box::new(RunnerArgs::from_arg_matches(matches)?)),
            None if matches.contains_id("data") => DoctorArgs::Server(Box::new(ServeArgs::from_arg_matches(matches)?)),
            None => match OF_A_SERVER.into_iter().find(|id| matches.contains_id(id)) {
                Some(id) => return Err(needs_data(id)),
                None => DoctorArgs::Machine(Box::new(JobFlags::from_arg_matches(matches)?)),
            },
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        DoctorArgs::from_arg_matches(matches).map(|args| *self = args)
    }
}

fn needs_data(id: &str) -> clap::Error {
    let flag = id.replace('_', "-");
    let message = format!(
        "--{flag} or its variable is set. To check it, also give the server's --data, which need not exist yet.\n"
    );
    clap::Error::raw(ErrorKind::MissingRequiredArgument, message)
}

pub fn run(args: DoctorArgs, output: Output) -> Result<ExitCode> {
    // It sets environment variables, so it comes before any thread.
    interlock_control::init_git()?;
    let mut findings = actix_web::rt::System::new().block_on(async {
        match args {
            DoctorArgs::Machine(flags) => of_machine(&flags).await,
            DoctorArgs::Server(args) => of_server(&args).await,
            DoctorArgs::Runner(args) => of_runner(&args).await,
        }
    });
    findings.sort_by_key(|finding| finding.check);
    view::print(&findings, output)?;
    let has_failed = findings.iter().any(|finding| finding.status == Status::Failed);
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn of_machine(flags: &JobFlags) -> Vec<Finding> {
    let mut findings = machine::jobs(flags, false, Vec::new(), None).await;
    findings.push(Check::Directory.skipped(
        "Give --data and the other flags of `interlock serve`, to check its database, keys, repositories and clock too.",
    ));
    findings
}

async fn of_server(args: &ServeArgs) -> Vec<Finding> {
    let data = args.data.canonicalize().unwrap_or_else(|_| args.data.clone());
    let (location, is_served) = (args.storage.location(&data), data_directory::is_claimed(&data));
    let mut findings = match args.jobs {
        0 => [Check::Engine, Check::Sandbox]
            .map(|check| check.skipped("With --jobs 0, no job runs here. Use `interlock doctor runner` where they do."))
            .to_vec(),
        _ => {
            let mirror = args.provider_mirror.as_deref();
            machine::jobs(&args.for_jobs, args.allow_local, args.secrets(&data), mirror).await
        }
    };
    findings.extend(machine::directory(&data, "--data", args.jobs > 0));
    findings.extend(machine::open_key_file(&location.master_key_path()));
    findings.extend(failure(Check::Settings, args.notifications.settings()));
    findings.extend(failure(Check::Settings, args.pool_tokens.read()));
    findings.push(network::listen(&args.listen, is_served));
    findings.extend(args.tls.examine(args.public_url.as_deref()));
    findings.extend(network::public_url(args, is_served).await);

    let examination = Examination::of(&location, args.allow_local).await;
    findings.extend(examination.findings);
    findings.extend(doctor::clock(&examination.witnesses));
    findings
}

async fn of_runner(args: &RunnerArgs) -> Vec<Finding> {
    let (secrets, mirror) = (args.token_file.iter().cloned().collect(), args.provider_mirror.as_deref());
    let mut findings = machine::jobs(&args.for_jobs, args.allow_local, secrets, mirror).await;
    findings.extend(machine::directory(&args.directory, "--directory", true));
    findings.extend(network::server_of_runner(args).await);
    findings
}

fn failure<T>(check: Check, outcome: Result<T>) -> Option<Finding> {
    outcome.err().map(|error| check.failed(format!("{error:#}")))
}
