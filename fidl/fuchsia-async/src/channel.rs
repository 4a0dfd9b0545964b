use crate::Timer;
use crate::readiness::{Source, Watched};
use futures::FutureExt;
use futures::future::BoxFuture;
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use zx::{NullableHandle, Signals, Status};

/// The reactor reports a closed peer as "readable", and so it does an unread message. While there
/// is one, closing is looked for at this interval.
const RECHECK: Duration = Duration::from_millis(20);

/// A [`zx::Channel`] that can be waited for.
#[derive(Debug)]
pub struct Channel(Watched<zx::Channel>);

impl Channel {
    pub fn from_channel(channel: zx::Channel) -> Self {
        Self(Watched::new(channel))
    }

    /// Whether the peer has closed.
    pub fn is_closed(&self) -> bool {
        zx::linux::is_peer_closed(&self.0.handle)
    }

    /// Ends when the peer has closed.
    pub fn on_closed(&self) -> OnSignalsRef<'_> {
        let wait = async move {
            while !self.is_closed() {
                self.0.source()?.readable().await.map_err(|_| Status::IO)?.retain_ready();
                if !self.is_closed() {
                    Timer::new(RECHECK).await;
                }
            }
            Ok(Signals::CHANNEL_PEER_CLOSED)
        };
        OnSignalsRef { wait: wait.boxed(), pinned: PhantomPinned }
    }

    /// Receives the next message.
    pub fn read(
        &self,
        cx: &mut Context<'_>,
        bytes: &mut Vec<u8>,
        handles: &mut Vec<NullableHandle>,
    ) -> Poll<Result<(), Status>> {
        self.0.poll(cx, Source::poll_read_ready, |channel| channel.read_split(bytes, handles))
    }

    /// Sends a message, which never has to wait.
    pub fn write(&self, bytes: &[u8], handles: &mut [NullableHandle]) -> Result<(), Status> {
        self.0.handle.write(bytes, handles)
    }
}

pin_project_lite::pin_project! {
    /// A wait for a borrowed handle's signals. It is not `Unpin`.
    #[must_use = "futures do nothing unless polled"]
    pub struct OnSignalsRef<'a> {
        wait: BoxFuture<'a, Result<Signals, Status>>,
        #[pin]
        pinned: PhantomPinned,
    }
}

impl Future for OnSignalsRef<'_> {
    type Output = Result<Signals, Status>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().wait.poll_unpin(cx)
    }
}
