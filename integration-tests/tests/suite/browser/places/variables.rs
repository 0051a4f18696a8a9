//! Real objects for the placeholders in `denied_variables.txt`.

use interlock_integration_tests::World;

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    world.admin.json("varset create shared");
    vec![("{set}", "shared".to_owned())]
}
