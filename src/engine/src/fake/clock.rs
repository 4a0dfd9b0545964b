//! Time that passes only when nothing else can happen.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

#[derive(Default)]
pub(super) struct Clock {
    now: Cell<Duration>,
    alarms: RefCell<BTreeMap<Duration, Vec<Waker>>>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Clock {
    pub fn now(&self) -> Duration {
        self.now.get()
    }

    pub fn poll_until(&self, cx: &mut Context<'_>, time: Duration) -> Poll<()> {
        if self.now() >= time {
            return Poll::Ready(());
        }
        self.alarms.borrow_mut().entry(time).or_default().push(cx.waker().clone());
        Poll::Pending
    }

    pub fn move_to(&self, time: Duration) {
        self.now.set(time);
        let later = self.alarms.borrow_mut().split_off(&(time + Duration::from_nanos(1)));
        self.alarms.replace(later).into_values().flatten().for_each(Waker::wake);
    }

    pub fn advance(&self) -> bool {
        let next = self.alarms.borrow().keys().next().copied();
        next.map(|time| self.move_to(time)).is_some()
    }

    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let woken = Arc::new(Woken(AtomicBool::new(true)));
        let waker = Waker::from(woken.clone());
        let mut future = pin!(future);
        loop {
            if !woken.0.swap(false, Ordering::Relaxed) {
                assert!(self.advance(), "the future waits for something that never happens");
            } else if let Poll::Ready(output) =
                future.as_mut().poll(&mut Context::from_waker(&waker))
            {
                return output;
            }
        }
    }
}
