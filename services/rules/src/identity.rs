//! The tokens with which jobs prove who they are to a cloud.
