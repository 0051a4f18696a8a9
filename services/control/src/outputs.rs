//! Outputs that a workspace shares with others.
