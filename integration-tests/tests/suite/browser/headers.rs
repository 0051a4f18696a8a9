//! Cookies, headers and redirects.

use interlock_integration_tests::*;

use super::HOME;
use super::session::{Session, attribute_after, header};

#[test]
fn every_reply_carries_the_protective_headers() {
    let world = World::start();
    let (ann, guest) = (Session::of(&world.person("ann", "viewer")), Session::guest(&world.server.url));
    let replies = [
        ann.get(HOME),
        guest.get(HOME),
        guest.get("/login"),
        guest.get("/nowhere"),
        ann.post_exactly("/logout", &[], None),
    ];

    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 303, 200, 404, 403]);
    assert_says(&replies[3].body, &["<h1>Not found</h1>"]);
    for reply in &replies {
        let policy = header(reply, "content-security-policy");
        assert_says(policy, &["default-src 'none'", "frame-ancestors 'none'", "form-action 'self'", "base-uri 'none'"]);
        assert!(!policy.contains("unsafe") && !policy.contains('*'), "{policy}");
        assert_eq!(header(reply, "x-content-type-options"), "nosniff");
        assert_eq!(header(reply, "referrer-policy"), "strict-origin");
        assert_eq!(header(reply, "cache-control"), "no-store");
    }
}

#[test]
fn an_asset_is_cached_for_good_under_its_own_hash_only() {
    let world = World::start();
    let guest = Session::guest(&world.server.url);
    let styles = guest.get(attribute_after(&guest.get("/login"), r#"rel="stylesheet" href=""#));
    assert_says(header(&styles, "cache-control"), &["immutable"]);
    assert_says(header(&styles, "content-type"), &["text/css"]);

    let outdated = guest.get("/assets/0000000000000000.css");
    assert_eq!((outdated.status, header(&outdated, "cache-control")), (404, "no-store"));
}

#[test]
fn behind_https_both_cookies_are_secure_and_bound_to_the_host() {
    let mut world = World::start();
    let ann = world.person("ann", "viewer");
    let cookies = |world: &World| {
        let guest = Session::guest(&world.server.url);
        [guest.get("/login"), guest.sign_in(&ann, "")].map(|reply| header(&reply, "set-cookie").to_owned())
    };
    let plain = cookies(&world);
    world.server.set_flag("--public-url", "https://interlock.example.com");
    world.server.restart();
    let secure = cookies(&world);

    for cookie in plain.iter().chain(&secure) {
        assert_says(cookie, &["; HttpOnly", "; SameSite=Lax", "; Path=/"]);
        assert!(!cookie.contains("Domain="), "{cookie}");
    }
    assert!(plain.iter().all(|cookie| cookie.starts_with("interlock_") && !cookie.contains("; Secure")), "{plain:?}");
    assert!(secure.iter().all(|cookie| cookie.starts_with("__Host-") && cookie.contains("; Secure")), "{secure:?}");
    assert_eq!(Session::of(&ann).get(HOME).status, 200);
}

#[test]
fn signing_in_never_leads_to_another_site() {
    let world = World::start();
    let (ann, guest) = (world.person("ann", "viewer"), Session::guest(&world.server.url));
    let local = "/orgs/default/audit?pattern=%2A";
    assert_eq!(header(&guest.sign_in(&ann, local), "location"), local);
    for next in ["https://example.com", "//example.com", "/\\example.com", "/\t/example.com"] {
        assert_eq!(header(&guest.sign_in(&ann, next), "location"), HOME, "{next:?}");
    }
}

#[test]
fn signing_out_ends_the_session_on_the_server() {
    let world = World::start();
    let ann = Session::of(&world.person("ann", "viewer"));

    assert_says(header(&ann.post("/logout", &[]), "set-cookie"), &["interlock_session=;", "Max-Age=0"]);

    assert_eq!(header(&ann.get(HOME), "location"), "/login?next=%2Forgs%2Fdefault");
}
