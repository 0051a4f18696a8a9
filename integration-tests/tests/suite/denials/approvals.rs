//! Real objects for the parameters in `approvals.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::{Json, World};

pub fn targets(world: &World, known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    vec![("commit", world.admin.get(format!("runs/{}", known["run"]))["commit"].text().to_owned())]
}
