//! Where the export of a deleted organization is kept. It is encrypted to keys that the server does not have.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use interlock_protocol::api::installation::OrgExport;

use crate::files::{create_synced_directory, directory_of, sync};
use crate::{OrgId, Result, Store};

/// Another attempt starts the same file anew, so a crash leaves no litter.
pub struct ExportDraft {
    draft: PathBuf,
    destination: PathBuf,
}

impl Store {
    pub fn export_path(&self, org: &OrgId) -> PathBuf {
        self.blob_directory.join(export_name(org))
    }

    pub fn begin_export(&self, org: &OrgId) -> Result<(ExportDraft, File)> {
        let destination = self.export_path(org);
        create_synced_directory(directory_of(&destination))?;
        let draft = destination.with_extension("draft");
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        Ok((ExportDraft { draft, destination }, file))
    }
}

impl ExportDraft {
    /// A file without a name, for a part whose size must be known before it is packed.
    pub fn scratch(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(directory_of(&self.destination))?)
    }

    /// Gives its digest and size once it is safely on disk. Blocks.
    pub fn finish(self) -> Result<(String, u64)> {
        sync(&self.draft)?;
        fs::rename(&self.draft, &self.destination)?;
        sync(directory_of(&self.destination))?;
        Ok((OrgExport::digest_of(&self.destination)?, self.destination.metadata()?.len()))
    }
}

impl Drop for ExportDraft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.draft);
    }
}

/// Below the directory of blobs.
pub(crate) fn export_name(org: &OrgId) -> String {
    format!("exports/{org}.tar.zst.age")
}
