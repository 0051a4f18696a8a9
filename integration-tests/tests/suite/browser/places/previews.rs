//! Real objects for the placeholders in `denied_previews.txt`.

use interlock_integration_tests::World;

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    crate::previews::plant_pull(world);
    vec![("{pull_repo}", "infra".to_owned()), ("{pull}", "1".to_owned())]
}
