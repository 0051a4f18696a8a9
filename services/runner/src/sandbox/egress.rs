//! Where the proxy takes a job.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use interlock_protocol::runner::Job;
use interlock_rules::installation::addresses::{Allowed, is_local};
use url::{Host, Url};

pub struct Egress {
    allowed: Allowed,
    /// Where a job reads shared outputs.
    server: Option<Url>,
    upstream: Upstream,
}

/// The runner's own proxy settings.
#[derive(Default)]
struct Upstream {
    for_tunnels: Option<Url>,
    for_plain_http: Option<Url>,
    exceptions: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Destination {
    pub host: Host,
    pub port: u16,
    pub is_tunnel: bool,
}

/// An address that a destination resolves to.
#[derive(Debug, Clone, Copy)]
pub struct Found {
    pub address: IpAddr,
    /// It is the runner's machine, however public the address.
    pub is_own: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Route<'a> {
    /// To the addresses that were judged, and to no others.
    Direct,
    Through(&'a Url),
    Barred,
    NotFound,
}

impl Egress {
    pub fn new(job: &Job, allow_local: bool) -> Egress {
        let setting = |name: &str| std::env::var(name).or_else(|_| std::env::var(name.to_lowercase())).ok();
        let proxy = |name| {
            let text = setting(name)?;
            Url::parse(&if text.contains("://") { text } else { format!("http://{text}") }).ok()
        };
        let exceptions = setting("NO_PROXY").unwrap_or_default().to_lowercase();
        Egress {
            allowed: Allowed::new(allow_local, &job.allowed_addresses),
            server: Url::parse(&job.server_url).ok(),
            upstream: Upstream { for_tunnels: proxy("HTTPS_PROXY"), for_plain_http: proxy("HTTP_PROXY"), exceptions },
        }
    }

    pub fn local_server(&self) -> Option<SocketAddr> {
        let server = self.server.as_ref()?;
        let address: IpAddr = match server.host()? {
            Host::Domain(name) => (name == "localhost").then_some(Ipv4Addr::LOCALHOST)?.into(),
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        address.is_loopback().then_some(SocketAddr::new(address, server.port_or_known_default()?))
    }

    /// One barred address bars the name.
    pub fn route(&self, to: &Destination, found: &[Found]) -> Route<'_> {
        let name = to.host.to_string();
        let is_server = |url: &Url| url.host_str() == Some(&name) && url.port_or_known_default() == Some(to.port);
        let is_allowed = |found: &Found| match found.is_own {
            true => self.allowed.lists(&name, found.address),
            false => self.allowed.admits(&name, found.address),
        };
        if !self.server.as_ref().is_some_and(is_server) && !found.iter().all(is_allowed) {
            return Route::Barred;
        }
        match self.upstream.proxy_for(to).filter(|_| !found.iter().any(|found| is_local(found.address))) {
            Some(proxy) => Route::Through(proxy),
            None if found.is_empty() => Route::NotFound,
            None => Route::Direct,
        }
    }
}

impl Upstream {
    fn proxy_for(&self, to: &Destination) -> Option<&Url> {
        let name = format!(".{}", to.host);
        let covers =
            |entry: &str| entry == "*" || name.ends_with(&format!(".{}", entry.trim_start_matches(['*', '.'])));
        let proxy = if to.is_tunnel { &self.for_tunnels } else { &self.for_plain_http };
        proxy.as_ref().filter(|_| !self.exceptions.split(',').map(str::trim).filter(|it| !it.is_empty()).any(covers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn egress(upstream: Upstream) -> Egress {
        let allowed = Allowed::new(false, &["10.1.0.0/16".to_owned()]);
        Egress { allowed, server: Url::parse("https://interlock.example").ok(), upstream }
    }

    /// An address that ends in `.9` is the runner's own.
    fn route<'a>(egress: &'a Egress, host: &str, port: u16, addresses: &str) -> Route<'a> {
        let found = |text: &str| Found { address: text.parse().unwrap(), is_own: text.ends_with(".9") };
        let to = Destination { host: Host::parse(host).unwrap(), port, is_tunnel: true };
        egress.route(&to, &addresses.split_whitespace().map(found).collect::<Vec<_>>())
    }

    #[test]
    fn p9_a_job_reaches_public_addresses_its_server_and_what_is_allowed() {
        let egress = egress(Upstream::default());
        for (host, port, addresses, expected) in [
            ("api.example", 443, "11.0.0.1", Route::Direct),
            ("api.example", 443, "10.1.2.3", Route::Direct),
            ("interlock.example", 443, "10.2.0.1", Route::Direct),
            ("interlock.example", 5432, "10.2.0.1", Route::Barred),
            ("api.example", 443, "11.0.0.1 127.0.0.1", Route::Barred),
            ("api.example", 80, "169.254.169.254", Route::Barred),
            ("api.example", 80, "::ffff:10.2.0.1", Route::Barred),
            ("api.example", 22, "11.0.0.9", Route::Barred),
            ("api.example", 443, "", Route::NotFound),
        ] {
            assert_eq!(route(&egress, host, port, addresses), expected, "{host}:{port} at {addresses}");
        }
    }

    #[test]
    fn the_runners_own_proxy_is_used_and_opens_nothing() {
        let proxy = Url::parse("http://proxy.example:3128").unwrap();
        let exceptions = "localhost, .corp.example".to_owned();
        let egress = egress(Upstream { for_tunnels: Some(proxy.clone()), for_plain_http: None, exceptions });
        assert_eq!(route(&egress, "notcorp.example", 443, ""), Route::Through(&proxy));
        assert_eq!(route(&egress, "git.corp.example", 443, "11.0.0.1"), Route::Direct);
        assert_eq!(route(&egress, "api.example", 443, "10.2.0.1"), Route::Barred);
    }
}
