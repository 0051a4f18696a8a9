//! Where a submodule is fetched from, and with what. Whoever can commit chooses its address.

use url::{Host, Url};

use crate::git::location::{Place, Protocol};
use crate::git::{GitError, Location, Remote};

const SSH_PORT: u16 = 22;

/// The holder's credentials and host key go only to its own protocol, host and port. The rule for addresses stays.
pub(super) fn remote_for(holder: &Remote, url: &str) -> Result<Remote, GitError> {
    let is_relative = url.starts_with("./") || url.starts_with("../");
    let (mut location, written) =
        Location::parse(&if is_relative { resolve(&holder.location, url) } else { url.into() })?;
    if let Some(rewritten) = over_http(&location, &holder.location) {
        location = Location::parse(&rewritten)?.0;
    }
    let is_same_origin = match (origin(&holder.location), origin(&location)) {
        (Some(_), None) => return Err(GitError::SubmoduleOnServer),
        (own, other) => own == other,
    };
    if location.is_ssh() && !is_same_origin {
        return Err(GitError::SubmoduleOverSsh { location: location.to_string() });
    }
    Ok(Remote {
        credentials: holder.credentials.clone().filter(|_| is_same_origin).or(written),
        host_key: holder.host_key.clone().filter(|_| is_same_origin),
        allowed: holder.allowed.clone(),
        location,
    })
}

/// None for a path.
fn origin(location: &Location) -> Option<(Protocol, &Host, u16)> {
    let Place::Network { protocol, host } = &location.place else { return None };
    let port = Url::parse(&location.git_url).ok().and_then(|url| url.port_or_known_default());
    Some((*protocol, host, port.unwrap_or(if location.is_ssh() { SSH_PORT } else { 0 })))
}

/// As git does it: the holder's address counts as a directory.
fn resolve(holder: &Location, relative: &str) -> String {
    let mut address = holder.to_string().trim_end_matches('/').to_owned();
    for name in relative.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            let kept = address.rfind('/').or_else(|| address.rfind(':').map(|colon| colon + 1));
            address.truncate(kept.unwrap_or_default());
        } else {
            address = if address.ends_with(':') { format!("{address}{name}") } else { format!("{address}/{name}") };
        }
    }
    address
}

/// People list their own forge by its SSH address, while a repository that is connected with a token has no key.
fn over_http(location: &Location, holder: &Location) -> Option<String> {
    let (Protocol::Ssh, host, _) = origin(location)? else { return None };
    let (Protocol::Https | Protocol::Http, own_host, _) = origin(holder)? else { return None };
    let shown = location.to_string();
    let (_, path) = match shown.strip_prefix("ssh://") {
        Some(rest) => rest.split_once('/')?,
        None => shown.split_once(&format!("{host}:"))?,
    };
    let own = Url::parse(&holder.git_url).ok()?.origin().ascii_serialization();
    (host == own_host).then(|| format!("{own}/{}", path.trim_start_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Credentials;

    /// The address, and whether the holder's credentials go there. Nothing is contacted.
    fn check(holder: &str, url: &str) -> Result<(String, bool), GitError> {
        let credentials = Some(Credentials::Token { username: None, token: "secret".to_owned() });
        let location = Location::parse(holder).unwrap().0;
        let holder = Remote { location, credentials, host_key: None, allowed: Default::default() };
        remote_for(&holder, url).map(|remote| (remote.location.to_string(), remote.credentials == holder.credentials))
    }

    #[test]
    fn f18_credentials_stay_with_their_protocol_host_and_port() {
        let holder = "https://git.example/team/infra.git";
        for (url, address, has_credentials) in [
            ("../modules.git", "https://git.example/team/modules.git", true),
            ("https://GIT.example:443/other/a", "https://git.example/other/a", true),
            ("git@git.example:team/a.git", "https://git.example/team/a.git", true),
            ("ssh://git@git.example:2222/team/a.git", "https://git.example/team/a.git", true),
            ("https://other.example/a", "https://other.example/a", false),
            ("https://git.example:8443/a", "https://git.example:8443/a", false),
            ("http://git.example/a", "http://git.example/a", false),
            ("https://git.example@other.example/a", "https://other.example/a", false),
            ("../../../other.example/a", "https://other.example/a", false),
        ] {
            assert_eq!(check(holder, url), Ok((address.to_owned(), has_credentials)), "{url}");
        }
        assert_eq!(check("git@git.example:infra.git", "../a.git"), Ok(("git@git.example:a.git".to_owned(), true)));
        assert_eq!(check("/srv/git/infra", "../a").unwrap().0, "/srv/git/a");
        assert_eq!(check(holder, "/srv/git/a"), Err(GitError::SubmoduleOnServer));
        assert!(matches!(check(holder, "git@other.example:a"), Err(GitError::SubmoduleOverSsh { .. })));
    }
}
