//! Real objects for the placeholders in `denied_pools.txt`.

use interlock_integration_tests::World;

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    for pools in ["pool", "admin pool"] {
        world.admin.json(format!("{pools} create office"));
        world.admin.json(format!("{pools} token create office rack"));
    }
    vec![("{pool}", "office".to_owned()), ("{runner_token}", "rack".to_owned()), ("{tenant}", "rival".to_owned())]
}
