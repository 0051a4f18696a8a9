//! The address that an attempt comes from.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use ipnet::IpNet;

/// A proxy, or a range of them, whose `X-Forwarded-For` is believed.
#[derive(Debug, Clone, Copy)]
pub struct TrustedProxy(IpNet);

#[derive(Debug, thiserror::Error)]
#[error("give an address or a range, such as 10.0.0.7 or 10.0.0.0/24")]
pub struct NotARange;

impl FromStr for TrustedProxy {
    type Err = NotARange;

    fn from_str(text: &str) -> Result<TrustedProxy, NotARange> {
        let text = text.trim();
        text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map(TrustedProxy).map_err(|_| NotARange)
    }
}

/// The nearest hop that is no trusted proxy: whatever stands before it in the header, that hop could have made up.
/// For IPv6 it is the hop's /64, all of which one subscriber holds.
pub fn of(peer: IpAddr, forwarded_for: &str, proxies: &[TrustedProxy]) -> String {
    let mut hops = forwarded_for.rsplit(',').map_while(parse_hop);
    let mut address = peer.to_canonical();
    while proxies.iter().any(|proxy| proxy.0.contains(&address)) {
        let Some(hop) = hops.next() else { break };
        address = hop.to_canonical();
    }
    match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(_) => IpNet::new_assert(address, 64).trunc().to_string(),
    }
}

fn parse_hop(text: &str) -> Option<IpAddr> {
    let text = text.trim();
    text.parse().ok().or_else(|| text.parse::<SocketAddr>().ok().map(|socket| socket.ip()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_names_another_address() {
        let proxies = ["10.0.0.0/24".parse().unwrap(), "10.9.9.9".parse().unwrap()];
        for (peer, header, expected) in [
            ("192.0.2.1", "192.0.2.2", "192.0.2.1"),
            ("10.0.0.1", "192.0.2.9, 192.0.2.2", "192.0.2.2"),
            ("::ffff:10.0.0.1", "192.0.2.9,192.0.2.2:4711, 10.9.9.9", "192.0.2.2"),
            ("10.0.0.1", "192.0.2.9, unknown", "10.0.0.1"),
            ("10.0.0.1", "", "10.0.0.1"),
            ("2001:db8:1:2:3::4", "", "2001:db8:1:2::/64"),
        ] {
            assert_eq!(of(peer.parse().unwrap(), header, &proxies), expected, "{peer} {header}");
        }
    }
}
