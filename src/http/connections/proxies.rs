//! Finds the client's address for a request that may have come through proxies.

use std::net::IpAddr;

use ipnet::IpNet;
use poem::{Request, http::HeaderMap};

pub fn peer(request: &Request) -> IpAddr {
    request.remote_addr().as_socket_addr().map_or(IpAddr::from([0; 4]), |peer| peer.ip().to_canonical())
}

/// Follows X-Forwarded-For back from the peer for as long as a trusted proxy vouches for the next hop.
pub fn client_address(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map(read_hop);
    let mut client = peer;
    while trusted.iter().any(|network| network.contains(&client))
        && let Some(Some(hop)) = hops.next()
    {
        client = hop.to_canonical();
    }
    client
}

fn read_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| hop.parse::<std::net::SocketAddr>().ok().map(|with_port| with_port.ip()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::PRIVATE_NETWORKS;

    #[test]
    fn a_public_address_cannot_name_another() {
        let forged = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), "10.0.0.1".parse().unwrap())]);
        for (peer, is_private) in
            [("172.17.0.1", true), ("fd00::1", true), ("172.32.0.1", false), ("2001:db8::1", false)]
        {
            let peer = peer.parse().unwrap();
            assert_eq!(client_address(peer, &forged, &PRIVATE_NETWORKS) != peer, is_private);
        }
    }
}
