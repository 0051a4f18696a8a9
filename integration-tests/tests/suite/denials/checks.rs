//! Real objects for the parameters in `checks.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    world.admin.json("workspace create checked --repo infra --label checked");
    world.admin.settle(&world.admin.newest_run("checked"));
    vec![("checked_label", "checked".to_owned())]
}
