//! What helps people decide on runs.

pub(super) const ENDPOINTS: &[crate::endpoint::Endpoint] = &[];
