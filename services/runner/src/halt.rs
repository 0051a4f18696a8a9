//! Why a job ends early, and the words for it.

use std::io::{self, ErrorKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Halt {
    /// Holds the cause and the next step.
    Failed(String),
    /// The job was told to stop.
    Stopped,
    /// An engine was killed or crashed.
    Lost(String),
}

pub const FREE_DISK_SPACE: &str = "The runner's disk is full. Free some space, then plan again.";

impl Halt {
    /// For `map_err`. `task` completes "The runner cannot …".
    pub fn io(task: &'static str) -> impl Fn(io::Error) -> Halt + Copy {
        move |error| {
            let next_step = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => FREE_DISK_SPACE,
                _ => "Put that right, then plan again.",
            };
            Halt::Failed(format!("The runner cannot {task}: {error}. {next_step}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_named() {
        let Halt::Failed(error) = Halt::io("unpack")(rustix::io::Errno::NOSPC.into()) else { panic!("not a failure") };
        assert!(error.starts_with("The runner cannot unpack: ") && error.ends_with(FREE_DISK_SPACE), "{error}");
    }
}
