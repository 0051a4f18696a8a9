//! Measures what a job uses. All of it blocks, and what vanishes meanwhile counts as nothing.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::Pid;

use super::limits::Usage;
use crate::engine::family;

/// How the processes of a job are found.
#[derive(Clone)]
pub struct Family {
    pub group: Pid,
    pub marker: Option<String>,
}

pub fn measure(Family { group, marker }: &Family, slot: &Path) -> Usage {
    let ids: Vec<Pid> = family(marker.as_deref(), *group).unwrap_or_default().into_iter().map(|(id, _)| id).collect();
    let processes = if cfg!(target_os = "linux") { from_proc(&ids) } else { from_ps(&ids) };
    Usage { disk: processes.disk + disk_space(slot), ..processes }
}

/// Links are not followed.
pub fn disk_space(top: &Path) -> u64 {
    let (mut bytes, mut directories) = (0, vec![top.to_owned()]);
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let Ok(found) = entry.metadata() else { continue };
            bytes += space(&found);
            directories.extend(found.is_dir().then(|| entry.path()));
        }
    }
    bytes
}

fn space(file: &Metadata) -> u64 {
    file.blocks() * 512
}

/// The disk space is that of files which are open and have no name.
fn from_proc(ids: &[Pid]) -> Usage {
    let (mut usage, mut nameless) = (Usage::default(), HashMap::new());
    for id in ids.iter().map(|id| id.as_raw_nonzero()) {
        let status = fs::read(format!("/proc/{id}/status")).unwrap_or_default();
        let (memory, threads) = read_status(&String::from_utf8_lossy(&status));
        usage.memory += memory;
        usage.processes += threads;
        let open = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        let files = open.filter_map(|entry| entry.path().metadata().ok()).filter(|it| it.is_file() && it.nlink() == 0);
        nameless.extend(files.map(|file| ((file.dev(), file.ino()), space(&file))));
    }
    Usage { disk: nameless.values().sum(), ..usage }
}

/// Memory and threads. The pages of a program's file are left out: every job shares them, and the kernel can drop them.
fn read_status(status: &str) -> (u64, u64) {
    let number = |name: &str| {
        let rest = status.lines().find_map(|line| line.strip_prefix(name));
        rest.and_then(|rest| rest.split_whitespace().next()?.parse::<u64>().ok()).unwrap_or(0)
    };
    ((number("RssAnon:") + number("RssShmem:") + number("VmSwap:")) << 10, number("Threads:"))
}

/// For macOS.
fn from_ps(ids: &[Pid]) -> Usage {
    let list: Vec<String> = ids.iter().map(|id| id.as_raw_nonzero().to_string()).collect();
    let output = std::process::Command::new("/bin/ps").args(["-o", "rss=", "-p", &list.join(",")]).output();
    let sizes = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let kib: u64 = sizes.split_whitespace().filter_map(|size| size.parse::<u64>().ok()).sum();
    Usage { memory: kib << 10, processes: ids.len() as u64, disk: 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_what_a_process_has_for_itself() {
        let status =
            "Name:\tThreads: 9\nRssAnon:\t 100 kB\nRssFile:\t 900 kB\nRssShmem:\t 20 kB\nVmSwap:\t 3 kB\nThreads:\t7\n";
        assert_eq!(read_status(status), (123 << 10, 7));
    }
}
