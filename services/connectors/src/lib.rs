//! Talks to git hosts and reads their webhooks.
