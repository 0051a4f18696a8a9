//! What has drifted, and what people decided about it.
