//! A browser's requests over plain HTTP, for statuses and headers that a page does not show.

use interlock_integration_tests::*;

#[derive(Clone)]
pub struct Session {
    url: String,
    cookie: String,
    pub csrf_token: String,
}

impl Session {
    /// Someone who has opened the sign-in page.
    pub fn guest(url: &str) -> Session {
        let page = send(request("GET", &format!("{url}/login")));
        Session { url: url.to_owned(), cookie: cookie_in(&page), csrf_token: token_in(&page) }
    }

    pub fn of(person: &Client) -> Session {
        let guest = Session::guest(&person.url);
        let session = Session { cookie: cookie_in(&guest.sign_in(person, "")), ..guest };
        Session { csrf_token: token_in(&session.get(&format!("/orgs/{}", person.org))), ..session }
    }

    pub fn with_cookie(&self, cookie: &str) -> Session {
        Session { cookie: cookie.to_owned(), ..self.clone() }
    }

    pub fn sign_in(&self, person: &Client, next: &str) -> Reply {
        self.post("/login", &[("name", &person.name), ("password", &person.password()), ("next", next)])
    }

    pub fn get(&self, path: &str) -> Reply {
        send(request("GET", &format!("{}{path}", self.url)).header("cookie", &self.cookie))
    }

    /// With the right token.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.post_exactly(path, &[fields, &[("csrf_token", &self.csrf_token)]].concat(), None)
    }

    pub fn post_exactly(&self, path: &str, fields: &[(&str, &str)], header: Option<(&str, &str)>) -> Reply {
        let post = request("POST", &format!("{}{path}", self.url)).header("cookie", &self.cookie).form(fields);
        send(header.into_iter().fold(post, |post, (name, value)| post.header(name, value)))
    }
}

/// Empty if the reply lacks it.
pub fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

/// The text between the first `before` and the next quote.
#[track_caller]
pub fn attribute_after<'a>(page: &'a Reply, before: &str) -> &'a str {
    let Some((_, rest)) = page.body.split_once(before) else { panic!("no {before} in {page:?}") };
    rest.split('"').next().unwrap()
}

fn token_in(page: &Reply) -> String {
    attribute_after(page, r#"name="csrf_token" value=""#).to_owned()
}

fn cookie_in(reply: &Reply) -> String {
    let Some((cookie, _)) = header(reply, "set-cookie").split_once(';') else { panic!("no cookie in {reply:?}") };
    cookie.to_owned()
}
