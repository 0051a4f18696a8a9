//! The addresses of pages. Names and ids hold nothing that a path must escape.

use actix_web::HttpRequest;
use actix_web::http::Method;

/// The pages of one organization.
#[derive(Debug, Clone)]
pub struct Org {
    home: String,
}

impl Org {
    pub fn new(name: &str) -> Org {
        Org { home: format!("/orgs/{name}") }
    }

    pub fn home(&self) -> &str {
        &self.home
    }

    pub fn workspaces(&self) -> String {
        format!("{}/workspaces", self.home)
    }

    pub fn inventory(&self) -> String {
        format!("{}/inventory", self.home)
    }

    pub fn drift(&self) -> String {
        format!("{}/drift", self.home)
    }

    pub fn runners(&self) -> String {
        format!("{}/runners", self.home)
    }

    pub fn commit(&self, hash: &str) -> String {
        format!("{}/commits/{hash}", self.home)
    }

    pub fn workspace(&self, name: &str) -> String {
        format!("{}/workspaces/{name}", self.home)
    }

    pub fn run(&self, id: &str) -> String {
        format!("{}/runs/{id}", self.home)
    }

    pub fn requests(&self) -> String {
        format!("{}/requests", self.home)
    }

    pub fn request(&self, id: &str) -> String {
        format!("{}#request-{id}", self.requests())
    }

    pub fn settings(&self) -> String {
        format!("{}/settings", self.home)
    }

    pub fn audit(&self) -> String {
        format!("{}/audit", self.home)
    }

    pub fn events(&self) -> String {
        format!("{}/audit/events", self.home)
    }

    /// The audit events that match one filter.
    pub fn events_of(&self, filter: &str, value: &str) -> String {
        with_query(&self.events(), &[(filter, value)])
    }
}

/// Empty values are left out.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let given = pairs.iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// The page that a request is for, or on which its form stands.
pub fn return_address(request: &HttpRequest) -> String {
    match request.uri().path_and_query() {
        Some(address) if request.method() == Method::GET => address.to_string(),
        _ => page_of_form(request.path()),
    }
}

fn page_of_form(action: &str) -> String {
    match action.split('/').collect::<Vec<_>>()[..] {
        ["", "orgs", org, "runs", run, ..] => Org::new(org).run(run),
        ["", "orgs", org, "workspaces", workspace, ..] => Org::new(org).workspace(workspace),
        ["", "orgs", org, "pulls", repo, number, ..] => Org::new(org).pull(repo, number),
        ["", "orgs", org, "drift", ..] => Org::new(org).drift(),
        ["", "orgs", org, "runners", ..] => Org::new(org).runners(),
        ["", "orgs", org, "requests", ..] => Org::new(org).requests(),
        ["", "orgs", org, "commits", commit, ..] => Org::new(org).commit(commit),
        ["", "orgs", org, "audit", ..] => format!("{}/streams", Org::new(org).audit()),
        ["", "orgs", org, "settings", ..] => Org::new(org).settings(),
        ["", "admin", area, ..] => format!("/admin/{area}"),
        _ => "/".to_owned(),
    }
}

/// `address`, if no browser could read it as another site's. They take `\` for `/`, and drop tabs and line breaks.
pub fn local(address: &str) -> Option<&str> {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (is_plain && address.starts_with('/') && !address.starts_with("//")).then_some(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_leads_only_to_this_site() {
        assert_eq!(local("/orgs/a/audit?pattern=%2A"), Some("/orgs/a/audit?pattern=%2A"));
        for address in ["", "//example.com", "/\\example.com", "/\t/example.com", "https://example.com", "/a\r\nb: c"] {
            assert_eq!(local(address), None, "{address:?}");
        }
    }

    #[test]
    fn a_form_leads_back_to_its_page() {
        assert_eq!(page_of_form("/orgs/a/runs/r1/sign-off"), "/orgs/a/runs/r1");
        assert_eq!(page_of_form("/orgs/a/workspaces/w/candidates/c/adopt"), "/orgs/a/workspaces/w");
        assert_eq!(page_of_form("/orgs/a/requests/q/approve"), "/orgs/a/requests");
        assert_eq!(page_of_form("/logout"), "/");
    }

    #[test]
    fn text_in_a_query_stays_one_value() {
        assert_eq!(with_query("/p", &[("pattern", "a&b=#\""), ("kind", "")]), "/p?pattern=a%26b%3D%23%22");
        assert_eq!(with_query("/p", &[("kind", "")]), "/p");
    }
}
