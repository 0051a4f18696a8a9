//! The real programs, packed and signed as their makers do it.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use interlock_integration_tests::*;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::hosts::tool;

pub fn platform() -> String {
    let processor = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    format!("{}_{processor}", std::env::consts::OS.replace("macos", "darwin"))
}

/// Uncompressed, which is much faster.
pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in files {
        archive.start_file(*name, options.unix_permissions(0o755)).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The `null` provider. Its `notice` makes it a package of its own.
pub fn null_provider(notice: &str) -> Vec<u8> {
    let files = files_below(&Path::new(&provider_mirror()).join("registry.opentofu.org/hashicorp/null"));
    zipped(&[("terraform-provider-null", &fs::read(&files[0]).unwrap()), ("NOTICE", notice.as_bytes())])
}

/// An OpenPGP key.
pub struct Signer(TempDir);

impl Signer {
    pub fn new() -> Signer {
        let signer = Signer(TempDir::new().unwrap());
        signer.gpg().arg("--passphrase").arg("").words("--quick-generate-key maker@example.com rsa2048 sign").text();
        signer.gpg().words("--armor --output public.asc --export").text();
        signer
    }

    pub fn public_key(&self) -> PathBuf {
        self.0.path().join("public.asc")
    }

    pub fn sign(&self, text: &str) -> Vec<u8> {
        self.gpg().words("--yes --output signature --detach-sign").stdin(text).text();
        fs::read(self.0.path().join("signature")).unwrap()
    }

    fn gpg(&self) -> Cli {
        tool("gpg", self.0.path()).words("--batch --homedir").arg(self.0.path())
    }
}

impl Drop for Signer {
    fn drop(&mut self) {
        tool("gpgconf", self.0.path()).arg("--homedir").arg(self.0.path()).words("--kill gpg-agent").output();
    }
}
