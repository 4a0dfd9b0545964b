//! A connected socket whose waits may have a time limit.

use socket2::Socket;
use std::io::{self, ErrorKind, IoSlice, Read, Write};

/// A read or write fails with `TimedOut` when the socket's time-out has passed.
///
/// The system calls that `WouldBlock`, which rustls takes for a reason to go on and wait again.
pub struct TimedSocket(pub Socket);

impl TimedSocket {
    fn wait<T>(&self, mut operation: impl FnMut(&Socket) -> io::Result<T>) -> io::Result<T> {
        loop {
            match operation(&self.0) {
                // Linux interrupts a wait with a time-out when a stopped process continues.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Err(ErrorKind::TimedOut.into());
                }
                outcome => return outcome,
            }
        }
    }
}

impl Read for TimedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait(|mut socket| socket.read(buffer))
    }
}

impl Write for TimedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(|mut socket| socket.write(bytes))
    }

    fn write_vectored(&mut self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        self.wait(|mut socket| socket.write_vectored(parts))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
