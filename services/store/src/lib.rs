//! Records, transactions, encrypted blobs and keys.
