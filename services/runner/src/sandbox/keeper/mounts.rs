//! Builds a job's own root directory, in which nothing exists but what it may see.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags as Found;
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags as Propagation, UnmountFlags};

use super::cannot;
use crate::sandbox::view::Access;
use crate::sandbox::wire::Setup;
use crate::site::WRITABLE;

const DEVICE_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];
const INERT: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// The caller must be process 1 of the namespaces.
pub fn enter(setup: &Setup) -> io::Result<()> {
    let sight = &setup.sight;
    let root = Root::begin(sight.slot.join("root")).map_err(cannot("mount in its namespaces"))?;
    root.add_slot(setup).map_err(cannot("mount the job's directory"))?;
    let mounts = sight.view.mounts();
    // In a job's own /tmp, the directories that lead to the host's files would look like the host's, and be writable.
    let leading = mounts.keys().copied().chain([sight.slot.as_path()]).filter(|_| setup.has_own_tmp);
    let ways: BTreeSet<_> = leading.filter_map(|path| path.ancestors().skip(1).find(|it| is_in_tmp(it))).collect();
    for way in &ways {
        fs::create_dir(root.place(way)).and_then(|()| root.mask(way)).map_err(cannot("mount in its own /tmp"))?;
    }
    let mut masks: Vec<_> = ways.into_iter().filter(|way| sight.view.access(way) == Access::Hidden).collect();
    masks.push(Path::new("/"));
    for (path, access) in mounts {
        match access {
            Access::Hidden if path.is_dir() => root.mask(path).map(|()| masks.push(path)),
            // Without devices, it cannot be opened.
            Access::Hidden => root
                .bind(Path::new("/dev/null"), path, Access::Write)
                .and_then(|()| Ok(make_read_only(&root.place(path), INERT)?)),
            // What the runner's user cannot reach, or is gone by now, stays out of sight.
            _ if !path.exists() => Ok(()),
            _ => root.bind(path, path, access),
        }
        .map_err(cannot(format_args!("mount {}", path.display())))?;
    }
    root.add_processes();
    root.switch().map_err(cannot("change its root directory"))?;

    let named = sight.links.iter().chain([(&sight.slot, &sight.slot_seen_at)]);
    let devices = DEVICE_LINKS.map(|(name, target)| (Path::new(name), Path::new(target)));
    for (name, target) in named.map(|(name, target)| (name.as_path(), target.as_path())).chain(devices) {
        // Most exist already, in a directory of the host's.
        _ = name.parent().map(fs::create_dir_all);
        _ = symlink(target, name);
    }
    masks.into_iter().try_for_each(|mask| make_read_only(mask, INERT)).map_err(cannot("seal its root directory"))
}

fn is_in_tmp(path: &Path) -> bool {
    path.parent() == Some(Path::new("/tmp"))
}

struct Root {
    stage: PathBuf,
    hosts_mounts: Vec<PathBuf>,
}

impl Root {
    fn begin(stage: PathBuf) -> io::Result<Root> {
        mount::mount_change("/", Propagation::PRIVATE | Propagation::REC)?;
        let hosts_mounts = mount_points(&fs::read("/proc/self/mountinfo")?);
        fs::create_dir(&stage)?;
        let root = Root { stage, hosts_mounts };
        root.mask(Path::new("/"))?;
        // Otherwise it would be copied into itself with the directories above it.
        mount::mount_change(&root.stage, Propagation::UNBINDABLE)?;
        Ok(root)
    }

