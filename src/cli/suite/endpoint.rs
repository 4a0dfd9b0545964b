//! The socket of `suite serve --listen`.

use rustix::fs::{Mode, fchmod};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};
use thrift_cross_linux::{Watch, watch};
use tokio::io::Interest;

const BACKLOG: i32 = 128;
/// How long a connection waits when there is no descriptor for it.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
pub(super) enum ListenError {
    #[error("another program is listening there")]
    InUse,
    #[error("it exists and is not a socket")]
    NotASocket,
    #[error("the path of a socket must be 1 to 108 bytes long")]
    PathLength,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Errno> for ListenError {
    fn from(errno: Errno) -> Self {
        Self::Io(errno.into())
    }
}

/// A listening socket that only its owner can connect to. Dropping it removes its file.
pub(super) struct Endpoint {
    socket: Watch,
    path: PathBuf,
    file: (u64, u64),
}

impl Endpoint {
    pub(super) fn listen(path: &Path) -> Result<Self, ListenError> {
        let address = SocketAddrUnix::new(path).ok().filter(|_| !path.as_os_str().is_empty());
        let address = address.ok_or(ListenError::PathLength)?;
        let socket = new_socket()?;
        // The file takes its mode from the socket, so it is never open to others.
        fchmod(&socket, Mode::RUSR | Mode::WUSR)?;
        match net::bind(&socket, &address) {
            Err(Errno::ADDRINUSE) => {
                remove_stale(path, &address)?;
                net::bind(&socket, &address)?;
            }
            bound => bound?,
        }
        net::listen(&socket, BACKLOG)?;
        Ok(Self { socket: watch(socket)?, path: path.to_owned(), file: identity(path)? })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) async fn accept(&self) -> zx::Channel {
        let accept = |_: &_| Ok(net::accept_with(&self.socket, SocketFlags::CLOEXEC)?);
        loop {
            match self.socket.async_io(Interest::READABLE, accept).await {
                Ok(connection) => return zx::linux::adopt(connection).into(),
                Err(_) => fuchsia_async::Timer::new(ACCEPT_RETRY).await,
            }
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        // By now the path may be another server's.
        if identity(&self.path).is_ok_and(|file| file == self.file) {
            // A file that stays is replaced by the next server.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn new_socket() -> Result<OwnedFd, Errno> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)
}

fn identity(path: &Path) -> io::Result<(u64, u64)> {
    fs::symlink_metadata(path).map(|file| (file.dev(), file.ino()))
}

/// Removes the file only if it is a socket that nobody holds.
fn remove_stale(path: &Path, address: &SocketAddrUnix) -> Result<(), ListenError> {
    if !fs::symlink_metadata(path)?.file_type().is_socket() {
        return Err(ListenError::NotASocket);
    }
    match net::connect(new_socket()?, address) {
        Err(Errno::CONNREFUSED) => Ok(fs::remove_file(path)?),
        Ok(()) | Err(Errno::AGAIN | Errno::PROTOTYPE) => Err(ListenError::InUse),
        Err(errno) => Err(errno.into()),
    }
}
