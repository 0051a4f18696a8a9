//! A request's parts. A handler authenticates first, so that nothing is parsed or buffered for a stranger.

mod body;
mod rate;

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev, web};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub(crate) use body::Body;
use interlock_control::{Actor, Caller, Channel, Control, Error, JobPass, Sender};
pub use rate::limit_rate;
use serde::de::DeserializeOwned;

use crate::error::{ApiError, Result};

pub(crate) struct Call {
    pub control: Control,
    request: HttpRequest,
}

impl Call {
    pub async fn caller(&self) -> Result<Caller> {
        Ok(self.control.authenticate(&self.bearer_token(), Channel::Api).await?)
    }

    /// The caller, inside the organization that the path names.
    pub async fn actor(&self) -> Result<Actor> {
        Ok(self.enter(&self.caller().await?).await?)
    }

    pub async fn enter(&self, caller: &Caller) -> interlock_control::Result<Actor> {
        let actor = self.control.enter(caller, self.param("org")).await?;
        self.request.extensions_mut().insert(actor.clone());
        self.request.extensions_mut().insert(Sender::from(&actor));
        Ok(actor)
    }

    /// For a refusal that is not returned as an error.
    pub fn note_refusal(&self, refusal: Error) {
        self.request.extensions_mut().insert(refusal);
    }

    pub async fn job(&self) -> Result<JobPass> {
        let pass = self.control.authenticate_job(&self.bearer_token(), self.param("job")).await?;
        self.request.extensions_mut().insert(Sender::from(&pass));
        Ok(pass)
    }

    pub fn bearer_token(&self) -> String {
        self.credentials("bearer").unwrap_or_default()
    }

    /// An engine gives its token as the password, with any name.
    pub fn basic_password(&self) -> Option<String> {
        let pair = String::from_utf8(BASE64_STANDARD.decode(self.credentials("basic")?).ok()?).ok()?;
        Some(pair.split_once(':')?.1.to_owned())
    }

    pub fn credentials(&self, scheme: &str) -> Option<String> {
        let header = self.header("authorization")?;
        let (given, credentials) = header.split_once(' ')?;
        given.eq_ignore_ascii_case(scheme).then(|| credentials.trim().to_owned())
    }

    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.request.headers().get(name)?.to_str().ok()?.to_owned())
    }

    pub fn param(&self, name: &str) -> &str {
        self.request.match_info().query(name)
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        let query = web::Query::<T>::from_query(self.request.query_string());
        Ok(query.map_err(|error| invalid("query", &error))?.into_inner())
    }
}

fn invalid(part: &str, cause: &dyn std::fmt::Display) -> ApiError {
    Error::Invalid(format!("The request's {part} cannot be read: {cause}. /api/v1/openapi.json describes it.")).into()
}

impl FromRequest for Call {
    type Error = ApiError;
    type Future = Ready<Result<Call>>;

    fn from_request(request: &HttpRequest, _: &mut dev::Payload) -> Self::Future {
        ready(match request.app_data::<web::Data<Control>>() {
            Some(control) => Ok(Call { control: Control::clone(control), request: request.clone() }),
            None => Err(Error::Internal("the app holds no Control".to_owned()).into()),
        })
    }
}
