//! What the review knows of real providers, checked against them.

mod catalogue;
