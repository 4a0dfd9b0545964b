//! The least that a test program has to do, in the place of a product's own. It knows one call,
//! `testVoid`, in the binary protocol. Its lack of the compact protocol is the example's known
//! failure.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::ExitCode;

const CALL: u8 = 1;
const REPLY: u8 = 2;

// Two of the bits of a client's exit status.
const BASE_TYPES_FAILED: u8 = 1;
const SETUP_FAILED: u8 = 64;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let flag = |name: &str| args.iter().find_map(|arg| arg.strip_prefix(name));
    if flag("--protocol=") != Some("binary") {
        eprintln!("only --protocol=binary is implemented");
        return SETUP_FAILED.into();
    }
    let framed = flag("--transport=") == Some("framed");
    let host = flag("--host=").unwrap_or("127.0.0.1");
    let address = format!("{host}:{}", flag("--port=").unwrap_or("9090"));
    let (outcome, failure) = match args.first().map(String::as_str) {
        Some("server") => (serve(&address, framed), SETUP_FAILED),
        _ => (call(&address, framed), BASE_TYPES_FAILED),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(failure, |()| 0).into()
}

/// Runs until it is killed.
fn serve(address: &str, framed: bool) -> io::Result<()> {
    for stream in TcpListener::bind(address)?.incoming() {
        let mut stream = stream?;
        // One connection is the runner's, which hangs up as soon as it is accepted.
        if expect(&mut stream, &message(CALL, framed)).is_ok() {
            stream.write_all(&message(REPLY, framed))?;
        }
    }
    Ok(())
}

fn call(address: &str, framed: bool) -> io::Result<()> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(&message(CALL, framed))?;
    expect(&mut stream, &message(REPLY, framed))
}

/// Version and kind, the method's name, sequence number 1, and a struct without fields.
fn message(kind: u8, framed: bool) -> Vec<u8> {
    let body = [&[0x80, 1, 0, kind][..], b"\0\0\0\x08testVoid", &[0, 0, 0, 1], &[0]].concat();
    if framed { [&(body.len() as u32).to_be_bytes()[..], &body].concat() } else { body }
}

fn expect(stream: &mut TcpStream, expected: &[u8]) -> io::Result<()> {
    let mut received = vec![0; expected.len()];
    stream.read_exact(&mut received)?;
    if received != expected {
        return Err(io::Error::other(format!("expected {expected:02x?}, got {received:02x?}")));
    }
    Ok(())
}
