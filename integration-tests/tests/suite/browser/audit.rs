//! The audit pages.

use interlock_integration_tests::World;

/// Real things for the placeholders in `denied_audit.txt`.
pub fn places(_world: &World) -> Vec<(&'static str, String)> {
    Vec::new()
}
