//! Has the kernel enforce the ceilings of memory and processes, where a cgroup (version 2) is delegated to the runner.
//!
//! The limits themselves stay the watchdog's: the kernel kills without the interrupt that lets an apply save its state.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::process::Pid;

use super::limits::{Breach, CEILING, Limits};

const CONTROLLERS: [&str; 2] = ["memory", "pids"];

/// One job's. It is removed when dropped.
pub struct Cgroup(PathBuf);

/// Gives the cgroup in which jobs get theirs. One that the operator has named must work.
pub fn prepare(named: Option<&Path>) -> Result<Option<PathBuf>, String> {
    let Some(named) = named else { return Ok(delegated().filter(|parent| enable(parent).is_ok())) };
    enable(named).map(|()| Some(named.to_owned())).map_err(|error| {
        format!(
            "The cgroup {} cannot hold jobs: {error}. Give --job-cgroup a cgroup of version 2 that belongs to the \
             runner's user and has no processes of its own, or leave the flag out.",
            named.display()
        )
    })
}

/// With `Delegate=yes` and `DelegateSubgroup=`, systemd marks the cgroup above the runner's.
fn delegated() -> Option<PathBuf> {
    let own = fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new(own.lines().find_map(|line| line.strip_prefix("0::/"))?);
    let parent = Path::new("/sys/fs/cgroup").join(own.parent()?);
    rustix::fs::getxattr(&parent, "user.delegate", &mut [0; 8]).is_ok().then_some(parent)
}

fn enable(parent: &Path) -> io::Result<()> {
    let offered = fs::read_to_string(parent.join("cgroup.controllers"))?;
    if let Some(missing) = CONTROLLERS.iter().find(|wanted| !offered.split_whitespace().any(|it| it == **wanted)) {
        return Err(io::Error::other(format!("it lacks the controller `{missing}`")));
    }
    fs::write(parent.join("cgroup.subtree_control"), CONTROLLERS.map(|name| format!("+{name}")).join(" "))
}

impl Cgroup {
    pub fn path_in(parent: &Path, name: &str) -> PathBuf {
        parent.join(format!("job-{name}"))
    }

    pub fn create(path: PathBuf, limits: &Limits) -> io::Result<Cgroup> {
        fs::create_dir(&path)?;
        let cgroup = Cgroup(path);
        fs::write(cgroup.0.join("memory.max"), limits.memory.saturating_mul(CEILING).to_string())?;
        fs::write(cgroup.0.join("pids.max"), limits.processes.saturating_mul(CEILING).to_string())?;
        // A kernel without swap has no such file.
        _ = fs::write(cgroup.0.join("memory.swap.max"), "0");
        Ok(cgroup)
    }

    pub fn add(&self, process: Pid) -> io::Result<()> {
        fs::write(self.0.join("cgroup.procs"), process.as_raw_nonzero().to_string())
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.0);
    }
}

/// The ceiling that the kernel has had to enforce.
pub fn breach(cgroup: &Path) -> Option<Breach> {
    let has_happened = |file: &str, event: &str| {
        let counts = fs::read_to_string(cgroup.join(file)).unwrap_or_default();
        counts.lines().filter_map(|line| line.split_once(' ')).any(|(name, count)| name == event && count != "0")
    };
    let events = [("memory.events", "oom_kill", Breach::Memory), ("pids.events", "max", Breach::Processes)];
    events.into_iter().find(|(file, event, _)| has_happened(file, event)).map(|(.., breach)| breach)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A plain directory stands in for the kernel's.
    #[test]
    fn a_job_gets_its_ceilings_and_what_the_kernel_enforced_is_named() {
        let parent = tempfile::tempdir().unwrap();
        fs::write(parent.path().join("cgroup.controllers"), "cpu memory\n").unwrap();
        assert!(prepare(Some(parent.path())).unwrap_err().contains("lacks the controller `pids`"));
        fs::write(parent.path().join("cgroup.controllers"), "cpu memory pids\n").unwrap();
        prepare(Some(parent.path())).unwrap();

        let path = Cgroup::path_in(parent.path(), "a");
        Cgroup::create(path.clone(), &Limits::default()).unwrap().add(Pid::from_raw(7).unwrap()).unwrap();
        let read = |name: &str| fs::read_to_string(path.join(name)).unwrap();
        let written = ["../cgroup.subtree_control", "memory.max", "pids.max", "cgroup.procs"].map(read);
        assert_eq!(written, ["+memory +pids", "17179869184", "8192", "7"]);

        fs::write(path.join("memory.events"), "max 12\noom_kill 0\n").unwrap();
        assert_eq!(breach(&path), None);
        fs::write(path.join("memory.events"), "max 12\noom_kill 1\n").unwrap();
        assert_eq!(breach(&path), Some(Breach::Memory));
    }
}
