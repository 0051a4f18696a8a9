//! Outputs that a workspace shares with others.

// Replace with `endpoints!(…)`.
pub(super) const ENDPOINTS: &[crate::endpoint::Endpoint] = &[];
