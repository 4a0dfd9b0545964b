//! Fails the check of types if that has stopped seeing what it is there to see.

const _: () = assert!(option_env!("CARGO_PKG_VERSION").is_none(), "Cargo's variables are set");

#[expect(clippy::disallowed_methods)]
pub fn fails_on_fuchsia(stream: &std::net::TcpStream) -> std::io::Result<()> {
    stream.set_nonblocking(true)
}
