//! Runners of their own.
