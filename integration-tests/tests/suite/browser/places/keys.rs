//! Real objects for the placeholders in `denied_keys.txt`.

use interlock_integration_tests::World;

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    world.admin.in_org("rival").invite("deputy", "--role viewer");
    world.admin.json("admin administrator add deputy");
    vec![("{administrator}", "deputy".to_owned()), ("{deleted}", "gone".to_owned())]
}
