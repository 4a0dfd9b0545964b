//! The actor's sockets. The standard library cannot bind without listening.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::IpAddr;
use std::os::fd::{AsRawFd, FromRawFd};
use std::{env, process};

const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;
const SHUT_WR: c_int = 1;
const SOCK_STREAM: c_int = 1;

unsafe extern "C" {
    safe fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    safe fn listen(socket: c_int, backlog: c_int) -> c_int;
    safe fn accept(socket: c_int, no_address: usize, no_length: usize) -> c_int;
    safe fn shutdown(socket: c_int, how: c_int) -> c_int;
    fn bind(socket: c_int, address: *const u8, length: u32) -> c_int;
    fn connect(socket: c_int, address: *const u8, length: u32) -> c_int;
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn own(descriptor: c_int) -> io::Result<File> {
    // SAFETY: the call that returned the descriptor has just opened it.
    check(descriptor).map(|descriptor| unsafe { File::from_raw_fd(descriptor) })
}

type Attach = unsafe extern "C" fn(c_int, *const u8, u32) -> c_int;

/// Opens a socket, and binds or connects it to the address in the runner's flags.
fn open(flags: &[String], ip: &str, attach: Attach) -> io::Result<File> {
    let value = |name: &str| flags.iter().find_map(|flag| flag.strip_prefix(name));
    let port: u16 = value("--port=").and_then(|port| port.parse().ok()).expect("a port");
    let port = port.to_be_bytes();
    let (family, rest) = match (value("--domain-socket="), value("--abstract-namespace")) {
        (Some(path), None) => (AF_UNIX, [path.as_bytes(), &[0]].concat()),
        (Some(name), Some(_)) => (AF_UNIX, [&[0], name.as_bytes()].concat()),
        (None, _) => match ip.parse().unwrap_or_else(|_| IpAddr::from([127, 0, 0, 1])) {
            IpAddr::V4(ip) => (AF_INET, [&port[..], &ip.octets(), &[0; 8]].concat()),
            IpAddr::V6(ip) => (AF_INET6, [&port[..], &[0; 4], &ip.octets(), &[0; 4]].concat()),
        },
    };
    let address = [&family.to_ne_bytes()[..], &rest].concat();
    let socket = own(socket(family.into(), SOCK_STREAM, 0))?;
    // SAFETY: the pointer and length are those of `address`.
    check(unsafe { attach(socket.as_raw_fd(), address.as_ptr(), address.len() as u32) })?;
    Ok(socket)
}

fn identity() -> String {
    env::var("ID").unwrap_or_default()
}

pub fn call(flags: &[String]) -> io::Result<()> {
    let mut connection = open(flags, "", connect)?;
    let mut answer = String::new();
    connection.write_all(b"?")?;
    connection.read_to_string(&mut answer)?;
    match answer == format!("!{}", identity()) {
        true => Ok(()),
        false => Err(io::Error::other(format!("the wrong server answered: {answer:?}"))),
    }
}

pub fn pour(flags: &[String], bytes: usize) -> io::Result<()> {
    let mut connection = open(flags, "", connect)?;
    let mut answer = String::new();
    let block = vec![0; 256 << 10];
    for sent in (0..bytes).step_by(block.len()) {
        connection.write_all(&block[..block.len().min(bytes - sent)])?;
    }
    check(shutdown(connection.as_raw_fd(), SHUT_WR))?;
    connection.read_to_string(&mut answer)?;
    if answer == bytes.to_string() { Ok(()) } else { Err(io::Error::other(answer)) }
}

pub fn await_reset(flags: &[String]) -> io::Result<()> {
    let mut connection = open(flags, "", connect)?;
    let mut answer = Vec::new();
    connection.write_all(b"??")?;
    match connection.read_to_end(&mut answer) {
        Err(error) if error.kind() == io::ErrorKind::ConnectionReset && answer == b"!" => Ok(()),
        other => Err(io::Error::other(format!("{other:?} after {answer:?}"))),
    }
}

pub struct Server {
    flags: Vec<String>,
    /// The newest is the one in use.
    sockets: Vec<File>,
}

impl Server {
    pub fn new(flags: &[String]) -> Self {
        Self { flags: flags.to_vec(), sockets: Vec::new() }
    }

    pub fn bind(&mut self, ip: &str) -> io::Result<()> {
        open(&self.flags, ip, bind).map(|socket| self.sockets.push(socket))
    }

    fn socket(&mut self) -> io::Result<c_int> {
        if self.sockets.is_empty() {
            self.bind("")?;
        }
        Ok(self.sockets[self.sockets.len() - 1].as_raw_fd())
    }

    pub fn listen(&mut self) -> io::Result<()> {
        check(listen(self.socket()?, 16)).map(drop)
    }

    fn next_client(&mut self) -> io::Result<File> {
        self.listen()?;
        own(accept(self.socket()?, 0, 0))
    }

    pub fn count(&mut self) -> io::Result<()> {
        let mut connection = io::BufReader::with_capacity(256 << 10, self.next_client()?);
        let count = io::copy(&mut connection, &mut io::sink())?;
        connection.get_mut().write_all(count.to_string().as_bytes())
    }

    /// Closing with a byte unread is a reset.
    pub fn abort(&mut self) -> io::Result<()> {
        let mut connection = self.next_client()?;
        connection.read_exact(&mut [0])?;
        connection.write_all(b"!")
    }

    /// The server closes first, so that its port is the one left in TIME_WAIT.
    pub fn accept(&mut self, anyone: bool) -> io::Result<()> {
        let mut connection = self.next_client()?;
        match connection.read(&mut [0])? {
            0 if anyone => self.accept(anyone),
            0 => process::exit(9),
            _ => connection.write_all(format!("!{}", identity()).as_bytes()),
        }
    }
}
