//! `interlock runner`: a runner of its own, which joins a pool.

#[derive(clap::Args)]
pub struct RunnerArgs {
    #[command(flatten)]
    for_jobs: super::flags::JobFlags,
}

pub fn run_runner(_args: RunnerArgs) -> anyhow::Result<()> {
    Ok(())
}
