//! Checking every stored blob against its digest, and every record against the blobs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use interlock_protocol::api::backup::{BlobCheck, BlobFault};
use interlock_protocol::api::installation::OrgExport;

use crate::archive::Snapshot;
use crate::directory::BLOBS;
use crate::erasure::export_name;
use crate::files::entries;
use crate::{BlobKind, OrgId, Result, Store, StoreError, Vault};

/// Checks the data in `directory`, which a server may be using. Changes nothing.
pub async fn verify(directory: &Path, master_key_file: Option<&Path>) -> Result<BlobCheck> {
    let check = async || Ok(Snapshot::take(directory, master_key_file).await?.check_blobs().await?.0);
    Snapshot::between_deletions(directory, check).await
}

impl Store {
    /// Also gives the files that were checked, as paths below the data directory. Blocks, and needs records that
    /// stand still: a blob is written before its record, so those that the records name are then all there.
    pub(crate) async fn check_blobs(&self) -> Result<(BlobCheck, Vec<String>)> {
        let mut needed_by: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for named in self.read().blob_references().await? {
            needed_by.entry(file_of(&named.org, named.kind, &named.digest)).or_default().insert(named.holder);
        }
        let (mut files, mut faults) = (Vec::new(), Vec::new());
        for org in self.read().every_key_holder().await? {
            let vault = self.unlock(&org)?;
            for kind in BlobKind::ALL {
                for digest in vault.digests(kind)? {
                    let file = file_of(&org.id, kind, &digest);
                    let needed_by: Vec<String> = needed_by.remove(&file).into_iter().flatten().collect();
                    if needed_by.is_empty() && vault.is_of_later_key(kind, &digest) {
                        continue;
                    }
                    let problem = vault.problem_with(&org.id, kind, &digest);
                    faults.extend(problem.map(|problem| BlobFault { file: file.clone(), problem, needed_by }));
                    files.push(file);
                }
            }
        }
        for tombstone in self.read().tombstones().await? {
            let Some(remains) = tombstone.remains.filter(|_| !tombstone.export_discarded) else { continue };
            let file = format!("{BLOBS}/{}", export_name(&tombstone.id));
            let problem = match OrgExport::digest_of(&self.export_path(&tombstone.id)) {
                Ok(digest) => (digest != remains.export_digest).then(|| "does not match its digest".to_owned()),
                Err(cause) => Some(format!("cannot be read: {cause}")),
            };
            let needed_by = vec![format!("the deleted organization {}", tombstone.name)];
            faults.extend(problem.map(|problem| BlobFault { file: file.clone(), problem, needed_by }));
            files.push(file);
        }
        for (file, holders) in needed_by {
            faults.push(BlobFault { file, problem: "is missing".to_owned(), needed_by: Vec::from_iter(holders) });
        }
        Ok((BlobCheck { blobs: files.len() as u64, faults }, files))
    }
}

impl Vault {
    fn digests(&self, kind: BlobKind) -> Result<BTreeSet<String>> {
        let directory = self.blob_directory.join(kind.name());
        let names = entries(&directory)?.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
        let mut digests: BTreeSet<String> = names.filter(|name| is_digest(name)).collect();
        if kind == BlobKind::State {
            // A listing can miss a keyframe that is written meanwhile, and still catch a delta on it.
            let keyframes: Vec<String> = digests.iter().filter_map(|digest| self.keyframe_of(digest)).collect();
            digests.extend(keyframes.into_iter().filter(|keyframe| directory.join(keyframe).exists()));
        }
        Ok(digests)
    }

    /// Such a blob was written after a rotation that the records do not know of yet.
    fn is_of_later_key(&self, kind: BlobKind, digest: &str) -> bool {
        self.key_number_of(kind, digest).is_some_and(|number| number > self.ring().data.newest().number)
    }

    fn problem_with(&self, org: &OrgId, kind: BlobKind, digest: &str) -> Option<String> {
        let lost_keyframe = || self.keyframe_of(digest).filter(|keyframe| self.read(kind, keyframe).is_err());
        Some(match self.read(kind, digest) {
            Ok(bytes) if interlock_protocol::digest(&bytes) == digest => return None,
            Ok(_) => "does not match its digest".to_owned(),
            Err(StoreError::Io(cause)) => format!("cannot be read: {cause}"),
            Err(_) => match lost_keyframe() {
                Some(keyframe) => format!("builds on {}, which is missing or damaged", file_of(org, kind, &keyframe)),
                None => "was altered or damaged".to_owned(),
            },
        })
    }
}

fn file_of(org: &OrgId, kind: BlobKind, digest: &str) -> String {
    format!("{BLOBS}/{org}/{}/{digest}", kind.name())
}

/// Other files are drafts of a write, or not Interlock's.
pub(crate) fn is_digest(name: &str) -> bool {
    name.len() == 64 && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
