//! Which network addresses are not public.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether `address` is anything but an ordinary host on the public internet.
pub fn is_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_local_v4(address),
        IpAddr::V6(address) => is_local_v6(address),
    }
}

fn is_local_v4(address: Ipv4Addr) -> bool {
    address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation()
        || matches!(
            address.octets(),
            [0, ..] // "This network", which reaches the machine itself.
                | [100, 64..=127, ..] // Carrier-grade NAT, also used inside clouds and VPNs.
                | [168, 63, 129, 16] // Azure's platform services, at an address that looks public.
                | [192, 0, 0, _] // Protocol assignments.
                | [192, 88, 99, _] // 6to4 relays.
                | [198, 18..=19, ..] // Benchmarking.
                | [224..=255, ..] // Multicast, reserved and broadcast.
        )
}

fn is_local_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_local_v4(embedded(high, low))
        }
        // Protocol assignments (Teredo among them), and documentation.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => true,
        [0x2000..=0x3fff, ..] => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(addresses: &str, expected: bool) {
        for address in addresses.split_whitespace() {
            assert_eq!(is_local(address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn special_ranges_are_local() {
        check("0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1", true);
        check("169.254.0.1 100.64.0.0 100.127.255.255 192.0.0.8 198.19.0.1 203.0.113.5 168.63.129.16", true);
        check("224.0.0.1 240.0.0.1 255.255.255.255", true);
        check(":: ::1 fe80::1 fec0::1 fc00::1 fd12::1 ff02::1 2001::1 2001:db8::1 64:ff9b:1::1", true);
    }

    #[test]
    fn their_neighbours_are_public() {
        check("9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255", false);
        check("2001:200::1 2600::1 2a00::1", false);
    }

    #[test]
    fn an_ipv4_address_inside_an_ipv6_one_decides() {
        check("::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::192.168.0.1 2002:7f00:1::", true);
        check("::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::", false);
    }
}
