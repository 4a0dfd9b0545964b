//! Listening sockets from the tables in `/proc/net`, for kernels without `sock_diag`.

use super::tcp_socket::TcpSocket;
use std::fs;
use std::io;
use std::net::IpAddr;

const TCP_LISTEN: &str = "0A";
const UNIX_ACCEPTING: &str = "00010000";

pub(super) fn tcp_sockets(port: u16) -> io::Result<Vec<TcpSocket>> {
    let ipv6 = fs::read_to_string("/proc/self/net/tcp6").unwrap_or_default();
    let ipv4 = fs::read_to_string("/proc/self/net/tcp")?;
    let all = ipv4.lines().chain(ipv6.lines()).filter_map(tcp_listener);
    // The table does not say whether `::` includes IPv4. By default it does.
    Ok(all.filter(|socket| socket.address.port() == port).map(TcpSocket::seen_over_ipv4).collect())
}

fn tcp_listener(line: &str) -> Option<TcpSocket> {
    let columns: Vec<_> = line.split_whitespace().collect();
    let [_, local, _, TCP_LISTEN, _, _, _, _, _, inode, ..] = columns[..] else { return None };
    let (ip, port) = local.split_once(':')?;
    // Each group of four bytes is printed as a number in the machine's own byte order.
    let word = |start| u32::from_str_radix(ip.get(start..start + 8)?, 16).ok();
    let bytes: Vec<_> = (0..).step_by(8).map_while(word).flat_map(u32::to_ne_bytes).collect();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(ipv4) => IpAddr::from(ipv4),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    let address = (ip, u16::from_str_radix(port, 16).ok()?).into();
    Some(TcpSocket { address, inode: inode.parse().ok()? })
}

pub(super) fn unix_names() -> io::Result<Vec<String>> {
    let table = fs::read("/proc/self/net/unix")?;
    let name = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, UNIX_ACCEPTING, _, _, _, ref name @ ..] => Some(name.join(" ")),
        _ => None,
    };
    Ok(String::from_utf8_lossy(&table).lines().filter_map(name).collect())
}
