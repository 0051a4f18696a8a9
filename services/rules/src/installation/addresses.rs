//! Which addresses an organization, and the code in its jobs, may reach: public ones, and those that the installation
//! allows.

mod local;

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
pub use local::is_local;
use url::Host;

#[derive(Debug, Clone, Default)]
pub struct Allowed {
    /// The server runs with `--allow-local`.
    everything: bool,
    entries: Vec<Entry>,
}

/// It displays in the one form in which it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    Range(IpNet),
    Name(String),
    /// Every name below this one.
    Below(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EntryError {
    #[error(
        "{0:?} is not a host or a range. Give one such as git.corp.example, *.corp.example, 10.1.2.3 or 10.1.0.0/16, \
         without scheme, port or path."
    )]
    Unreadable(String),
    #[error("{given} is not the start of its range. Give {range} for the whole range, or {address} for one address.")]
    InsideRange { given: IpNet, range: IpNet, address: IpAddr },
}

impl Allowed {
    /// An entry that cannot be read allows nothing.
    pub fn new(allow_local: bool, entries: &[String]) -> Allowed {
        Allowed { everything: allow_local, entries: entries.iter().filter_map(|entry| entry.parse().ok()).collect() }
    }

    /// Whether `host`, which resolved to `address`, may be contacted there.
    pub fn admits(&self, host: &str, address: IpAddr) -> bool {
        !is_local(address) || self.lists(host, address)
    }

    pub fn lists(&self, host: &str, address: IpAddr) -> bool {
        let (host, address) = (host.trim_end_matches('.').to_ascii_lowercase(), address.to_canonical());
        self.everything || self.entries.iter().any(|entry| entry.covers(&host, address))
    }

    /// Paths on the server too.
    pub fn is_everything(&self) -> bool {
        self.everything
    }

    pub fn is_only_public(&self) -> bool {
        !self.everything && self.entries.is_empty()
    }
}

impl Entry {
    /// Whoever can set a name's address must not get at the cloud's credentials by it, nor with any name below a
    /// domain at the machine itself.
    fn covers(&self, host: &str, address: IpAddr) -> bool {
        match self {
            Entry::Range(range) => range.contains(&address),
            Entry::Name(name) => host == name && !is_of_platform(address),
            Entry::Below(name) => {
                let is_below = host.strip_suffix(name.as_str()).is_some_and(|start| start.ends_with('.'));
                is_below && !is_of_platform(address) && !address.is_loopback() && !address.is_unspecified()
            }
        }
    }
}

/// Where clouds hand a machine its credentials.
fn is_of_platform(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [169, 254, ..] | [168, 63, 129, 16] | [100, 100, 100, 200]),
        IpAddr::V6(address) => {
            address.is_unicast_link_local() || matches!(address.segments(), [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..])
        }
    }
}

impl FromStr for Entry {
    type Err = EntryError;

    fn from_str(text: &str) -> Result<Entry, EntryError> {
        let text = text.trim();
        if let Ok(address) = text.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>() {
            return Ok(Entry::Range(address.to_canonical().into()));
        }
        if let Ok(given) = text.parse::<IpNet>() {
            let (range, address) = (given.trunc(), given.addr());
            return if range == given {
                Ok(Entry::Range(range))
            } else {
                Err(EntryError::InsideRange { given, range, address })
            };
        }
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let below = text.strip_prefix("*.");
        match Host::parse(below.unwrap_or(text).trim_end_matches('.')) {
            Ok(Host::Domain(name)) if name.len() < 254 && name.split('.').all(is_label) => {
                Ok(if below.is_some() { Entry::Below(name) } else { Entry::Name(name) })
            }
            _ => Err(EntryError::Unreadable(text.to_owned())),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Entry::Range(range) if range.prefix_len() == range.max_prefix_len() => range.addr().fmt(f),
            Entry::Range(range) => range.fmt(f),
            Entry::Name(name) => f.write_str(name),
            Entry::Below(name) => write!(f, "*.{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_opens_what_it_names_and_nothing_beside_it() {
        let allowed =
            Allowed::new(false, &["10.1.0.0/16", "git.corp.example", "*.dev.example", "?"].map(str::to_owned));
        for (host, address, expected) in [
            ("any.example", "11.0.0.1", true),
            ("any.example", "10.1.255.1", true),
            ("any.example", "::ffff:10.1.0.1", true),
            ("any.example", "10.2.0.1", false),
            ("Git.Corp.Example.", "192.168.0.1", true),
            ("git.corp.example", "127.0.0.1", true),
            ("git.corp.example", "169.254.0.1", false),
            ("a.git.corp.example", "192.168.0.1", false),
            ("a.b.dev.example", "192.168.0.1", true),
            ("a.dev.example", "127.0.0.1", false),
            ("dev.example", "192.168.0.1", false),
            ("notdev.example", "192.168.0.1", false),
        ] {
            assert_eq!(allowed.admits(host, address.parse().unwrap()), expected, "{host} at {address}");
        }
    }

    #[test]
    fn an_entry_has_one_form_and_a_slip_is_refused() {
        let read = |text: &str| text.parse::<Entry>().map(|entry| entry.to_string());
        for (given, form) in [(" Git.Example. ", "git.example"), ("10.0.0.1/32", "10.0.0.1"), ("[FD00::1]", "fd00::1")]
        {
            assert_eq!(read(given).as_deref(), Ok(form));
        }
        for slip in ["", "*", "*.", "a.*.b", "https://a.example", "a.example:443", "10.1", "10.0.0.0/33", "a b"] {
            assert!(matches!(read(slip), Err(EntryError::Unreadable(_))), "{slip}");
        }
        assert!(read("10.1.2.3/8").unwrap_err().to_string().contains("10.0.0.0/8"));
    }
}
