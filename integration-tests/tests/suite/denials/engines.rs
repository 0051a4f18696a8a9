//! Real objects for the parameters in `engines.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::World;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    world.admin.cli("credential set git-https git.example.com --token-stdin").stdin("a git host's token").json();
    vec![("credential_kind", "git-https".to_owned()), ("host", "git.example.com".to_owned())]
}
