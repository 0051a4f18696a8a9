//! Ends every process that a job started.
//!
//! They are told by a random marker in their environment, so no process id is ever stored, to be signalled after it
//! has passed to a stranger. A process that drops the marker is still found by its group or its parent.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

pub const MARKER_NAME: &str = "INTERLOCK_JOB_MARKER";
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(2);

/// Counts a job's commands that may still have a process. Clones share the count.
#[derive(Debug, Clone, Default)]
pub struct Unswept(Arc<AtomicUsize>);

impl Unswept {
    pub fn add(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn remove(&self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }

    pub fn is_none(&self) -> bool {
        self.0.load(Ordering::SeqCst) == 0
    }
}

/// A process that has not ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Running {
    id: i32,
    parent: i32,
    group: i32,
    is_marked: bool,
}

/// Blocks until they are gone. `group` is that of an engine which this runner has only just reaped.
pub fn end_processes(marker: &str, group: Option<Pid>) -> io::Result<()> {
    let own_group = rustix::process::getpgrp().as_raw_nonzero().get();
    let mut groups: HashSet<i32> = group.map(|group| group.as_raw_nonzero().get()).into_iter().collect();
    let began = Instant::now();
    loop {
        let running: Vec<_> = list(Some(marker))?.into_iter().filter(|process| process.group != own_group).collect();
        let strays = select(&running, &groups);
        // Signalling a group also reaches what its members have started since the list was made.
        groups = strays.iter().map(|stray| stray.group).filter(|group| *group > 1).collect();
        let kill = |group: &i32| Pid::from_raw(*group).map(|id| rustix::process::kill_process_group(id, Signal::KILL));
        // What runs as another user, as through sudo, is out of reach.
        if groups.iter().filter_map(kill).filter(Result::is_ok).count() == 0 {
            return Ok(());
        }
        if began.elapsed() > PATIENCE {
            return Err(io::Error::other(format!("{} of the job's processes do not end", strays.len())));
        }
        std::thread::sleep(PAUSE);
    }
}

/// The id and the group of each process that has the marker or is in `group`, and of their kin.
pub fn family(marker: Option<&str>, group: Pid) -> io::Result<Vec<(Pid, Pid)>> {
    let found = select(&list(marker)?, &HashSet::from([group.as_raw_nonzero().get()]));
    Ok(found.iter().filter_map(|process| Pid::from_raw(process.id).zip(Pid::from_raw(process.group))).collect())
}

fn list(marker: Option<&str>) -> io::Result<Vec<Running>> {
    let entry = marker.map(|marker| format!("{MARKER_NAME}={marker}"));
    if cfg!(target_os = "linux") { list_from_proc(entry.as_deref()) } else { list_from_ps(&entry.unwrap_or_default()) }
}

/// Those that are marked or in one of `groups`, their children, and whatever shares a group with any of them.
fn select(running: &[Running], groups: &HashSet<i32>) -> Vec<Running> {
    let (mut groups, mut ids) = (groups.clone(), HashSet::new());
    loop {
        let belongs =
            |process: &&Running| process.is_marked || groups.contains(&process.group) || ids.contains(&process.parent);
        let found: Vec<Running> = running.iter().filter(belongs).copied().collect();
        if found.len() == ids.len() {
            return found;
        }
        ids.extend(found.iter().map(|process| process.id));
        groups.extend(found.iter().map(|process| process.group));
    }
}

fn list_from_proc(entry: Option<&str>) -> io::Result<Vec<Running>> {
    let read = |directory: std::fs::DirEntry| {
        let id = directory.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(directory.path().join("stat")).ok()?;
        let (parent, group) = parse_stat(&String::from_utf8_lossy(&status))?;
        let is_marked = entry.is_some_and(|entry| {
            let environment = std::fs::read(directory.path().join("environ")).unwrap_or_default();
            environment.split(|byte| *byte == 0).any(|found| found == entry.as_bytes())
        });
        Some(Running { id, parent, group, is_marked })
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(read).collect())
}

/// The parent and the group. None for a process that has ended, and only waits to be reaped.
fn parse_stat(stat: &str) -> Option<(i32, i32)> {
    // The program's name comes first, in parentheses, and can hold anything.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

/// For macOS, where `-E` appends each process's environment to its command.
fn list_from_ps(entry: &str) -> io::Result<Vec<Running>> {
    let columns = ["pid=", "ppid=", "pgid=", "state=", "command="].into_iter().flat_map(|column| ["-o", column]);
    let output = std::process::Command::new("/bin/ps").arg("-AEww").args(columns).output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("ps cannot list the processes ({})", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| parse_ps_line(line, entry)).collect())
}

fn parse_ps_line(line: &str, entry: &str) -> Option<Running> {
    let mut words = line.split_whitespace();
    let mut number = || words.next()?.parse().ok();
    let (id, parent, group) = (number()?, number()?, number()?);
    words.next().filter(|state| !state.starts_with('Z'))?;
    Some(Running { id, parent, group, is_marked: words.any(|word| word == entry) })
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Command;

    use super::*;

    #[test]
    fn only_the_jobs_own_processes_are_ended() {
        let marker = crate::disk::random_name().unwrap();
        let start = |marker: &str| {
            let mut command = Command::new("sh");
            command.args(["-c", "echo; read line"]).env(MARKER_NAME, marker).process_group(0);
            let mut child =
                command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
            io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
            child
        };
        let (mut ours, mut other) = (start(&marker), start(&format!("{marker}0")));
        end_processes(&marker, None).unwrap();
        // Waiting closes the input, which ends a survivor without a signal.
        assert_eq!((ours.wait().unwrap().signal(), other.wait().unwrap().signal()), (Some(9), None));
    }

    #[test]
    fn a_process_without_the_marker_is_found_by_its_kin() {
        let process = |id, parent, group, is_marked| Running { id, parent, group, is_marked };
        let (marked, mate, child) = (process(10, 1, 10, true), process(11, 1, 10, false), process(12, 11, 12, false));
        let (in_engines_group, stranger) = (process(21, 1, 20, false), process(30, 1, 30, false));
        let found = select(&[child, stranger, mate, marked, in_engines_group], &HashSet::from([20]));
        assert_eq!(found, [child, mate, marked, in_engines_group]);
    }

    proptest::proptest! {
        #[test]
        fn no_name_of_a_program_hides_its_process(name in r"(\(|\)| |Z|7|\n|é){0,15}") {
            assert_eq!(parse_stat(&format!("7 ({name}) S 5 6 6 0")), Some((5, 6)));
        }

        #[test]
        fn no_command_hides_its_process_from_ps_or_marks_it(command in r"( |Z|7|-|=|M|m0|é){0,15}") {
            let running = |is_marked| Some(Running { id: 7, parent: 5, group: 6, is_marked });
            assert_eq!(parse_ps_line(&format!("7 5 6 S {command}"), "M=m"), running(false));
            assert_eq!(parse_ps_line(&format!("7 5 6 S {command} M=m"), "M=m"), running(true));
        }
    }

    #[test]
    fn process_lists_are_read() {
        assert_eq!(parse_stat("7 (a) Z (b) S 5 6 6 0"), Some((5, 6)));
        assert_eq!(parse_stat("7 (sh) Z 5 6 6 0"), None);
        let found = parse_ps_line("  7   5   6 S+ sh -c x A=1 M=m", "M=m");
        assert_eq!(found, Some(Running { id: 7, parent: 5, group: 6, is_marked: true }));
        assert_eq!(parse_ps_line("7 5 6 Z+ (sh)", "M=m"), None);
    }
}
