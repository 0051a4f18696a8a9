//! Writes and checks exports of the audit log. Neither holds more than a few lines in memory.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use interlock_protocol::audit_chain::{Checkpoint, Verifier};
use interlock_protocol::client::Method;
use serde_json::json;

use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

pub const WITHOUT_CHECKPOINT: &str =
    "To rule out a rewrite by whoever runs the server, give an earlier checkpoint or export with --checkpoint.";
const CUT_OFF: &str = "The export was cut off, so what was printed is incomplete. Export it again";

pub async fn print(api: &Api, path: &[&str], output: Output) -> Result<()> {
    if !output.is_json() {
        return download(api, path, |lines| output.document(lines)).await;
    }
    // A list is newest first, so the export is turned around by way of a file.
    let (mut file, mut lengths) = (tempfile::tempfile().context("Cannot create a temporary file")?, Vec::new());
    download(api, path, |lines| {
        lengths.push(lines.len());
        file.write_all(lines).context("Cannot write a temporary file. Leave out --json, which needs one")
    })
    .await?;
    let (mut end, mut separator) = (lengths.iter().sum::<usize>(), "[\n");
    for length in lengths.into_iter().rev() {
        end -= length;
        let (mut lines, mut turned) = (vec![0; length], Vec::new());
        file.read_exact_at(&mut lines, end as u64)?;
        for line in lines.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            turned.extend([std::mem::replace(&mut separator, ",\n").as_bytes(), line].concat());
        }
        output.document(&turned)?;
    }
    output.document(b"\n]\n")
}

/// Also returns the furthest checkpoint of each file.
pub fn verifier(key: &str, checkpoints: &[PathBuf]) -> Result<(Verifier, Vec<Checkpoint>)> {
    let (mut verifier, mut earlier) = (Verifier::new(key)?, Vec::new());
    for path in checkpoints {
        let held = verifier.hold_to(open(path)?);
        earlier.push(held.map_err(|error| anyhow!("Cannot use {} as a checkpoint. {error}", path.display()))?);
    }
    Ok((verifier, earlier))
}

pub fn verify(file: &Path, key: &str, checkpoints: &[PathBuf], output: Output) -> Result<()> {
    let (verifier, earlier) = verifier(key, checkpoints)?;
    let Checkpoint { org, seq, head, at, .. } = verifier.verify(open(file)?, |_| ())?;
    if output.is_json() {
        return output
            .json(&json!({"verified": true, "org": org, "events": seq, "head": head, "at": at, "continues": earlier}));
    }
    let mut page = Page::saying(Tone::Good.of("Verified") + ": no event was edited, removed or reordered.");
    let continues = earlier.iter().map(|earlier| {
        ("Continues", format!("the checkpoint of {}, at event {}", format::time(earlier.at), earlier.seq).into())
    });
    let fields = [
        ("Organization", org.into()),
        ("Events", seq.to_string().into()),
        ("Sealed", format::time(at).into()),
        ("Last hash", head.into()),
    ];
    page.fields(fields.into_iter().chain(continues));
    if earlier.is_empty() {
        page.gap();
        page.line(WITHOUT_CHECKPOINT);
    }
    output.page(&page)
}

/// `-` names standard input.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("Cannot read {}", path.display()))?))
}

/// Hands on whole lines as they arrive.
async fn download(api: &Api, path: &[&str], mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut reply = api.call(Method::GET, path)?.send().await?;
    let mut stream = Stream::default();
    while let Some(chunk) = reply.chunk().await.context(CUT_OFF)? {
        take(&stream.whole_lines(&chunk))?;
    }
    // A proxy can end a broken stream in good order, so only the checkpoint shows that it is whole.
    ensure!(stream.is_sealed(), "{CUT_OFF}.");
    Ok(())
}

#[derive(Default)]
struct Stream {
    unfinished: Vec<u8>,
    ends_in_checkpoint: bool,
}

impl Stream {
    fn whole_lines(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.unfinished.extend_from_slice(chunk);
        let end = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let lines: Vec<u8> = self.unfinished.drain(..end).collect();
        if let Some(last) = lines.rsplit(|byte| *byte == b'\n').find(|line| !line.is_empty()) {
            self.ends_in_checkpoint = serde_json::from_slice::<Checkpoint>(last).is_ok_and(|last| !last.interim);
        }
        lines
    }

    fn is_sealed(&self) -> bool {
        self.ends_in_checkpoint && self.unfinished.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPORT: &str = concat!(
        "{\"seq\":1,\"kind\":\"org.created\",\"actor\":\"é\"}\n",
        r#"{"format_version":1,"kind":"checkpoint","org":"a","seq":1,"head":"h","at":"2030-01-01T00:00:00Z","interim":true,"signature":"s"}"#,
        "\n",
        r#"{"format_version":1,"kind":"checkpoint","org":"a","seq":1,"head":"h","at":"2030-01-01T00:00:00Z","signature":"s"}"#,
        "\n"
    );

    #[test]
    fn an_export_that_is_cut_anywhere_is_not_sealed() {
        for length in 0..=EXPORT.len() {
            let mut stream = Stream::default();
            let printed: Vec<u8> =
                EXPORT.as_bytes()[..length].chunks(7).flat_map(|chunk| stream.whole_lines(chunk)).collect();
            assert_eq!(stream.is_sealed(), length == EXPORT.len(), "{length}");
            assert_eq!(stream.is_sealed(), printed == EXPORT.as_bytes(), "{length}");
        }
    }
}
