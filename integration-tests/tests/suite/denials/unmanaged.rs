//! Real objects for the parameters in `unmanaged.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(_world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    vec![("listing", "default".to_owned())]
}
