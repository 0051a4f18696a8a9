//! The one extractor of every page: who is asking, and with which fields.
//!
//! It refuses any request other than a GET that comes from another site or lacks the visitor's token.

use actix_web::dev::Payload;
use actix_web::http::{Method, StatusCode, header};
use actix_web::{FromRequest, HttpMessage, HttpRequest, web};
use futures_util::future::LocalBoxFuture;
use interlock_control::sign_on::Origin;
use interlock_control::{Actor, Caller, Channel, Control, Error, Sender};
use interlock_rules::pools::Size;

use crate::cookies::Slot;
use crate::fields::{Fields, MAX_FIELDS};
use crate::reply::Failure;
use crate::{forgery, links};

pub struct Visit<Who> {
    pub control: web::Data<Control>,
    pub who: Who,
    /// The query of a GET, and otherwise the form.
    pub fields: Fields,
    pub request: HttpRequest,
}

/// Anyone, known only by a random token that a cookie and the form must both carry.
pub struct Guest {
    token: String,
}

/// Someone signed in, inside the organization that the path names.
pub struct Member {
    pub caller: Caller,
    pub actor: Actor,
}

pub trait Identity: Sized + 'static {
    const MAX_FORM_BYTES: usize;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure>;

    fn csrf_token(&self, control: &Control) -> String;
}

impl<Who: Identity> FromRequest for Visit<Who> {
    type Error = Failure;
    type Future = LocalBoxFuture<'static, Result<Self, Failure>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        Box::pin(Visit::admit(request.clone(), payload.take()))
    }
}

impl<Who: Identity> Visit<Who> {
    /// A part of the path, such as `run`.
    pub fn param(&self, name: &str) -> &str {
        self.request.match_info().query(name)
    }

    pub fn csrf_token(&self) -> String {
        self.who.csrf_token(&self.control)
    }

    pub fn origin(&self) -> Origin {
        let forwarded_for = self.request.headers().get_all(header::X_FORWARDED_FOR).map(header::HeaderValue::as_bytes);
        self.control.origin(self.request.peer_addr().map(|peer| peer.ip()), forwarded_for)
    }

    async fn admit(request: HttpRequest, payload: Payload) -> Result<Self, Failure> {
        let control = request.app_data::<web::Data<Control>>().cloned();
        let control = control.ok_or_else(|| Failure::internal("the pages were mounted without a Control"))?;
        let who = Who::identify(&control, &request).await?;
        if request.method() == Method::GET {
            let fields = Fields::parse(request.query_string().as_bytes());
            return Ok(Visit { control, who, fields, request });
        }
        if forgery::is_cross_site(request.headers(), control.public_url()) {
            let message = "This form was sent by another site, so nothing was changed. Use Interlock's own page.";
            return Err(Failure::new(StatusCode::FORBIDDEN, message));
        }
        let fields = read_form(&control, &request, payload, Who::MAX_FORM_BYTES).await?;
        if !forgery::tokens_match(fields.text("csrf_token"), &who.csrf_token(&control)) {
            let message = "This form belongs to another session, or cookies are blocked, so nothing was changed. \
                Go back, reload the page and send it again.";
            return Err(Failure::new(StatusCode::FORBIDDEN, message));
        }
        Ok(Visit { control, who, fields, request })
    }
}

impl Visit<Guest> {
    /// Whoever this browser is signed in as.
    pub async fn caller(&self) -> Result<Option<Caller>, Failure> {
        match Caller::identify(&self.control, &self.request).await {
            Err(Failure::SignIn { .. }) => Ok(None),
            identified => identified.map(Some),
        }
    }
}

impl Visit<Member> {
    pub fn actor(&self) -> &Actor {
        &self.who.actor
    }

    pub fn links(&self) -> links::Org {
        links::Org::new(self.who.actor.org())
    }
}

async fn read_form(control: &Control, request: &HttpRequest, body: Payload, limit: usize) -> Result<Fields, Failure> {
    // Only members send large forms. Anybody else's is short, and has little time.
    let sender = request.extensions().get::<Actor>().map_or(Sender::Stranger, Sender::from);
    let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let boundary = content_type.and_then(|content_type| multer::parse_boundary(content_type).ok());
    let damaged = || Failure::invalid("The form did not arrive whole. Go back and send it again.");
    let too_large = || {
        let most = format!("{} and {MAX_FIELDS} fields", Size(limit as u64));
        Failure::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The form is too large: it takes {most}. Go back and shorten it."),
        )
    };
    let declared = request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let (bytes, place) =
        control.receive(sender, body, declared.unwrap_or(0), limit).await.map_err(|error| match error {
            Error::TooLarge(_) => too_large(),
            Error::Invalid(_) => damaged(),
            other => Failure::from(other),
        })?;
    request.extensions_mut().insert(place);
    let fields = match boundary {
        Some(boundary) => Fields::parse_multipart(bytes.into(), boundary).await.map_err(|_| damaged())?,
        None => Fields::parse(&bytes),
    };
    if fields.are_too_many() { Err(too_large()) } else { Ok(fields) }
}

impl Identity for Guest {
    const MAX_FORM_BYTES: usize = 32 << 10;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure> {
        let cookie = Slot::guest(control.public_url()).read(request);
        Ok(Guest { token: forgery::guest_token(cookie).map_err(Failure::internal)? })
    }

    fn csrf_token(&self, _: &Control) -> String {
        self.token.clone()
    }
}

impl Identity for Caller {
    const MAX_FORM_BYTES: usize = Guest::MAX_FORM_BYTES;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure> {
        let sign_in = || Failure::SignIn { next: links::return_address(request) };
        let token = Slot::session(control.public_url()).read(request).ok_or_else(sign_in)?;
        match control.authenticate(&token, Channel::Browser).await {
            Err(error) if error.status() == StatusCode::UNAUTHORIZED => Err(sign_in()),
            result => Ok(result?),
        }
    }

    fn csrf_token(&self, control: &Control) -> String {
        control.csrf_token(self)
    }
}

impl Identity for Member {
    /// One form can sign tens of thousands of items.
    const MAX_FORM_BYTES: usize = 4 << 20;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure> {
        let caller = Caller::identify(control, request).await?;
        let actor = match control.enter(&caller, request.match_info().query("org")).await {
            Err(Error::Unauthenticated(_)) => return Err(Failure::SignIn { next: links::return_address(request) }),
            entered => entered?,
        };
        // For the audit event, should the request be refused.
        request.extensions_mut().insert(actor.clone());
        Ok(Member { caller, actor })
    }

    fn csrf_token(&self, control: &Control) -> String {
        control.csrf_token(&self.caller)
    }
}
