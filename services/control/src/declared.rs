//! The declarative file of workspaces.
