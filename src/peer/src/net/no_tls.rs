//! Takes the place of `tls` in a build without that feature: `--ssl` is refused, so no
//! configuration or session can exist.

use super::reactor::Interest;
use crate::options::TlsOptions;
use socket2::Socket;
use std::io;

#[derive(Debug, thiserror::Error)]
#[error("--ssl needs a build with the feature \"tls\"")]
pub struct TlsError;

pub enum Config {}

impl Config {
    pub fn server(options: &TlsOptions) -> Result<Option<Self>, TlsError> {
        if options.ssl { Err(TlsError) } else { Ok(None) }
    }

    pub fn client(options: &TlsOptions, _host: &str) -> Result<Option<Self>, TlsError> {
        Self::server(options)
    }

    pub fn session(&self) -> io::Result<Session> {
        match *self {}
    }
}

pub enum Session {}

impl Session {
    pub fn interest(&self) -> Interest {
        match *self {}
    }

    pub fn handshake(&mut self, _: &Socket) -> io::Result<()> {
        match *self {}
    }

    pub fn read(&mut self, _: &Socket, _: &mut [u8]) -> io::Result<usize> {
        match *self {}
    }

    pub fn write(&mut self, _: &Socket, _: &[u8]) -> io::Result<usize> {
        match *self {}
    }

    pub fn flush(&mut self, _: &Socket) -> io::Result<()> {
        match *self {}
    }

    pub fn say_goodbye(&mut self, _: &Socket) {
        match *self {}
    }
}
