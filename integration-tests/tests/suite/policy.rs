//! Policy and labels.
