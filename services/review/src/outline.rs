//! A review in the order of danger.
