//! The runner reads what a command has left, and can read more than the job. So no link there may lead anywhere but to
//! the job's own files and to what all jobs share.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use interlock_protocol::artifact::MAX_BYTES;

use super::Site;
use crate::sandbox::Sight;
use crate::{disk, providers};

const MOST_HOPS: u32 = 40;

impl Site {
    /// After a command in `root`, once no process of the job is left, and after an artifact is restored.
    pub fn check_links(&self, root: &Path) -> io::Result<()> {
        let Some(sight) = &self.sight else { return Ok(()) };
        let data = root.join(".terraform");
        if follow(sight, root, MOST_HOPS)?.as_deref() != Some(root) || data.is_symlink() {
            return Err(refusal(sight, &data));
        }
        let mut pending = vec![root.join(".terraform.lock.hcl"), data.join("terraform.tfstate"), self.saved_plan()];
        // These are read into the runner's memory.
        if let Some(huge) = pending.iter().find(|file| file.metadata().is_ok_and(|it| it.len() > MAX_BYTES as u64)) {
            let name = huge.file_name().unwrap_or_default().display();
            return Err(io::Error::other(format!("{name} is larger than {} MiB", MAX_BYTES >> 20)));
        }
        pending.push(root.join(providers::DIRECTORY));
        let mut seen = HashSet::new();
        while let Some(path) = pending.pop() {
            match follow(sight, &path, MOST_HOPS).map_err(|_| refusal(sight, &path))? {
                Some(found) if !seen.insert(found.clone()) || disk::is_plain_file(&found) => {}
                Some(found) if found.is_dir() => pending.extend(disk::list(&found)?),
                // Reading a pipe would never end.
                Some(_) => return Err(refusal(sight, &path)),
                None => {}
            }
        }
        Ok(())
    }
}

/// Where `path` leads in the slot. None if it leads to nothing there, or to something shared. Every step is judged,
/// since whatever lies outside can change before the runner reads it.
fn follow(sight: &Sight, path: &Path, hops: u32) -> io::Result<Option<PathBuf>> {
    let only_descends = !path.components().any(|part| part == Component::ParentDir);
    if only_descends && sight.shared.iter().any(|shared| shared.is_absolute() && path.starts_with(shared)) {
        return Ok(None);
    }
    let mut parts = path.strip_prefix(&sight.slot).map_err(|_| refusal(sight, path))?.components();
    let mut here = sight.slot.clone();
    while let Some(part) = parts.next() {
        match part {
            Component::ParentDir if here != sight.slot => _ = here.pop(),
            Component::Normal(name) => match fs::symlink_metadata(here.join(name)) {
                Ok(found) if !found.is_symlink() => here.push(name),
                Ok(_) if hops > 0 => {
                    let target = here.join(target_on_host(sight, &here.join(name))?);
                    return follow(sight, &target.join(parts.as_path()), hops - 1);
                }
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                _ => return Err(refusal(sight, path)),
            },
            _ => return Err(refusal(sight, path)),
        }
    }
    Ok(Some(here))
}

/// The engine links a repository's own providers by the path that it sees. The host's path works for both.
fn target_on_host(sight: &Sight, link: &Path) -> io::Result<PathBuf> {
    let target = fs::read_link(link)?;
    match target.strip_prefix(&sight.slot_seen_at) {
        Ok(rest) if sight.slot_seen_at != sight.slot => {
            let on_host = sight.slot.join(rest);
            fs::remove_file(link).and_then(|()| symlink(&on_host, link)).map(|()| on_host)
        }
        _ => Ok(target),
    }
}

fn refusal(sight: &Sight, path: &Path) -> io::Error {
    let path = path.strip_prefix(&sight.slot).unwrap_or(path);
    let problem = "leads out of the job's directory by a link, or is not an ordinary file";
    io::Error::new(ErrorKind::InvalidData, format!("{} {problem}", path.display()))
}
