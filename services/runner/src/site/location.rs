//! Where a repository's own backend keeps the state, from the record that `init` leaves.

use std::path::{Path, PathBuf};

use interlock_config::discovery::naming_settings;
use interlock_protocol::api::external::Backend;
use serde_json::Value;

/// None for a local file that would not outlast the job.
pub fn of_record(record: &Value, outlasts: impl Fn(&Path) -> bool) -> Option<Backend> {
    let (kind, config) = (record["type"].as_str().unwrap_or("local"), &record["config"]);
    let location = match kind {
        "local" => lasting_file(Path::new(config["path"].as_str()?), outlasts)?.to_string_lossy().into_owned(),
        _ => location(kind, config).unwrap_or_default(),
    };
    Some(Backend { kind: kind.to_owned(), location })
}

fn location(kind: &str, config: &Value) -> Option<String> {
    let text = |name: &&str| match *name {
        "address" | "conn_str" => without_credentials(config[name].as_str()?),
        _ => config[name].as_str(),
    };
    let (first, rest) = naming_settings(kind).split_first()?;
    let name = std::iter::once(text(first)?).chain(rest.iter().filter_map(text)).collect::<Vec<_>>().join("/");
    let endpoint = match kind {
        "s3" => config["endpoints"]["s3"].as_str().or(config["endpoint"].as_str()),
        "consul" => config["address"].as_str(),
        "kubernetes" => config["host"].as_str(),
        _ => None,
    };
    Some(match endpoint.and_then(without_credentials) {
        Some(endpoint) => format!("{name} at {endpoint}"),
        None => name,
    })
}

/// Host and path. None for what is no address, such as `host=db password=…`.
fn without_credentials(address: &str) -> Option<&str> {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (before_query, query) = address.split_once(['?', '#']).unwrap_or((address, ""));
    let plain = before_query.rsplit('@').next()?.trim_end_matches('/');
    (!query.contains('@') && !plain.contains(['=', ' '])).then_some(plain)
}

fn lasting_file(path: &Path, outlasts: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    let resolved = path.parent().and_then(|directory| directory.canonicalize().ok()).zip(path.file_name());
    let path = resolved.map_or_else(|| path.components().collect(), |(directory, name)| directory.join(name));
    outlasts(&path).then_some(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn p8_a_location_names_the_state_and_holds_no_credentials() {
        for (kind, config, expected) in [
            ("s3", json!({"bucket": "b", "key": "a/k", "secret_key": "hunter2", "endpoints": null}), Some("b/a/k")),
            (
                "s3",
                json!({"bucket": "b", "key": "k", "endpoints": {"s3": "http://store:9000/"}}),
                Some("b/k at store:9000"),
            ),
            ("gcs", json!({"bucket": "b", "prefix": null}), Some("b")),
            ("http", json!({"address": "https://me:hunter2@example.com/s?token=hunter2"}), Some("example.com/s")),
            ("pg", json!({"conn_str": "postgres://me:hunter2@db/states", "schema_name": "a"}), Some("db/states/a")),
            ("pg", json!({"conn_str": "postgres://me:hunter?2@db/states"}), Some("")),
            ("pg", json!({"conn_str": "host=db password=hunter2", "schema_name": "a"}), Some("")),
            ("unheard_of", json!({"token": "hunter2"}), Some("")),
            ("local", json!({"path": "/no/such//./place.tfstate"}), Some("/no/such/place.tfstate")),
            ("local", json!({"path": "../place.tfstate"}), None),
            ("local", json!({"path": "/slot/tree/place.tfstate"}), None),
            ("local", json!({"path": null}), None),
        ] {
            let backend = of_record(&json!({"type": kind, "config": config}), |path| !path.starts_with("/slot"));
            assert_eq!(backend.map(|backend| backend.location).as_deref(), expected, "{config}");
        }
    }
}
