//! HTTP routes: REST, webhooks, the state backend and the runner protocol.
