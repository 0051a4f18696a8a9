//! How fast large states are stored and served, and how much room many versions take.

fn main() {}
