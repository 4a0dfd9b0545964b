//! A connected socket, with or without TLS.

use super::socket::TimedSocket;
use super::tls;
use socket2::Socket;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::time::Duration;

trait ReadWrite: Read + Write {}

impl<T: Read + Write> ReadWrite for T {}

/// An operation that has failed with `TimedOut` can be tried again with nothing lost.
pub struct Stream {
    socket: TimedSocket,
    tls: Option<rustls::Connection>,
    ends_in_reset: bool,
}

impl Stream {
    pub fn new(socket: Socket, tls: Option<&tls::Config>) -> io::Result<Self> {
        let tls = tls.map(tls::Config::connection).transpose()?;
        Ok(Self { socket: TimedSocket(socket), tls, ends_in_reset: false })
    }

    /// Limits each later wait to read or write. `None` lifts the limit.
    pub fn set_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.socket.0.set_read_timeout(timeout)?;
        self.socket.0.set_write_timeout(timeout)
    }

    /// Finishes the TLS handshake, which otherwise happens at the first read or write.
    pub fn handshake(&mut self) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return Ok(()) };
        if tls.is_handshaking()
            && let Err(error) = tls.complete_io(&mut self.socket)
            && error.kind() != ErrorKind::UnexpectedEof
        {
            return Err(tls::explain(error));
        }
        if tls.is_handshaking() {
            let message = "the connection closed during the TLS handshake";
            return Err(io::Error::new(ErrorKind::ConnectionAborted, message));
        }
        Ok(())
    }

    /// Whether the two sides have got as far as to agree on a version of TLS.
    pub fn has_begun_tls(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.protocol_version().is_some())
    }

    /// Tells the other side that nothing more will come. It can still send.
    pub fn close_for_writing(&mut self) {
        // If the connection is gone, the next read says so.
        let _ = self.send_close_notify();
        let _ = self.socket.0.shutdown(Shutdown::Write);
    }

    /// Makes the end of this connection a reset. Only TCP has those, and Fuchsia refuses the option.
    #[allow(clippy::disallowed_methods, reason = "the caller gets Fuchsia's refusal as an error")]
    pub fn reset_when_dropped(&mut self) -> io::Result<()> {
        if self.socket.0.local_addr()?.as_socket().is_none() {
            return Err(io::Error::other("it is not one of TCP"));
        }
        self.socket.0.set_linger(Some(Duration::ZERO))?;
        self.ends_in_reset = true;
        Ok(())
    }

    fn send_close_notify(&mut self) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return Ok(()) };
        tls.send_close_notify();
        tls.write_tls(&mut self.socket).map(drop)
    }

    fn with_plaintext<T>(
        &mut self,
        operation: impl FnOnce(&mut dyn ReadWrite) -> io::Result<T>,
    ) -> io::Result<T> {
        let socket = &mut self.socket;
        let outcome = match &mut self.tls {
            None => operation(socket),
            Some(rustls::Connection::Client(tls)) => {
                operation(&mut rustls::Stream::new(tls, socket))
            }
            Some(rustls::Connection::Server(tls)) => {
                operation(&mut rustls::Stream::new(tls, socket))
            }
        };
        outcome.map_err(tls::explain)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The other side may have stopped reading, so the notice must not wait for room.
        if self.tls.is_some() && !self.ends_in_reset && self.socket.0.set_nonblocking(true).is_ok()
        {
            let _ = self.send_close_notify();
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.with_plaintext(|stream| stream.read(buffer)) {
            // Many programs close TLS without notice. A message that is cut short shows by itself.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(0),
            outcome => outcome,
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_plaintext(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_plaintext(|stream| stream.flush())
    }
}
