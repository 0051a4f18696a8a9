//! axe-core's rules of accessibility, run on the page that the browser shows.

use serde_json::Value;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/node_modules/axe-core/axe.min.js");

/// WebDriver awaits the promise. Nothing is preloaded, since the pages' policy forbids fetching styles.
pub const FAULTS: &str = "axe.run({resultTypes: ['violations'], preload: false}).then(({violations}) => violations
    .filter(({impact}) => impact === 'serious' || impact === 'critical')
    .flatMap(({id, nodes}) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`)))";

/// A script that defines `axe`.
pub fn source() -> String {
    std::fs::read_to_string(SOURCE).unwrap_or_else(|_| panic!("The browser tests need axe-core. Run `npm ci` in web."))
}

pub fn describe(faults: &Value) -> String {
    faults.as_array().expect("a list of faults").iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}
