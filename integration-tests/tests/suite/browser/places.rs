//! Real objects for the placeholders in the tables of who is denied.

mod checks;
mod drift;
mod engines;
mod keys;
mod pools;
mod signon;
mod variables;

use interlock_integration_tests::World;

pub fn all(world: &World) -> Vec<(&'static str, String)> {
    [
        checks::places(world),
        drift::places(world),
        engines::places(world),
        keys::places(world),
        pools::places(world),
        signon::places(world),
        variables::places(world),
    ]
    .concat()
}
