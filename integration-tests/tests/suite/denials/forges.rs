//! Real objects for the parameters in `forges.txt`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use interlock_integration_tests::forges::TestForge;
use interlock_integration_tests::{Forge, World};

thread_local! {
    /// It must answer until the test ends.
    static FORGE: RefCell<Option<TestForge>> = const { RefCell::new(None) };
}

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    let forge = TestForge::start(Forge::GitHub);
    let add = format!("repo add connected {} --forge-url {} --token-stdin", forge.clone_url, forge.api_url);
    world.admin.cli(add).stdin(forge.token.clone()).json();
    FORGE.set(Some(forge));
    vec![("connected_repo", "connected".to_owned())]
}
