//! Checks the OpenPGP signature of a release's checksums, with `gpgv`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use crate::disk;

const ARMOR_START: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

pub fn check_tool() -> Result<(), String> {
    let output = Command::new("gpgv").arg("--version").stdin(Stdio::null()).output();
    output
        .map(drop)
        .map_err(|error| format!("--engine-keyring needs gpgv, which cannot be started: {error}. Install it."))
}

/// All their keys, in the one form that `gpgv` reads.
pub fn read_keyrings(files: &[PathBuf]) -> Result<Vec<u8>, String> {
    let read = |file: &PathBuf| {
        let problem = |why: &dyn std::fmt::Display| format!("the keyring {} cannot be read: {why}", file.display());
        let bytes = std::fs::read(file).map_err(|error| problem(&error))?;
        keys(bytes).ok_or_else(|| problem(&"it must hold public keys, as `gpg --export` writes them"))
    };
    Ok(files.iter().map(read).collect::<Result<Vec<_>, _>>()?.concat())
}

/// `scratch` is an empty directory. An error is a clause.
pub fn verify(scratch: &Path, keyring: &[u8], signature: &[u8], signed: &[u8]) -> Result<(), String> {
    let run = || {
        for (name, bytes) in [("keyring.gpg", keyring), ("signature", signature), ("signed", signed)] {
            disk::write_new(&scratch.join(name), bytes)?;
        }
        let arguments = ["--homedir", ".", "--keyring", "./keyring.gpg", "signature", "signed"];
        Command::new("gpgv").args(arguments).current_dir(scratch).env("LC_ALL", "C").stdin(Stdio::null()).output()
    };
    let output = run().map_err(|error| format!("gpgv cannot be run ({error})"))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let last = said.lines().last().unwrap_or_default();
    Err(format!("the release's checksums have no good signature by a key of --engine-keyring ({last})"))
}

/// The makers publish their keys as text.
fn keys(file: Vec<u8>) -> Option<Vec<u8>> {
    let text = interlock_config::to_utf8(&file).map(|text| String::from_utf8_lossy(&text).into_owned());
    let blocks = text.iter().flat_map(|text| text.split(ARMOR_START).skip(1));
    let decode = |block: &str| {
        let lines = block.lines().map(str::trim).take_while(|line| !line.starts_with(['=', '-']));
        BASE64_STANDARD.decode(lines.filter(|line| !line.contains(':')).collect::<String>()).ok()
    };
    let decoded = blocks.map(decode).collect::<Option<Vec<_>>>()?;
    let keys = if decoded.is_empty() { file } else { decoded.concat() };
    // The header of a public key's packet, in the old format or the new.
    matches!(keys.first(), Some(0x98..=0x9A | 0xC6)).then_some(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_as_people_save_them() {
        let block = format!("{ARMOR_START}\r\nComment: a key\r\n\r\nmQAB\r\nAg==\r\n=abcd\r\n-----END PGP…\r\n");
        assert_eq!(keys(format!("\u{feff}{block}{block}").into()), Some([0x99, 0, 1, 2].repeat(2)));
        assert_eq!(keys(vec![0x99, 0, 1, 2]), Some(vec![0x99, 0, 1, 2]));
        assert_eq!([keys(Vec::new()), keys("<html>".into())], [None, None]);
    }
}
