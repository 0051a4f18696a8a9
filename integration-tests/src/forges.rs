//! Stand-ins for GitHub and GitLab, written from their documentation.
