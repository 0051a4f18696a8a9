//! Real objects for the parameters in `triggers.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(_world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    Vec::new()
}
