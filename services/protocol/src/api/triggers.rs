//! Which workspaces a push concerns.
