//! `interlock backup`, `restore` and `verify`. They work on the data directory, and need no API.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use interlock_control::Control;
use interlock_control::backup::{Damage, Restored};
use interlock_protocol::api::backup::{Backup, BlobCheck, Restoration};
use serde_json::{json, to_value};

use super::{DataArgs, for_operator};
use crate::output::format::{count, time};
use crate::output::{Output, Page, Text, Tone};

const HOLDERS_SHOWN: usize = 3;
const REPAIR: &str = "Restore an earlier backup into a scratch directory and copy these files from it, or put a lost state back with `interlock state push`.";

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The archive to write; it must not exist yet
    file: PathBuf,
    #[command(flatten)]
    place: DataArgs,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// An archive that `interlock backup` wrote
    file: PathBuf,
    #[command(flatten)]
    place: DataArgs,
    /// Go on although blobs were already missing or damaged when the backup was made
    #[arg(long)]
    allow_damaged: bool,
}

pub async fn backup(BackupArgs { file, place }: BackupArgs, output: Output) -> Result<()> {
    ensure!(
        file != Path::new("-"),
        "A backup cannot go to standard output, where a half could pass for a whole. Give a file."
    );
    let backup = Control::back_up(&place.data, place.key(), &file).await.map_err(for_operator)?;
    let mut reply = to_value(&backup)?;
    reply["file"] = json!(file.to_string_lossy());
    reply["holds_master_key"] = json!(false);
    output.show(&reply, |backup| written(&backup, &file, &place))?;
    let faults = count(backup.check.faults.len(), "blob");
    ensure!(backup.check.faults.is_empty(), "The backup is written, but {faults} failed the check. {REPAIR}");
    Ok(())
}

pub async fn verify(place: DataArgs, output: Output) -> Result<()> {
    let check = Control::verify(&place.data, place.key()).await.map_err(for_operator)?;
    output.show(&to_value(&check)?, |check| checked(&check))?;
    ensure!(check.faults.is_empty(), "{} failed the check. {REPAIR}", count(check.faults.len(), "blob"));
    Ok(())
}

pub async fn restore(RestoreArgs { file, place, allow_damaged }: RestoreArgs, output: Output) -> Result<()> {
    let damage = if allow_damaged { Damage::Accept } else { Damage::Refuse };
    match Control::restore(&file, &place.data, place.key(), damage).await.map_err(for_operator)? {
        Restored::Done(restoration) => output.show(&to_value(restoration)?, |done| restored(done, &place)),
        Restored::Damaged(check) => {
            output.show(&to_value(&check)?, |check| checked(&check))?;
            bail!(
                "Nothing was restored: the backup was made with {} missing or damaged. Restore an earlier one, or take the rest with --allow-damaged.",
                count(check.faults.len(), "blob")
            )
        }
    }
}

fn written(backup: &Backup, file: &Path, place: &DataArgs) -> Page {
    let megabytes = backup.bytes.div_ceil(100_000) as f64 / 10.0;
    let mut page =
        Page::saying(format!("Wrote {} ({megabytes:.1} MB), as of {}.", file.display(), time(backup.taken_at)));
    page.append(checked(&backup.check));
    page.line("Left out: the master key, the admin token's file, the runner's spools, and the git mirrors.");
    page.notice("This backup does not hold the master key, and cannot be restored without it. Keep a copy of the key in another place than the backup.");
    if file.canonicalize().is_ok_and(|file| place.data.canonicalize().is_ok_and(|data| file.starts_with(data))) {
        page.notice("The backup lies in the data directory, and would be lost with it. Move it elsewhere.");
    }
    page
}

fn checked(check: &BlobCheck) -> Page {
    let blobs = count(check.blobs, "blob");
    if check.faults.is_empty() {
        return Page::saying(format!("Checked {blobs}: each matches its digest, and none is missing."));
    }
    let mut page = Page::saying(format!("Checked {blobs}:"));
    page.indented(|page| {
        for fault in &check.faults {
            page.line(Tone::Danger.of(format!("{} {}", fault.file, fault.problem)));
            let (shown, others) = fault.needed_by.split_at(fault.needed_by.len().min(HOLDERS_SHOWN));
            page.indented(|page| match (shown, others.len()) {
                ([], _) => page.line("No record names it."),
                (_, 0) => page.line(format!("Needed by {}", shown.join(", "))),
                (_, more) => page.line(format!("Needed by {} and {more} more", shown.join(", "))),
            });
        }
    });
    page
}

fn restored(restoration: Restoration, place: &DataArgs) -> Page {
    let (data, taken_at) = (place.data.to_string_lossy(), time(restoration.taken_at));
    let mut page = Page::saying(format!("Restored {data} as it was at {taken_at}."));
    page.append(checked(&restoration.check));
    let has_interrupted = restoration.workspaces.iter().any(|workspace| workspace.interrupted_run.is_some());
    let has_workspaces = !restoration.workspaces.is_empty();
    page.section("Held, since applies may have happened after the backup:".into(), |page| {
        page.columns(restoration.workspaces.into_iter().map(|workspace| -> [Text; 4] {
            [
                format!("{}/{}", workspace.org, workspace.name).into(),
                format!("serial {}", workspace.serial).into(),
                workspace.interrupted_run.map(|run| Tone::Danger.of(format!("{run} interrupted"))).into(),
                workspace.stale_run.map(|run| format!("{run} stale")).into(),
            ]
        }));
    });
    let key = place.key().map(Path::to_string_lossy);
    let serve = ["serve", "--data", &data].into_iter().chain(key.iter().flat_map(|key| ["--master-key-file", key]));
    page.step("Make sure that the old server and its runner are gone, then start:", &Vec::from_iter(serve));
    if has_interrupted {
        page.step("Release each interrupted apply:", &["state", "force-unlock", "WORKSPACE", "--reason", "TEXT"]);
    }
    if has_workspaces {
        let purpose = "Push a newer state where escrow has one. Otherwise confirm the one that is there:";
        page.step(purpose, &["state", "confirm", "WORKSPACE", "--reason", "TEXT"]);
    }
    page.notice(format!(
        "People, roles, tokens, policy and freezes are as they were at {taken_at}. A token that was revoked since, or a person who was removed, has access again: do that again. Escrow is paused: check its recipients with `interlock escrow show`, then resume it with `interlock escrow retry`."
    ));
    page
}
