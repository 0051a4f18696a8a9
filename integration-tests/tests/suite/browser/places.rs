//! Real objects for the placeholders in the tables of who is denied.

mod drift;

mod keys;
mod notifications;
mod pools;
mod previews;
mod signon;
mod variables;

use interlock_integration_tests::World;

pub fn all(world: &World) -> Vec<(&'static str, String)> {
    [
        drift::places(world),
        keys::places(world),
        pools::places(world),
        signon::places(world),
        variables::places(world),
        notifications::places(world),
        previews::places(world),
    ]
    .concat()
}
