//! Edits a few bytes of a configuration.
