//! The kernel's `sock_diag` netlink interface, as far as it tells of listening sockets.

use super::tcp_socket::TcpSocket;
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};
use std::cell::RefCell;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;

const HEADER_BYTES: usize = 16;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const STATE_LISTEN: u8 = 10;
const NO_COOKIE: [u8; 8] = [0xff; 8];
const UNIX_MESSAGE_BYTES: usize = 16;
const UDIAG_SHOW_NAME: u32 = 1;
const UNIX_DIAG_NAME: u16 = 0;
/// The largest message that the kernel sends.
const REPLY_BYTES: usize = 32 << 10;

pub(super) struct Diag {
    socket: OwnedFd,
    replies: RefCell<Vec<u8>>,
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

impl Diag {
    pub fn open() -> io::Result<Self> {
        let family = AddressFamily::NETLINK;
        let protocol = Some(netlink::SOCK_DIAG);
        let socket = net::socket_with(family, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol)?;
        Ok(Self { socket, replies: RefCell::new(vec![0; REPLY_BYTES]) })
    }

    /// The socket that a connection to `address` would reach.
    pub fn look_up(&self, address: SocketAddr) -> io::Result<Option<TcpSocket>> {
        let mut found = None;
        self.ask(&tcp_request(address), false, |reply| found = tcp_listener(reply))?;
        Ok(found)
    }

    pub fn tcp_sockets(&self, port: u16) -> io::Result<Vec<TcpSocket>> {
        let mut found = Vec::new();
        for any in [IpAddr::from([0u8; 4]), IpAddr::from([0u8; 16])] {
            let request = tcp_request((any, port).into());
            self.ask(&request, true, |reply| found.extend(tcp_listener(reply)))?;
        }
        found.retain(|socket| socket.address.port() == port);
        Ok(found)
    }

    /// The names of the listening Unix sockets, with `@` for NUL as in `/proc/net/unix`.
    pub fn unix_names(&self) -> io::Result<Vec<String>> {
        // A unix_diag_req.
        let mut request = vec![libc::AF_UNIX as u8, 0, 0, 0];
        request
            .extend([1 << STATE_LISTEN, 0, UDIAG_SHOW_NAME].map(u32::to_ne_bytes).as_flattened());
        request.extend(NO_COOKIE);
        let mut names = Vec::new();
        self.ask(&request, true, |reply| names.extend(unix_name(reply)))?;
        Ok(names)
    }

    fn ask(&self, request: &[u8], dump: bool, mut each: impl FnMut(&[u8])) -> io::Result<()> {
        let flags = libc::NLM_F_REQUEST | if dump { libc::NLM_F_DUMP } else { 0 };
        let mut message = ((HEADER_BYTES + request.len()) as u32).to_ne_bytes().to_vec();
        message.extend([SOCK_DIAG_BY_FAMILY, flags as u16].map(u16::to_ne_bytes).as_flattened());
        message.resize(HEADER_BYTES, 0);
        message.extend(request);
        retry_on_intr(|| net::send(&self.socket, &message, SendFlags::empty()))?;

        let mut buffer = self.replies.borrow_mut();
        loop {
            let (read, _) =
                retry_on_intr(|| net::recv(&self.socket, &mut buffer[..], RecvFlags::empty()))?;
            let mut rest = &buffer[..read];
            while let (Some(length), Some(kind)) = (field(rest, 0), field(rest, 4)) {
                let length = u32::from_ne_bytes(length) as usize;
                let body = rest.get(HEADER_BYTES..length).ok_or(Errno::BADMSG)?;
                if u16::from_ne_bytes(kind) != SOCK_DIAG_BY_FAMILY {
                    // Both an error and the end of a dump carry a status.
                    return match field(body, 0).map_or(0, i32::from_ne_bytes).saturating_neg() {
                        0 | libc::ENOENT => Ok(()),
                        // An IPv6 question to a kernel without IPv6.
                        libc::EINVAL if request[0] == libc::AF_INET6 as u8 => Ok(()),
                        error => Err(io::Error::from_raw_os_error(error)),
                    };
                }
                each(body);
                rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            }
            if !dump {
                return Ok(());
            }
        }
    }
}

/// An `inet_diag_req_v2` for listeners whose own address is `address`.
fn tcp_request(address: SocketAddr) -> Vec<u8> {
    let (family, mut ip) = match address.ip() {
        IpAddr::V4(ip) => (libc::AF_INET, ip.octets().to_vec()),
        IpAddr::V6(ip) => (libc::AF_INET6, ip.octets().to_vec()),
    };
    ip.resize(16, 0);
    let head = [family as u8, libc::IPPROTO_TCP as u8, 0, 0];
    let states = (1u32 << STATE_LISTEN).to_ne_bytes();
    let port = address.port().to_be_bytes();
    let peer_port = [0; 2];
    let interface = [0; 4];
    [&head[..], &states, &port, &peer_port, &ip, &ip, &interface, &NO_COOKIE].concat()
}

/// Reads an `inet_diag_msg`.
fn tcp_listener(reply: &[u8]) -> Option<TcpSocket> {
    let [family, state] = field(reply, 0)?;
    let ip = match i32::from(family) {
        libc::AF_INET => IpAddr::from(field::<4>(reply, 8)?),
        _ => IpAddr::from(field::<16>(reply, 8)?),
    };
    let address = (ip, u16::from_be_bytes(field(reply, 4)?)).into();
    let inode = u32::from_ne_bytes(field(reply, 68)?).into();
    (state == STATE_LISTEN).then_some(TcpSocket { address, inode })
}

/// Reads a `unix_diag_msg`, whose first attribute is the name if the socket has one.
fn unix_name(reply: &[u8]) -> Option<String> {
    let attribute = reply.get(UNIX_MESSAGE_BYTES..)?;
    let length = u16::from_ne_bytes(field(attribute, 0)?);
    let is_name = u16::from_ne_bytes(field(attribute, 2)?) == UNIX_DIAG_NAME;
    let name = attribute.get(4..length.into()).filter(|_| is_name)?;
    Some(String::from_utf8_lossy(name).replace('\0', "@"))
}
