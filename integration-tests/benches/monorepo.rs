//! A push to, and the discovery of, a repository of a thousand roots.

fn main() {}
