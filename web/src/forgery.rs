//! Tells our own forms from those that another site makes a browser send.

use actix_web::http::header::{self, HeaderMap};
use subtle::ConstantTimeEq;
use url::Url;

const TOKEN_BYTES: usize = 32;

/// Whether the browser says that another origin sent the request. One that says nothing still needs the token.
pub fn is_cross_site(headers: &HeaderMap, public_url: &str) -> bool {
    // Where a browser gives this header it settles the matter, even behind a proxy that rewrites `Host`.
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let Some(origin) = headers.get(header::ORIGIN) else { return false };
    let Some(origin) = origin.to_str().ok().and_then(|text| Url::parse(text).ok()) else { return true };
    let is_public = Url::parse(public_url).is_ok_and(|public| public.origin() == origin.origin());
    let is_this_host = headers.get(header::HOST).is_some_and(|host| host == origin.authority());
    !is_public && !is_this_host
}

pub fn tokens_match(given: &str, expected: &str) -> bool {
    !expected.is_empty() && bool::from(given.as_bytes().ct_eq(expected.as_bytes()))
}

/// The token in a guest's cookie, or else a new one, which no form can yet carry.
pub fn guest_token(cookie: Option<String>) -> Result<String, getrandom::Error> {
    if let Some(token) = cookie.filter(|token| hex::decode(token).is_ok_and(|bytes| bytes.len() == TOKEN_BYTES)) {
        return Ok(token);
    }
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

#[cfg(test)]
mod tests {
    use actix_web::test::TestRequest;

    use super::*;

    fn cross_site(headers: &[(&str, &str)]) -> bool {
        let request = TestRequest::default().insert_header(("host", "localhost:8080"));
        let request = headers.iter().fold(request, |request, header| request.insert_header(*header));
        is_cross_site(request.to_http_request().headers(), "https://interlock.example.com")
    }

    #[test]
    fn only_this_origin_may_send_a_form() {
        assert!(!cross_site(&[]));
        assert!(!cross_site(&[("sec-fetch-site", "same-origin")]));
        assert!(!cross_site(&[("origin", "https://interlock.example.com")]));
        assert!(!cross_site(&[("origin", "http://localhost:8080")]));
        for site in ["cross-site", "same-site"] {
            assert!(cross_site(&[("sec-fetch-site", site), ("origin", "http://localhost:8080")]), "{site}");
        }
        for origin in ["null", "http://localhost:8081", "http://interlock.example.com", "https://example.com"] {
            assert!(cross_site(&[("origin", origin)]), "{origin}");
        }
    }

    #[test]
    fn an_empty_token_matches_nothing() {
        assert!(tokens_match("abc", "abc"));
        assert!(!tokens_match("ab", "abc") && !tokens_match("", "abc") && !tokens_match("", ""));
    }

    #[test]
    fn a_guest_keeps_only_a_well_formed_token() {
        let token = guest_token(None).unwrap();
        assert_eq!(guest_token(Some(token.clone())).unwrap(), token);
        assert_eq!(guest_token(Some("x".into())).unwrap().len(), token.len());
        assert_ne!(guest_token(None).unwrap(), token);
    }
}
