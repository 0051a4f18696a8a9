//! Copies of every state in a second place, and drills.

// Replace with `endpoints!(…)`.
pub(super) const ENDPOINTS: &[crate::endpoint::Endpoint] = &[];
