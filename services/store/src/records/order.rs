//! Workspaces that come after others.
