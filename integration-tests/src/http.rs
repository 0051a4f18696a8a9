//! Plain HTTP calls.

use std::sync::LazyLock;

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::DEADLINE;

/// It keeps no connections, since tests kill servers.
static HTTP: LazyLock<Client> = LazyLock::new(|| {
    let builder = Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
    builder.pool_max_idle_per_host(0).timeout(DEADLINE).build().expect("build an HTTP client")
});

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

/// A request without credentials, which follows no redirect.
pub fn request(method: &str, url: &str) -> RequestBuilder {
    HTTP.request(method.parse().expect("an HTTP method"), url)
}

#[track_caller]
pub fn send(request: RequestBuilder) -> Reply {
    let response = request.send().expect("reach the server");
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Reply { status, headers, body: response.text().expect("read a reply") }
}

impl Reply {
    /// Asserts the status, and gives the body as JSON.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        let Ok(value) = serde_json::from_str(&self.body) else { panic!("expected JSON, got:\n{}", self.body) };
        value
    }
}
