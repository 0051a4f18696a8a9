//! Starts the binary as `nobody`, for tests that run as root.

use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::{binary, clean_command, provider_mirror, real_engine};

const NOBODY: u32 = 65534;

/// `root` is the test's directory. Where the checkout is closed to others, a user namespace takes root's name and
/// capabilities away instead.
pub fn command(root: &Path) -> Command {
    let is_open = |path: &Path| path.metadata().is_ok_and(|found| found.permissions().mode() & 0o001 != 0);
    let needed = [binary(), real_engine("tofu"), provider_mirror().into()];
    if !needed.iter().flat_map(|path| path.ancestors()).all(is_open) {
        let mut command = clean_command("unshare", root);
        command.arg(format!("--map-user={NOBODY}")).arg(format!("--map-group={NOBODY}")).arg(binary());
        return command;
    }
    for part in ["", "outside", "engines", "engines/calls", "engines/tofu"] {
        chown(root.join(part), Some(NOBODY), Some(NOBODY)).expect("give a file to nobody");
    }
    let mut command = clean_command(binary(), root);
    command.uid(NOBODY).gid(NOBODY);
    command
}
