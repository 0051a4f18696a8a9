//! Pulls the state from a repository's own backend, for the server to check and keep.

use std::ffi::OsString;
use std::time::Duration;

use bytes::Bytes;
use interlock_config::Engine;
use interlock_rules::staleness::PlanInputs;

use crate::disk::blocking;
use crate::engine::Invocation;
use crate::halt::Halt;
use crate::job::Context;
use crate::site::{Root, backend};

/// The engines cannot push over a state that they cannot read.
pub const IF_DAMAGED: &str =
    "If the backend's state is damaged, move it aside and plan again: that run lists the ways to recover.";
const FINAL_PULLS: u32 = 3;
const PAUSE_BETWEEN_PULLS: Duration = Duration::from_secs(1);

/// The backend of a root that `init` has run in.
pub struct OwnBackend<'a> {
    pub context: &'a Context<'a>,
    pub root: &'a Root,
    pub variable_arguments: &'a [OsString],
}

impl OwnBackend<'_> {
    /// Gives the state, and the inputs that a plan on it has. Stops the job unless the server lets it go on.
    pub async fn show_to_server(&self) -> Result<(Bytes, PlanInputs), Halt> {
        let Context { job, link, engine, log, runner, site, .. } = self.context;
        let mut backend = backend::locate(self.root, site, job)?;
        backend.location = log.secrets().masker().mask(&backend.location);
        let Some(output) = engine.capture(self.pull()).await? else {
            let next_step = format!("Check the backend's settings and this phase's credentials. {IF_DAMAGED}");
            return Err(Halt::Failed(engine.explain_failure("state pull", &next_step)));
        };
        let state = self.learn(output).await;
        let send = async || link.send_found(&backend, state.clone()).await;
        let inputs = link.insist(&runner.drain, "have the backend's state checked", send).await?;
        link.orders.check()?;
        Ok((state, inputs))
    }

    /// After an apply, however it ended. An error says why the final state is unknown.
    pub async fn send_final_state(&self, before: &Bytes) -> Result<(), String> {
        let engine = &self.context.engine;
        for attempt in 0..FINAL_PULLS {
            tokio::time::sleep(PAUSE_BETWEEN_PULLS * attempt).await;
            let Ok(Some(output)) = engine.capture_despite_orders(self.pull()).await else { continue };
            let state = self.learn(output).await;
            if state == before {
                return Ok(());
            } else if state.is_empty() {
                return Err("After the apply, the backend held no state.".to_owned());
            }
            let outbox = self.context.outbox.clone();
            // The outbox delivers it before the report.
            blocking(move || drop(outbox.add_state(state))).await;
            return Ok(());
        }
        Err(engine.explain_failure("state pull", "The state could not be read back after the apply."))
    }

    /// From 1.8, OpenTofu lets a backend's settings use variables, and needs them for every command.
    fn pull(&self) -> Invocation {
        let installation = self.context.engine.installation();
        let takes_variables = installation.engine == Engine::Tofu && !installation.is_early_tofu();
        Invocation::new(&self.root.path, ["state", "pull", "-no-color"])
            .with(self.variable_arguments.iter().filter(|_| takes_variables))
    }

    async fn learn(&self, output: Vec<u8>) -> Bytes {
        let secrets = self.context.log.secrets().clone();
        blocking(move || {
            let state = state_in(output.into());
            secrets.learn(|secrets| secrets.add_from_state(&state));
            state
        })
        .await
    }
}

/// Leaves out the warnings that may come before the state. Blank output is no state.
fn state_in(output: Bytes) -> Bytes {
    match output.first() {
        _ if output.trim_ascii().is_empty() => Bytes::new(),
        Some(b'{') => output,
        _ => output.slice(output.windows(2).position(|pair| pair == b"\n{").map_or(0, |line_end| line_end + 1)..),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_blank_output_reads_as_no_state() {
        for (output, state) in [("\n", ""), ("{\n{}}", "{\n{}}"), ("Warning: old\n\n{}\n", "{}\n"), ("Oops", "Oops")] {
            assert_eq!(state_in(Bytes::from(output)), state);
        }
    }
}
