//! A request's body, which is read only once the handler knows its sender and its limit.

use std::future::{Ready, ready};

use actix_web::http::header::CONTENT_LENGTH;
use actix_web::web::Bytes;
use actix_web::{FromRequest, HttpMessage, HttpRequest, dev};
use interlock_control::Sender;
use serde::de::DeserializeOwned;

use super::{Call, invalid};
use crate::error::{ApiError, Result};

const MAX_JSON_BYTES: usize = 8 << 20;
const MAX_STRANGERS_JSON_BYTES: usize = 32 << 10;

pub(crate) struct Body {
    call: Call,
    payload: dev::Payload,
}

impl Body {
    /// An empty body reads as an empty object.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T> {
        parse(&self.bytes(MAX_JSON_BYTES).await?)
    }

    pub async fn strangers_json<T: DeserializeOwned>(self) -> Result<T> {
        parse(&self.strangers_bytes(MAX_STRANGERS_JSON_BYTES).await?)
    }

    /// It counts against the organization that [`Call`] has admitted, if any.
    pub async fn bytes(self, limit: usize) -> Result<Bytes> {
        let sender = self.call.request.extensions().get::<Sender>().cloned();
        self.read(sender.unwrap_or(Sender::Other), limit).await
    }

    pub async fn strangers_bytes(self, limit: usize) -> Result<Bytes> {
        self.read(Sender::Stranger, limit).await
    }

    async fn read(self, sender: Sender, limit: usize) -> Result<Bytes> {
        let Body { call, payload } = self;
        let declared = call.header(CONTENT_LENGTH.as_str()).and_then(|length| length.parse().ok());
        let (bytes, place) = call.control.receive(sender, payload, declared.unwrap_or(0), limit).await?;
        // The place is free again when the request ends.
        call.request.extensions_mut().insert(place);
        Ok(bytes.into())
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    serde_json::from_slice(if text.is_empty() { b"{}" } else { text }).map_err(|error| invalid("body", &error))
}

impl FromRequest for Body {
    type Error = ApiError;
    type Future = Ready<Result<Body>>;

    fn from_request(request: &HttpRequest, payload: &mut dev::Payload) -> Self::Future {
        let call = Call::from_request(request, payload).into_inner();
        ready(call.map(|call| Body { call, payload: payload.take() }))
    }
}
