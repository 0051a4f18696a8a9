//! The two cookies: the session, and the token that guards the forms before sign-in.

use actix_web::HttpRequest;
use actix_web::cookie_0_18::time::Duration;
use actix_web::cookie_0_18::{Cookie, SameSite};
use interlock_control::SESSION_HOURS;

pub struct Slot {
    name: String,
    secure: bool,
}

impl Slot {
    pub fn session(public_url: &str) -> Slot {
        Slot::new("interlock_session", public_url)
    }

    pub fn guest(public_url: &str) -> Slot {
        Slot::new("interlock_csrf", public_url)
    }

    /// The `__Host-` prefix keeps a neighbouring subdomain from planting the cookie. Browsers take it only over HTTPS.
    fn new(name: &str, public_url: &str) -> Slot {
        let secure = public_url.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https:"));
        Slot { name: if secure { format!("__Host-{name}") } else { name.to_owned() }, secure }
    }

    /// Names are compared undecoded, or `%5F_Host-` would pass for the prefix. Another application's malformed cookie
    /// is skipped.
    pub fn read(&self, request: &HttpRequest) -> Option<String> {
        let headers = request.headers().get_all(actix_web::http::header::COOKIE);
        headers
            .flat_map(|header| Cookie::split_parse(String::from_utf8_lossy(header.as_bytes())).flatten())
            .find(|cookie| cookie.name() == self.name)
            .map(|cookie| cookie.value().to_owned())
    }

    pub fn holding(&self, value: &str) -> Cookie<'static> {
        Cookie::build((self.name.clone(), value.to_owned()))
            .path("/")
            .http_only(true)
            .secure(self.secure)
            .same_site(SameSite::Lax)
            .max_age(Duration::hours(SESSION_HOURS))
            .build()
    }

    pub fn emptied(&self) -> Cookie<'static> {
        let mut cookie = self.holding("");
        cookie.make_removal();
        cookie
    }
}

#[cfg(test)]
mod tests {
    use actix_web::test::TestRequest;

    use super::*;

    fn read(header: &str) -> Option<String> {
        let request = TestRequest::default().insert_header(("cookie", header)).to_http_request();
        Slot::session("https://interlock.example.com").read(&request)
    }

    #[test]
    fn over_https_only_the_prefixed_name_counts() {
        assert_eq!(read("interlock_session=planted; %5F_Host-interlock_session=planted"), None);
        assert_eq!(read("__Host-interlock_session=real").as_deref(), Some("real"));
    }

    #[test]
    fn a_neighbours_odd_cookie_does_not_sign_anyone_out() {
        assert_eq!(read("odd; café=é; __Host-interlock_session=real").as_deref(), Some("real"));
    }
}