    fn add_slot(&self, setup: &Setup) -> io::Result<()> {
        let (slot, seen_at) = (&setup.sight.slot, &setup.sight.slot_seen_at);
        self.bind(slot, seen_at, Access::Read)?;
        WRITABLE.iter().try_for_each(|name| self.bind(&slot.join(name), &seen_at.join(name), Access::Write))?;
        // They are on disk, where the job's limit counts them.
        for (name, path) in [("shm", "/dev/shm")].into_iter().chain(setup.has_own_tmp.then_some(("own-tmp", "/tmp"))) {
            fs::create_dir(slot.join(name))?;
            self.bind(&slot.join(name), Path::new(path), Access::Write)?;
        }
        // A device can be written to on a read-only mount, but not given another mode.
        super::rules::DEVICES.map(Path::new).into_iter().try_for_each(|device| self.bind(device, device, Access::Read))
    }

    /// A container may not allow it, and the engines do without. It is read-only, since root could set kernel
    /// parameters there without any capability.
    fn add_processes(&self) {
        let place = self.place(Path::new("/proc"));
        _ = fs::create_dir(&place);
        _ = mount::mount("proc", place, "proc", INERT | MountFlags::NOEXEC | MountFlags::RDONLY, None);
    }

    fn mask(&self, path: &Path) -> io::Result<()> {
        Ok(mount::mount("tmpfs", self.place(path), "tmpfs", INERT, c"mode=755")?)
    }

    fn bind(&self, source: &Path, path: &Path, access: Access) -> io::Result<()> {
        let place = self.place(path);
        if source.is_dir() {
            fs::create_dir_all(&place)?;
        } else if !place.exists() {
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create_new(&place)?;
        }
        mount::mount_bind_recursive(source, &place)?;
        if access == Access::Write {
            return Ok(());
        }
        make_read_only(&place, MountFlags::NOSUID)?;
        let below = self.hosts_mounts.iter().filter(|point| *point != source);
        for rest in below.filter_map(|point| point.strip_prefix(source).ok()) {
            match make_read_only(&place.join(rest), MountFlags::NOSUID) {
                // It lies under another mount, or where the job cannot go either.
                Ok(()) | Err(Errno::NOENT | Errno::INVAL | Errno::ACCESS) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn switch(self) -> io::Result<()> {
        std::env::set_current_dir(&self.stage)?;
        // This stacks the old root on the new one, from where it is taken off.
        rustix::process::pivot_root(".", ".")?;
        mount::unmount(".", UnmountFlags::DETACH)?;
        std::env::set_current_dir("/")
    }

    fn place(&self, path: &Path) -> PathBuf {
        self.stage.join(path.strip_prefix("/").unwrap_or(path))
    }
}

/// The kernel refuses to lift what the host has set, so that is repeated.
fn make_read_only(point: &Path, more: MountFlags) -> rustix::io::Result<()> {
    let found = rustix::fs::statvfs(point)?.f_flag;
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | more;
    for (set, flag) in [(Found::NODEV, MountFlags::NODEV), (Found::NOEXEC, MountFlags::NOEXEC)] {
        flags |= if found.contains(set) { flag } else { MountFlags::empty() };
    }
    mount::mount_remount(point, flags, "")
}

fn mount_points(table: &[u8]) -> Vec<PathBuf> {
    let fields = table.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(4));
    fields.map(|field| OsString::from_vec(unescape(field)).into()).collect()
}

/// White space and backslashes are written as a backslash and three octal digits.
fn unescape(field: &[u8]) -> Vec<u8> {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn what_the_kernel_escapes_reads_back(name in r"/[ \t\n\\0147aé]{0,12}") {
            let escape = |c: char| if " \t\n\\".contains(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
            let table = format!("40 32 0:9 / {} rw - tmpfs tmpfs rw\n", name.chars().map(escape).collect::<String>());
            assert_eq!(mount_points(table.as_bytes()), [Path::new(&name)]);
        }
    }

    #[test]
    fn a_mount_point_can_have_any_name() {
        let table = b"32 2 254:0 / / rw - ext4 /dev/vda rw\n40 32 0:9 / /mnt/my\\040disk\\134a rw - tmpfs tmpfs rw\n";
        assert_eq!(mount_points(table), [Path::new("/"), Path::new("/mnt/my disk\\a")]);
    }
}
