//! Plans of real engines and providers.
