//! Messages that must reach another service.
