//! Real objects for the parameters in `audit.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

/// The stream leads to the test's own server, which refuses its deliveries.
pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    let url = format!("{}/healthz", world.server.url);
    world.admin.json(format!("audit stream add siem {url}"));
    vec![("report", "changes".to_owned()), ("stream", "siem".to_owned()), ("stream_url", url)]
}
