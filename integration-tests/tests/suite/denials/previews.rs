//! Real objects for the parameters in `previews.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    crate::previews::plant_pull(world);
    vec![("pull_repo", "infra".to_owned()), ("pull", "1".to_owned())]
}
