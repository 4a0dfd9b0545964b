//! The server, and the four ways in which its connections share threads.

mod check;
mod session;
mod stop;

use crate::SetupError;
use crate::net::reactor::block_on;
use crate::net::{BUILTIN_CERTIFICATE, Listener, Stream, tls};
use crate::options::{ServerOptions, ServerType};
use crate::output::{say, warn};
use check::ClientCheck;
use futures::stream::{self, StreamExt};
use futures_lite::future::yield_now;
use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;
use thrift_cross_wire::Transport;

/// The wait after a failed accept, which mostly means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

/// What a server's thread does over and over.
type Work = fn(&Arc<Server>) -> io::Result<()>;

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
    if options.shares_a_thread() && common.stack().transport == Transport::Buffered {
        return Err(SetupError::NonblockingWithoutFrames);
    }
    let check = common.check()?.map(|check| match ClientCheck::new(check) {
        Some(_) if options.shares_a_thread() => Err(SetupError::NonblockingCheck),
        found => found.ok_or(SetupError::CheckOfOtherSide(check.name, "servers")),
    });
    let check = check.transpose()?;
    let tls = tls::Config::server(&common.tls)?;
    let signals = stop::Signals::hold();
    let address = common.address();
    let listener = Listener::bind(&address)
        .map_err(|source| SetupError::Bind { address: address.to_string(), source })?;
    say(format_args!("listening on {}", listener.address()));

    let server = Arc::new(Server { options, listener, tls, check });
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

    async fn serve(&self, stream: Stream) -> io::Result<()> {
        session::serve(stream, &self.options, self.check.as_ref()).await;
        Ok(())
    }

    fn serve_next(self: &Arc<Self>) -> io::Result<()> {
        block_on(None, async { self.serve(self.accept().await?).await })
    }

    fn give_next_a_thread(self: &Arc<Self>) -> io::Result<()> {
        let (stream, server) = (block_on(None, self.accept())?, self.clone());
        thread::Builder::new().spawn(move || block_on(None, server.serve(stream))).map(drop)
    }

    fn serve_all_at_once(self: &Arc<Self>) -> io::Result<()> {
        let connections = stream::repeat(()).then(|()| async {
            yield_now().await;
            self.accept().await
        });
        let serving = connections.for_each_concurrent(None, |accepted| async {
            match accepted {
                Ok(stream) => session::serve(stream, &self.options, None).await,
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
