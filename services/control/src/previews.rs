//! Pull requests and their previews.
