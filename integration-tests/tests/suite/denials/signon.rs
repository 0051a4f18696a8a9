//! Real objects for the parameters in `signon.txt`.

use std::collections::BTreeMap;

use interlock_integration_tests::{Json, World};

use crate::sign_on::provider::Provider;

pub fn targets(world: &World, _known: &BTreeMap<&'static str, String>) -> Vec<(&'static str, String)> {
    let terminal = world.admin.call("POST", "/login/terminal", None).expect(200);
    vec![
        ("issuer", Provider::start().url),
        ("terminal", terminal["secret"].text().to_owned()),
        ("team", "sre".to_owned()),
    ]
}
