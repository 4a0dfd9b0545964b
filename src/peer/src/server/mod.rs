//! The server, and the threads that accept and serve its connections.

mod check;
mod session;
mod stop;

use crate::SetupError;
use crate::net::{BUILTIN_CERTIFICATE, Listener, Stream, accept, tls};
use crate::options::{ServerOptions, ServerType};
use crate::output::{say, warn};
use check::ClientCheck;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;
use thrift_cross_wire::Transport;

/// The wait after a failed accept, which mostly means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

struct Server {
    options: ServerOptions,
    listener: Listener,
    tls: Option<tls::Config>,
    check: Option<ClientCheck>,
}

/// Serves until a signal says to stop.
pub fn run(options: ServerOptions) -> Result<(), SetupError> {
    if options.print_cert {
        say(BUILTIN_CERTIFICATE.trim_end());
        return Ok(());
    }
    let common = &options.common;
    common.refuse_windows_options()?;
    let is_nonblocking = options.server_type == ServerType::Nonblocking;
    if is_nonblocking && common.stack().transport == Transport::Buffered {
        return Err(SetupError::NonblockingWithoutFrames);
    }
    let check = common.check()?.map(|check| {
        ClientCheck::new(check, options.hang_up)
            .ok_or(SetupError::CheckOfOtherSide(check.name, "servers"))
    });
    let check = check.transpose()?;
    let tls = tls::Config::server(&common.tls)?;
    let signals = stop::Signals::hold();
    let address = common.address();
    let listener = Listener::bind(&address)
        .map_err(|source| SetupError::Bind { address: address.to_string(), source })?;
    say(format_args!("listening on {}", listener.address()));

    let server = Arc::new(Server { options, listener, tls, check });
    let started = server.start().map_err(SetupError::Thread);
    if started.is_ok() {
        signals.wait();
    }
    server.listener.remove_socket_file();
    started
}

impl Server {
    /// Starts a thread that accepts for each listening socket.
    fn start(self: &Arc<Self>) -> io::Result<()> {
        let pool = match self.options.server_type {
            ServerType::Simple => Some(self.start_pool(1)?),
            ServerType::ThreadPool => Some(self.start_pool(self.options.workers.get())?),
            ServerType::Threaded | ServerType::Nonblocking => None,
        };
        for index in 0..self.listener.sockets().len() {
            let pool = pool.clone();
            self.spawn(move |server| {
                loop {
                    if let Err(error) = server.accept_next(index, pool.as_ref()) {
                        warn(format_args!("could not take a connection: {error}"));
                        thread::sleep(ACCEPT_PAUSE);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Sending a connection to the pool waits until one of its workers is free.
    fn start_pool(self: &Arc<Self>, workers: usize) -> io::Result<SyncSender<Stream>> {
        let (sender, receiver) = sync_channel(0);
        let receiver = Arc::new(Mutex::new(receiver));
        for _ in 0..workers {
            let receiver = receiver.clone();
            self.spawn(move |server| {
                while let Some(stream) = next_connection(&receiver) {
                    server.serve(stream);
                }
            })?;
        }
        Ok(sender)
    }

    fn accept_next(
        self: &Arc<Self>,
        socket_index: usize,
        pool: Option<&SyncSender<Stream>>,
    ) -> io::Result<()> {
        let socket = accept(&self.listener.sockets()[socket_index])?;
        let stream = Stream::new(socket, self.tls.as_ref())?;
        match pool {
            Some(pool) => pool.send(stream).map_err(|_| io::Error::other("no worker is left")),
            None => self.spawn(|server| server.serve(stream)),
        }
    }

    fn serve(&self, stream: Stream) {
        session::serve(stream, &self.options, self.check.as_ref());
    }

    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) + Send + 'static) -> io::Result<()> {
        let server = self.clone();
        thread::Builder::new().spawn(move || work(&server)).map(drop)
    }
}

/// Releases the lock before the connection is served, so that the next worker can wait.
fn next_connection(receiver: &Mutex<Receiver<Stream>>) -> Option<Stream> {
    receiver.lock().ok()?.recv().ok()
}
