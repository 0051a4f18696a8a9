//! Real objects for the placeholders in `denied_pools.txt`.

use interlock_integration_tests::{Json, World};

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    world.admin.json("pool create own");
    let token = world.admin.json("pool token create own rack")["id"].text().to_owned();
    vec![("{pool}", "own".to_owned()), ("{runner_token}", token), ("{tenant}", "rival".to_owned())]
}
