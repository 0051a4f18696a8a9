//! Real objects for the parameters in `keys.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::{Json, World};

use crate::installation::deletion::wait_until_deleted;

pub fn targets(world: &World, known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    world.admin.json("org create gone");
    world.admin.json(format!("org delete gone --confirm gone --recipient {} --reason Test", known["recipient"]));
    let digest = wait_until_deleted(&world.admin, "gone")["export"]["sha256"].text().to_owned();
    vec![("administrator", "target".to_owned()), ("deleted", "gone".to_owned()), ("export_digest", digest)]
}
