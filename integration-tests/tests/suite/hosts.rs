//! What differs between the forges' APIs.
