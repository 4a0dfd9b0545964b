//! SIGINT, SIGTERM and SIGHUP: the first asks for an orderly stop, the second for an immediate one.
//! SIGTSTP [pauses](crate::pause) the run.

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::future::{Either, select};
use signal_hook::iterator::Signals;
use std::mem::MaybeUninit;
use std::pin::pin;
use std::time::Duration;
use std::{io, ptr, thread};

/// After a second signal, the time to write what there is. A runner that is stuck, as on a full
/// pipe, then exits and leaves its programs to the guardian.
const TIME_TO_WRITE: Duration = Duration::from_secs(3);

/// All that [`Interrupts::install`] handles or ignores.
pub(crate) const CHANGED_SIGNALS: [i32; 5] =
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGTSTP, libc::SIGXFSZ];

pub struct Interrupts(UnboundedReceiver<i32>);

/// How [`Interrupts::supervise`] ended.
#[derive(Debug)]
pub struct Supervised<T> {
    /// `None` if a second signal cut the work short, dropping it.
    pub output: Option<T>,
    /// The first signal, if there was any.
    pub signal: Option<i32>,
}

impl Interrupts {
    pub fn install() -> io::Result<Self> {
        let [interrupt, terminate, optional @ .., file_too_large] = CHANGED_SIGNALS;
        // Under nohup a hang-up is to be ignored.
        let optional = optional.into_iter().filter(|&it| action_of(it) != libc::SIG_IGN);
        let wanted: Vec<_> = [interrupt, terminate].into_iter().chain(optional).collect();
        let mut signals = Signals::new(&wanted)?;
        // SAFETY: ignoring runs no code. A limit on file size then shows as a failed write.
        unsafe { libc::signal(file_too_large, libc::SIG_IGN) };
        let (sender, receiver) = unbounded();
        thread::Builder::new().name("interrupts".into()).spawn(move || {
            unblock(&wanted);
            let stops = signals.forever().filter(|&signal| {
                if signal == libc::SIGTSTP {
                    crate::pause::until_continued();
                }
                signal != libc::SIGTSTP
            });
            let forwarded = stops.take(2).inspect(|&it| drop(sender.unbounded_send(it)));
            if let Some(signal) = forwarded.last() {
                thread::sleep(TIME_TO_WRITE);
                signal_hook::low_level::exit(128 + signal);
            }
        })?;
        Ok(Self(receiver))
    }

    /// Runs `work`, calls `stop` at the first signal, and drops `work` at the second.
    pub async fn supervise<T>(
        &mut self,
        work: impl Future<Output = T>,
        stop: impl FnOnce(),
    ) -> Supervised<T> {
        let mut work = pin!(work);
        let signal = match select(self.0.next(), &mut work).await {
            Either::Left((signal, _)) => signal,
            Either::Right((output, _)) => return Supervised { output: Some(output), signal: None },
        };
        stop();
        match select(self.0.next(), work).await {
            Either::Left(_) => Supervised { output: None, signal },
            Either::Right((output, _)) => Supervised { output: Some(output), signal },
        }
    }
}

pub(crate) fn action_of(signal: i32) -> libc::sighandler_t {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: without a new action this only writes to `action`, for which zeroes are valid too.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction
    }
}

/// The runner may have been started with them blocked.
fn unblock(signals: &[i32]) {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is initialised by the first call, and the last changes only this thread.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, set.as_ptr(), ptr::null_mut());
    }
}
