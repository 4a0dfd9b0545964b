//! Runs a future on the current thread, over `poll(2)`. No async runtime with networking is
//! available to an ordinary program on both Linux and Fuchsia.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

/// The most handles that Zircon waits on at once. Linux keeps to it too, so that tests cover it.
const MOST_POLLED: usize = 64;
/// With more sockets than that, the longest wait on some of them before all are looked at again.
const TURN: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Read,
    Write,
}

thread_local! {
    // The entry of a socket that has been closed costs one needless wake-up, and is then gone.
    static WAITING: RefCell<BTreeMap<(RawFd, Interest), Waker>> = RefCell::default();
}

/// Turns `WouldBlock` into `Pending`, and wakes the task when `socket` is ready.
pub fn when_ready<T>(
    outcome: io::Result<T>,
    socket: &impl AsRawFd,
    interest: Interest,
    context: &Context<'_>,
) -> Poll<io::Result<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            let key = (socket.as_raw_fd(), interest);
            WAITING.with_borrow_mut(|waiting| waiting.insert(key, context.waker().clone()));
            Poll::Pending
        }
        outcome => Poll::Ready(outcome),
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs `future`, which may wait only for sockets and for other parts of itself.
pub fn block_on<T>(
    timeout: Option<Duration>,
    future: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let deadline = timeout.map(|timeout| Instant::now() + timeout);
    let woken = Arc::new(Woken(AtomicBool::new(false)));
    let waker = Waker::from(woken.clone());
    let mut future = pin!(future);
    WAITING.with_borrow_mut(BTreeMap::clear);
    loop {
        if let Poll::Ready(outcome) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return outcome;
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let has_work = woken.0.load(Ordering::Relaxed);
        wake_ready(if has_work { Some(Duration::ZERO) } else { left })?;
        if !woken.0.swap(false, Ordering::Relaxed) && left == Some(Duration::ZERO) {
            let seconds = timeout.unwrap_or_default().as_secs_f64();
            return Err(io::Error::new(io::ErrorKind::TimedOut, format!("silent for {seconds} s")));
        }
    }
}

fn wake_ready(timeout: Option<Duration>) -> io::Result<()> {
    WAITING.with_borrow_mut(|waiting| {
        let request = |&(fd, interest): &(RawFd, Interest)| {
            let events = if interest == Interest::Read { libc::POLLIN } else { libc::POLLOUT };
            libc::pollfd { fd, events, revents: 0 }
        };
        let mut requests: Vec<_> = waiting.keys().map(request).collect();
        if requests.len() <= MOST_POLLED {
            poll(&mut requests, timeout)?;
        } else {
            requests
                .chunks_mut(MOST_POLLED)
                .try_for_each(|some| poll(some, Some(Duration::ZERO)))?;
            if requests.iter().all(|request| request.revents == 0) {
                // The newest connections are the likeliest to be busy.
                let newest = requests.len() - MOST_POLLED;
                poll(&mut requests[newest..], Some(timeout.map_or(TURN, |it| it.min(TURN))))?;
            }
        }
        let mut answers = requests.iter();
        waiting.retain(|_, waker| {
            let is_ready = answers.next().is_some_and(|answer| answer.revents != 0);
            if is_ready {
                waker.wake_by_ref();
            }
            !is_ready
        });
        Ok(())
    })
}

fn poll(requests: &mut [libc::pollfd], timeout: Option<Duration>) -> io::Result<()> {
    debug_assert!(requests.len() <= MOST_POLLED);
    let milliseconds = timeout.map_or(-1, |timeout| {
        timeout.as_micros().div_ceil(1000).try_into().unwrap_or(libc::c_int::MAX)
    });
    // SAFETY: the pointer and the length describe `requests`, which outlives the call.
    if unsafe { libc::poll(requests.as_mut_ptr(), requests.len() as _, milliseconds) } >= 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    if error.kind() == io::ErrorKind::Interrupted { Ok(()) } else { Err(error) }
}
