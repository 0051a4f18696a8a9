//! Deciding on runs.
