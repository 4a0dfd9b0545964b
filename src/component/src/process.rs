//! A test program in a job of its own.

use crate::launch::{self, failure};
use crate::ports::Probe;
use crate::{netstack, tasks};
use fuchsia_async::{self as fasync, TimeoutExt};
use futures::future::{LocalBoxFuture, ready};
use futures::{AsyncRead, FutureExt};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};
use thrift_cross_engine::{Answer, Command, Ending, Listener, Process, Stray, Stream, Usage};
use thrift_cross_matrix::{Address, SocketKind};
use zx::Task;

/// How long the system may take over a crash report, and how often it is asked meanwhile.
const LONGEST_CRASH_REPORT: Duration = Duration::from_secs(10);
const CRASH_POLL: Duration = Duration::from_millis(10);
/// A crashed thread seems to run while it goes from one handler to the next, or to its end.
const BETWEEN_HANDLERS: Duration = Duration::from_millis(100);
/// A killed job ends at once, unless a debugger holds one of its threads.
const LONGEST_DYING: Duration = Duration::from_secs(10);

/// Kills a job when dropped. Closing its handle alone would leave its processes running.
struct JobGuard(zx::Job);

impl Drop for JobGuard {
    fn drop(&mut self) {
        kill(&self.0);
    }
}

fn kill(task: &impl Task) {
    if let Err(status) = task.kill() {
        log::warn!("cannot kill a test program: {status}");
    }
}

pub struct FuchsiaProcess {
    job: JobGuard,
    process: zx::Process,
    first_thread: Option<zx::Thread>,
    termination: Pin<Box<fasync::OnSignals<'static, zx::Process>>>,
    outputs: [fasync::Socket; 2],
    /// It was killed in the middle of a crash, which its return code does not show.
    crash_cut_short: bool,
    probe: Probe,
}

impl FuchsiaProcess {
    pub fn start(command: &Command) -> io::Result<Self> {
        let job = fuchsia_runtime::job_default().create_child_job();
        let job = JobGuard(job.map_err(|status| failure("cannot make a job", status))?);
        let (process, outputs) = launch::spawn(&job.0, command)?;
        let watched = process
            .duplicate_handle(zx::Rights::SAME_RIGHTS)
            .map_err(|status| failure("cannot watch the process", status))?;
        Ok(Self {
            job,
            first_thread: tasks::threads(&process).into_iter().next(),
            process,
            termination: Box::pin(fasync::OnSignals::new(watched, zx::Signals::PROCESS_TERMINATED)),
            outputs: outputs.map(fasync::Socket::from_socket),
            crash_cut_short: false,
            probe: Probe::default(),
        })
    }

    fn read_ending(&self) -> Option<Ending> {
        match tasks::ending(&self.process)? {
            Ending::Killed if self.crash_cut_short => {
                Some(Ending::from_zircon(zx::sys::ZX_TASK_RETCODE_EXCEPTION_KILL))
            }
            ending => Some(ending),
        }
    }

    /// A process that has crashed lives on until the system has taken its backtrace. Meanwhile it
    /// would pass for a client that hangs, or for a server that runs. One that has only asked for a
    /// backtrace looks the same, and is then resumed.
    async fn await_crash_handlers(&mut self) {
        let deadline = Instant::now() + LONGEST_CRASH_REPORT;
        while tasks::is_in_exception(&self.process) {
            if Instant::now() >= deadline {
                self.crash_cut_short = true;
                return kill(&self.process);
            }
            fasync::Timer::new(CRASH_POLL).await;
            if !tasks::is_in_exception(&self.process) && self.read_ending().is_none() {
                fasync::Timer::new(BETWEEN_HANDLERS).await;
            }
        }
    }
}

impl Process for FuchsiaProcess {
    fn poll_output(
        &mut self,
        cx: &mut Context<'_>,
        stream: Stream,
        into: &mut [u8],
    ) -> Poll<usize> {
        let socket = Pin::new(&mut self.outputs[stream as usize]);
        socket.poll_read(cx, into).map(|read| read.unwrap_or(0))
    }

    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        let _ = ready!(self.termination.poll_unpin(cx));
        // A wait on a handle of our own fails only if the kernel has no memory for it.
        Poll::Ready(self.read_ending().unwrap_or(Ending::OutOfMemory))
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        Box::pin(async {
            self.await_crash_handlers().await;
            self.read_ending()
        })
    }

    fn listeners<'a>(&'a self, at: &'a Address, _: SocketKind) -> Answer<'a, Vec<Listener>> {
        Box::pin(self.probe.listeners(at.port, netstack::probe))
    }

    /// Fuchsia has none, so the engine never asks.
    fn signal(&mut self, _: i32) {}

    /// The rest of the job is left to `clear`, which reports what it finds there.
    fn kill(&mut self) {
        kill(&self.process);
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        ready(tasks::usage(&self.job.0, self.first_thread.as_ref())).boxed_local()
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        Box::pin(async {
            let job = &self.job.0;
            let strays = tasks::survivors(job);
            kill(job);
            let ended = fasync::OnSignals::new(job, zx::Signals::JOB_TERMINATED);
            if let Err(status) =
                ended.on_timeout(LONGEST_DYING, || Err(zx::Status::TIMED_OUT)).await
            {
                log::warn!("a test program's job was killed, but has not ended: {status}");
            }
            strays
        })
    }
}
