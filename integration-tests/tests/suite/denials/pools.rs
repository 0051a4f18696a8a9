//! Real objects for the parameters in `pools.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::{Json, World};

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    for command in
        ["pool create own", "pool token create own target", "admin pool create common", "admin pool create idle"]
    {
        world.admin.json(command);
    }
    world.admin.json("admin pool token create common target");
    let issued = world.admin.json("admin pool token create idle runner");
    let parameters =
        [("pool", "own"), ("shared_pool", "common"), ("limited", "acme"), ("pool_token", issued["token"].text())];
    parameters.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}
