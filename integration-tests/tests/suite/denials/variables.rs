//! Real objects for the parameters in `variables.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    world.admin.json("varset create shared");
    vec![("set", "shared".to_owned())]
}
