//! The review, through the server.
