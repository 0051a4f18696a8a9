//! Variables that workspaces share.
