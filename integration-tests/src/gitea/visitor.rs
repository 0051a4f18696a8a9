//! A browser's requests to one site over plain HTTP, with its cookies.

use std::collections::BTreeMap;

use reqwest::blocking::RequestBuilder;

use crate::{Reply, request, send};

#[derive(Clone)]
pub struct Visitor {
    site: String,
    cookies: BTreeMap<String, String>,
}

impl Visitor {
    pub fn at(site: &str) -> Visitor {
        Visitor { site: site.to_owned(), cookies: BTreeMap::new() }
    }

    /// `address` is a path, or a whole URL of the site. No redirect is followed.
    #[track_caller]
    pub fn get(&mut self, address: &str) -> Reply {
        self.send(request("GET", &self.url(address)))
    }

    #[track_caller]
    pub fn post(&mut self, address: &str, fields: &[(&str, &str)]) -> Reply {
        self.send(request("POST", &self.url(address)).form(fields))
    }

    /// Empty if there is none.
    pub fn cookie(&self, name: &str) -> &str {
        self.cookies.get(name).map_or("", String::as_str)
    }

    #[track_caller]
    fn url(&self, address: &str) -> String {
        let path = address.strip_prefix(&self.site).unwrap_or(address);
        assert!(path.starts_with('/'), "{address} is not on {}", self.site);
        format!("{}{path}", self.site)
    }

    #[track_caller]
    fn send(&mut self, call: RequestBuilder) -> Reply {
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let reply = send(call.header("cookie", cookies.join("; ")));
        let set = reply.headers.get_all("set-cookie").into_iter().filter_map(|header| header.to_str().ok());
        let pairs = set.filter_map(|header| header.split(';').next()?.split_once('='));
        self.cookies.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        reply
    }
}
