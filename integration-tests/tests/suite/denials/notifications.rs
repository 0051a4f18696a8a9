//! Real objects for the parameters in `notifications.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

/// The channel leads to the test's own server, and no workspace has its label.
pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    let url = format!("{}/healthz", world.server.url);
    world.admin.cli("channel add ops --kind slack --url-stdin --label unused").stdin(url.clone()).json();
    vec![("channel", "ops".to_owned()), ("channel_url", url)]
}
