use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tokio::time::{Sleep, sleep_until};

/// When a timer fires.
pub trait WakeupTime {
    fn into_timer(self) -> Timer;
}

impl WakeupTime for Duration {
    fn into_timer(self) -> Timer {
        Timer { time: Instant::now().checked_add(self), sleep: None }
    }
}

impl WakeupTime for Instant {
    fn into_timer(self) -> Timer {
        Timer { time: Some(self), sleep: None }
    }
}

pin_project_lite::pin_project! {
    /// A future that ends at a given time. Like Fuchsia's, it is not `Unpin`.
    #[must_use = "futures do nothing unless polled"]
    #[derive(Debug)]
    pub struct Timer {
        // `None` if it is never to fire, or has become `sleep`.
        time: Option<Instant>,
        // Made at the first poll, since a timer may be older than its executor's run.
        #[pin]
        sleep: Option<Sleep>,
    }
}

impl Timer {
    pub fn new(time: impl WakeupTime) -> Self {
        time.into_timer()
    }
}

impl Future for Timer {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let mut this = self.project();
        if let Some(time) = this.time.take() {
            this.sleep.set(Some(sleep_until(time.into())));
        }
        this.sleep.as_pin_mut().map_or(Poll::Pending, |sleep| sleep.poll(cx))
    }
}

/// A time limit for any future.
pub trait TimeoutExt: Future + Sized {
    /// Gives the result of `on_timeout` if the future has not ended by `time`.
    fn on_timeout<WT, OT>(self, time: WT, on_timeout: OT) -> OnTimeout<Self, OT>
    where
        WT: WakeupTime,
        OT: FnOnce() -> Self::Output,
    {
        OnTimeout { future: self, timer: time.into_timer(), on_timeout: Some(on_timeout) }
    }
}

impl<F: Future> TimeoutExt for F {}

pin_project_lite::pin_project! {
    /// See [`TimeoutExt::on_timeout`].
    #[must_use = "futures do nothing unless polled"]
    pub struct OnTimeout<F, OT> {
        #[pin]
        future: F,
        #[pin]
        timer: Timer,
        on_timeout: Option<OT>,
    }
}

impl<F: Future, OT: FnOnce() -> F::Output> Future for OnTimeout<F, OT> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        if let Poll::Ready(output) = this.future.poll(cx) {
            return Poll::Ready(output);
        }
        std::task::ready!(this.timer.poll(cx));
        this.on_timeout.take().map_or(Poll::Pending, |on_timeout| Poll::Ready(on_timeout()))
    }
}
