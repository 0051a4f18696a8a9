//! Real objects for the placeholders in `denied_previews.txt`.

use interlock_integration_tests::World;

pub fn places(_world: &World) -> Vec<(&'static str, String)> {
    Vec::new()
}
