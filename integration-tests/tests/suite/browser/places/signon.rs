//! Real objects for the placeholders in `denied_signon.txt`.

use interlock_integration_tests::World;

pub fn places(_world: &World) -> Vec<(&'static str, String)> {
    vec![("{organization}", "default".to_owned())]
}
