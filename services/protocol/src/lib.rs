//! Wire types of the API and of runners, and the HTTP client.
