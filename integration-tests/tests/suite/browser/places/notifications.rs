//! Real objects for the placeholders in `denied_notifications.txt`.

use interlock_integration_tests::World;

/// The channel leads to the test's own server, and no workspace has its label.
pub fn places(world: &World) -> Vec<(&'static str, String)> {
    let url = format!("{}/healthz", world.server.url);
    world.admin.cli("channel add ops --kind slack --url-stdin --label unused").stdin(url).json();
    vec![("{channel}", "ops".to_owned())]
}
