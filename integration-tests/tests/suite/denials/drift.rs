//! Real objects for the parameters in `drift.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    ["record", "hold"].into_iter().zip(crate::drift::records::a_record_and_a_hold(world)).collect()
}
