//! What the installation's administrators manage.
