//! Real objects for the placeholders in `denied_drift.txt`.

use interlock_integration_tests::World;

pub fn places(world: &World) -> Vec<(&'static str, String)> {
    ["{record}", "{hold}"].into_iter().zip(crate::drift::records::a_record_and_a_hold(world)).collect()
}
