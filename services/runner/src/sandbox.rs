//! Seals each job from its host and its neighbours.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Options {}

pub(crate) struct Sandbox {}

impl Sandbox {
    /// The error is for the runner's operator.
    pub(crate) fn new(_options: &Options, _layout: &crate::layout::Layout) -> Result<Sandbox, String> {
        Ok(Sandbox {})
    }

    pub(crate) fn confinement(&self) -> interlock_protocol::runner::Confinement {
        interlock_protocol::runner::Confinement::None
    }
}

/// `interlock confine`. No thread has been started.
pub fn enter(_arguments: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
