//! The server, and the four ways in which its connections share threads.

mod connection;
mod handler;
mod session;
mod stop;

use crate::SetupError;
use crate::net::reactor::{block_on, yield_now};
use crate::net::{BUILTIN_CERTIFICATE, Listener, Stream, tls};
use crate::options::{ServerOptions, ServerType};
use crate::output::{say, warn};
use futures::stream::{self, StreamExt};
use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// The wait after a failed accept, which mostly means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

/// What a server's thread does over and over.
type Work = fn(&Arc<Server>) -> io::Result<()>;

struct Server {
    options: ServerOptions,
    listener: Listener,
    tls: Option<tls::Config>,
}

/// Serves until a signal says to stop.
pub fn run(options: ServerOptions) -> Result<(), SetupError> {
    if options.print_cert {
        say(BUILTIN_CERTIFICATE.trim_end());
        return Ok(());
    }
    let common = &options.common;
    common.refuse_windows_options()?;
    if options.server_type == ServerType::Nonblocking && !(common.is_framed() || common.is_http()) {
        return Err(SetupError::NonblockingWithoutFrames);
    }
    let tls = tls::Config::server(&common.tls)?;
    let signals = stop::Signals::hold();
    let address = common.address();
    let listener = Listener::bind(&address)
        .map_err(|source| SetupError::Bind { address: address.to_string(), source })?;
    say(format_args!("listening on {}", listener.address()));

    let server = Arc::new(Server { options, listener, tls });
    let started = server.start();
    if started.is_ok() {
        signals.wait();
    }
    server.listener.remove_socket_file();
    started
}

impl Server {
    fn start(self: &Arc<Self>) -> Result<(), SetupError> {
        let (threads, work): (_, Work) = match self.options.server_type {
            ServerType::Simple => (1, Self::serve_next),
            ServerType::ThreadPool => (self.options.workers.get(), Self::serve_next),
            ServerType::Threaded => (1, Self::give_next_a_thread),
            ServerType::Nonblocking => (1, Self::serve_all_at_once),
        };
        for _ in 0..threads {
            let server = self.clone();
            let work_forever = move || {
                loop {
                    if let Err(error) = work(&server) {
                        report_failed_accept(&error);
                    }
                }
            };
            thread::Builder::new().spawn(work_forever).map_err(SetupError::Thread)?;
        }
        Ok(())
    }

    async fn accept(&self) -> io::Result<Stream> {
        Stream::new(self.listener.accept().await?, self.tls.as_ref())
    }

    fn serve_next(self: &Arc<Self>) -> io::Result<()> {
        connection::serve_blocking(block_on(None, self.accept())?, &self.options);
        Ok(())
    }

    fn give_next_a_thread(self: &Arc<Self>) -> io::Result<()> {
        let (stream, server) = (block_on(None, self.accept())?, self.clone());
        let serve = move || connection::serve_blocking(stream, &server.options);
        thread::Builder::new().spawn(serve).map(drop)
    }

    fn serve_all_at_once(self: &Arc<Self>) -> io::Result<()> {
        let connections = stream::repeat(()).then(|()| async {
            yield_now().await;
            self.accept().await
        });
        let serving = connections.for_each_concurrent(None, |accepted| async {
            match accepted {
                Ok(stream) => connection::serve_async(stream, &self.options).await,
                Err(error) => report_failed_accept(&error),
            }
        });
        block_on(None, async {
            serving.await;
            Ok(())
        })
    }
}

fn report_failed_accept(error: &io::Error) {
    warn(format_args!("could not take a connection: {error}"));
    thread::sleep(ACCEPT_PAUSE);
}
