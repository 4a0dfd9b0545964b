//! A listening TCP socket, as the kernel tells of it.

use std::net::{Ipv4Addr, SocketAddr};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TcpSocket {
    pub address: SocketAddr,
    pub inode: u64,
}

impl TcpSocket {
    /// For a socket that takes IPv4, even if it is bound to `::`.
    pub fn seen_over_ipv4(mut self) -> Self {
        if self.address.ip().is_unspecified() {
            self.address.set_ip(Ipv4Addr::UNSPECIFIED.into());
        }
        self
    }
}
