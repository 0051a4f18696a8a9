//! External state, and the guard against a lost one.

// Replace with `endpoints!(…)`.
pub(super) const ENDPOINTS: &[crate::endpoint::Endpoint] = &[];
