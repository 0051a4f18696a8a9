//! The HTTP client that the command line and runners share.

mod advice;

use std::time::Duration;

use bytes::Bytes;
use chrono::{DateTime, Utc};
pub use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::api::Problem;
use crate::api::service::Readiness;
use crate::telemetry::{TRACEPARENT, Trace};

/// Longer than any wait that the server grants.
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// The code of a call that was over its rate limit, and did nothing.
pub const RATE_LIMITED: &str = "rate_limited";
/// How long one call waits for its rate limit in all.
const RATE_PATIENCE: Duration = Duration::from_secs(120);

/// Cheap to clone; clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: Url,
    token: Option<String>,
}

/// One request, being built.
pub struct Call {
    request: reqwest::RequestBuilder,
    server: String,
}

/// A successful reply whose body is still to be read.
pub struct Reply {
    response: reqwest::Response,
    server: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("{0:?} is not a server's address. Give one such as https://interlock.example.com.")]
    BadUrl(String),
    #[error("Cannot reach Interlock at {server}: {}", advice::when_unreachable(.cause))]
    Unreachable { server: String, cause: String },
    #[error("{}", problem.message)]
    Refused { status: u16, problem: Problem },
    #[error("The reply from {server} (status {status}) is not Interlock's. {}", advice::when_foreign(.status))]
    Foreign { server: String, status: u16 },
}

impl ClientError {
    /// Whether the same call may succeed later. Only Interlock's own refusal is final.
    pub fn is_passing(&self) -> bool {
        match self {
            ClientError::BadUrl(_) => false,
            ClientError::Unreachable { .. } | ClientError::Foreign { .. } => true,
            ClientError::Refused { status, .. } => *status >= 500 || *status == 429,
        }
    }
}

impl Client {
    pub fn new(server: &str, token: Option<String>) -> Result<Client, ClientError> {
        let bad_url = || ClientError::BadUrl(server.to_owned());
        let url = Url::parse(server.trim()).map_err(|_| bad_url())?;
        let builder = reqwest::Client::builder()
            .connect_timeout(CONNECT_LIMIT)
            .read_timeout(SILENCE_LIMIT)
            // Behind a balancer of connections, HTTP/2 would tie every call to one server, even one that hangs.
            .http1_only()
            .redirect(reqwest::redirect::Policy::none());
        let builder = match url.scheme() {
            "https" => builder,
            // Reading the system's certificates takes longer than most calls.
            "http" => builder.tls_certs_only([]),
            _ => return Err(bad_url()),
        };
        let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let builder = if is_loopback { builder.no_proxy() } else { builder };
        let http = builder.build().map_err(|error| unreachable(server, &error))?;
        Ok(Client { http, server: url, token })
    }

    pub fn with_token(&self, token: &str) -> Client {
        Client { token: Some(token.to_owned()), ..self.clone() }
    }

    /// How the server stands, and the time that its reply bears.
    pub async fn readiness(&self) -> Result<(Readiness, Option<DateTime<Utc>>), ClientError> {
        let (server, mut url) = (self.server.to_string(), self.server.clone());
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("readyz");
        }
        let response = self.http.get(url).timeout(CONNECT_LIMIT).send().await;
        let response = response.map_err(|error| unreachable(&server, &error))?;
        let date = response.headers().get(reqwest::header::DATE).and_then(|date| date.to_str().ok());
        let time = date.and_then(|date| DateTime::parse_from_rfc2822(date).ok()).map(|time| time.to_utc());
        Ok((Reply { response, server }.json().await?, time))
    }

    /// Begins a call to the path that `segments` form below `/api/v1`. Each segment is escaped.
    pub fn call(&self, method: Method, segments: &[&str]) -> Call {
        let mut url = self.server.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["api", "v1"]).extend(segments);
        }
        let mut request = self.http.request(method, url);
        if let Some(traceparent) = Trace::current().traceparent() {
            request = request.header(TRACEPARENT, traceparent);
        }
        let request = match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        };
        Call { request, server: self.server.to_string() }
    }
}

impl Call {
    pub fn query(self, query: &impl Serialize) -> Call {
        Call { request: self.request.query(query), ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Call {
        Call { request: self.request.json(body), ..self }
    }

    pub fn bytes(self, body: impl Into<Bytes>) -> Call {
        Call { request: self.request.body(body.into()), ..self }
    }

    /// Sends the call and reads its JSON reply.
    pub async fn fetch<T: DeserializeOwned>(self) -> Result<T, ClientError> {
        self.send().await?.json().await
    }

    /// A call that is over its rate limit waits as long as it is told, and is sent again.
    pub async fn send(self) -> Result<Reply, ClientError> {
        let (mut request, mut patience) = (self.request, RATE_PATIENCE);
        loop {
            let again = request.try_clone();
            let response = request.send().await.map_err(|error| unreachable(&self.server, &error))?;
            let (status, pause) = (response.status(), retry_after(&response));
            let reply = Reply { response, server: self.server.clone() };
            if status.is_success() {
                return Ok(reply);
            }
            let problem: Problem = reply.json().await?;
            match again.zip(pause) {
                Some((again, pause)) if problem.code == RATE_LIMITED && pause <= patience => {
                    tokio::time::sleep(pause).await;
                    (request, patience) = (again, patience - pause);
                }
                _ => return Err(ClientError::Refused { status: status.as_u16(), problem }),
            }
        }
    }
}

impl Reply {
    pub async fn bytes(self) -> Result<Bytes, ClientError> {
        self.response.bytes().await.map_err(|error| unreachable(&self.server, &error))
    }

    /// The next piece of a long body.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ClientError> {
        self.response.chunk().await.map_err(|error| unreachable(&self.server, &error))
    }

    async fn json<T: DeserializeOwned>(self) -> Result<T, ClientError> {
        let foreign = ClientError::Foreign { server: self.server.clone(), status: self.response.status().as_u16() };
        serde_json::from_slice(&self.bytes().await?).map_err(|_| foreign)
    }
}

fn retry_after(response: &reqwest::Response) -> Option<Duration> {
    let seconds: u64 = response.headers().get(reqwest::header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.max(1)))
}

fn unreachable(server: &str, error: &(dyn std::error::Error + 'static)) -> ClientError {
    let root_cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    ClientError::Unreachable { server: server.to_owned(), cause: root_cause.to_string() }
}
