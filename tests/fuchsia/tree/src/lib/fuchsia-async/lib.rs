//! Signatures from `src/lib/fuchsia-async/src/`, by the file named above each. What is not `Unpin`
//! there is not here.

use futures::{AsyncRead, AsyncWrite};
use std::io::Result as IoResult;
use std::marker::{PhantomData, PhantomPinned};
use std::pin::Pin;
use std::task::{Context, Poll};

macro_rules! future {
    ([$($generics:tt)*] $future:ty => $output:ty) => {
        impl<$($generics)*> Future for $future {
            type Output = $output;

            fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<$output> {
                unreachable!()
            }
        }
    };
}

macro_rules! byte_stream {
    ($stream:ty) => {
        impl AsyncRead for $stream {
            fn poll_read(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                to: &mut [u8],
            ) -> Poll<IoResult<usize>> {
                unreachable!()
            }
        }

        impl AsyncWrite for $stream {
            fn poll_write(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &[u8],
            ) -> Poll<IoResult<usize>> {
                unreachable!()
            }
            fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<IoResult<()>> {
                unreachable!()
            }
            fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<IoResult<()>> {
                unreachable!()
            }
        }
    };
}

// runtime/fuchsia/executor/local.rs
#[derive(Default)]
pub struct LocalExecutor(());

impl LocalExecutor {
    pub fn run_singlethreaded<F: Future>(&mut self, main_future: F) -> F::Output {
        unreachable!()
    }
}

// runtime/fuchsia/task.rs
#[must_use]
pub struct Task<T>(PhantomData<fn() -> T>);

impl<T: 'static> Task<T> {
    pub fn local(future: impl Future<Output = T> + 'static) -> Task<T> {
        unreachable!()
    }
}

impl Task<()> {
    pub fn detach(self) {}
}

future!([T: 'static] Task<T> => T);

pub fn unblock<T: 'static + Send>(
    f: impl 'static + Send + FnOnce() -> T,
) -> impl 'static + Send + Future<Output = T> {
    async { unreachable!() }
}

pub async fn yield_now() {}

// runtime/fuchsia/timer.rs
#[must_use]
pub struct Timer(PhantomPinned);

impl Timer {
    pub fn new(time: impl WakeupTime) -> Self {
        unreachable!()
    }
}

future!([] Timer => ());

// runtime/mod.rs
pub trait WakeupTime {}

impl WakeupTime for std::time::Duration {}

impl WakeupTime for std::time::Instant {}

pub trait TimeoutExt: Future + Sized {
    fn on_timeout<WT, OT>(self, time: WT, on_timeout: OT) -> OnTimeout<Self, OT>
    where
        WT: WakeupTime,
        OT: FnOnce() -> Self::Output,
    {
        unreachable!()
    }
}

impl<F: Future> TimeoutExt for F {}

#[must_use]
pub struct OnTimeout<F, OT>(Timer, F, OT);

future!([F: Future, OT: FnOnce() -> F::Output] OnTimeout<F, OT> => F::Output);

// handle/zircon/on_signals.rs
#[must_use]
pub struct OnSignals<'a, H: zx::AsHandleRef>(H, PhantomData<&'a H>, PhantomPinned);

pub type OnSignalsRef<'a> = OnSignals<'a, zx::HandleRef<'a>>;

impl<'a, H: zx::AsHandleRef + 'a> OnSignals<'a, H> {
    pub fn new(handle: H, signals: zx::Signals) -> Self {
        unreachable!()
    }
}

impl<H: zx::AsHandleRef> Drop for OnSignals<'_, H> {
    fn drop(&mut self) {}
}

future!([H: zx::AsHandleRef] OnSignals<'_, H> => Result<zx::Signals, zx::Status>);

// handle/zircon/socket.rs
#[derive(Debug)]
pub struct Socket(zx::Socket);

impl Socket {
    pub fn from_socket(socket: zx::Socket) -> Self {
        unreachable!()
    }
}

byte_stream!(Socket);

// net/fuchsia/tcp.rs
pub mod net {
    use super::{AsyncRead, AsyncWrite, Context, IoResult, Pin, Poll};

    pub struct TcpStream(std::net::TcpStream);

    impl TcpStream {
        pub fn connect(addr: std::net::SocketAddr) -> IoResult<TcpConnector> {
            unreachable!()
        }

        pub fn shutdown(&self, how: std::net::Shutdown) -> IoResult<()> {
            unreachable!()
        }

        pub fn std(&self) -> &std::net::TcpStream {
            unreachable!()
        }
    }

    byte_stream!(TcpStream);

    pub struct TcpConnector(TcpStream);

    future!([] TcpConnector => IoResult<TcpStream>);

    pub struct TcpListener(std::net::TcpListener);

    impl TcpListener {
        pub fn from_std(listener: std::net::TcpListener) -> IoResult<TcpListener> {
            unreachable!()
        }

        pub fn accept_stream(self) -> AcceptStream {
            unreachable!()
        }
    }

    pub struct AcceptStream(TcpListener);

    impl futures::Stream for AcceptStream {
        type Item = IoResult<(TcpStream, std::net::SocketAddr)>;

        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
            unreachable!()
        }
    }
}
