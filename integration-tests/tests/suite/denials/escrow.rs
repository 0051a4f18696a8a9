//! Real objects for the parameters in `escrow.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

use crate::escrow::{Key, directory};

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    vec![("escrow", directory(world).display().to_string()), ("recipient", Key::new(world, "key").recipient)]
}
