//! Patches that adopt or ignore drift.
