//! Writes and checks exports of the audit log.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use interlock_protocol::audit_chain::{self, Checkpoint};
use interlock_protocol::client::Method;
use serde_json::{Value, json};

use crate::input;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

const CUT_OFF: &str = "The export was cut off, so what was printed is incomplete. Export it again";

pub async fn print(api: &Api, output: Output) -> Result<()> {
    if !output.is_json() {
        return download(api, |lines| output.document(lines)).await;
    }
    let mut records = Vec::new();
    download(api, |lines| {
        for record in serde_json::Deserializer::from_slice(lines).into_iter::<Value>() {
            records.push(record.context(CUT_OFF)?);
        }
        Ok(())
    })
    .await?;
    output.json(&records.into_iter().rev().collect())
}

pub fn verify(file: &Path, key: &str, output: Output) -> Result<()> {
    let checkpoint = audit_chain::verify(as_lines(input::text_file(file)?).as_bytes(), key)?;
    let Checkpoint { org, seq, head, at, .. } = checkpoint;
    if output.is_json() {
        return output.json(&json!({"verified": true, "org": org, "events": seq, "head": head, "at": at}));
    }
    let mut page = Page::saying(Tone::Good.of("Verified") + ": no event was edited, removed or reordered.");
    page.fields([
        ("Organization", org.into()),
        ("Events", seq.to_string().into()),
        ("Sealed", format::time(at).into()),
        ("Last hash", head.into()),
    ]);
    output.page(&page)
}

/// Hands on whole lines as they arrive.
async fn download(api: &Api, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut reply = api.call(Method::GET, &["audit", "export"])?.send().await?;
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
            self.ends_in_checkpoint = serde_json::from_slice::<Checkpoint>(last).is_ok();
        }
        lines
    }

    fn is_sealed(&self) -> bool {
        self.ends_in_checkpoint && self.unfinished.is_empty()
    }
}

/// Turns an array back into JSON Lines: that of `audit export --json`, newest first, or that of `jq -s`.
fn as_lines(export: String) -> String {
    match serde_json::from_str::<Vec<Value>>(&export) {
        Ok(mut records) => {
            if records.last().is_some_and(|last| last["kind"] != "checkpoint") {
                records.reverse();
            }
            records.iter().map(|record| format!("{record}\n")).collect()
        }
        Err(_) => export,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPORT: &str = concat!(
        "{\"seq\":1,\"kind\":\"org.created\",\"actor\":\"é\"}\n",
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

    #[test]
    fn an_export_as_one_value_reads_like_its_lines() {
        assert_eq!(as_lines("[\n {\"seq\": 2},\n {\"seq\": 1}\n]".into()), "{\"seq\":1}\n{\"seq\":2}\n");
        assert_eq!(as_lines(EXPORT.into()), EXPORT);
    }
}
