//! The two programs of one attempt: starting them, waiting while their output flows, ending them.

use crate::allowance::{Allowance, Credit, Crowd, LONGEST_NAP};
use crate::command::Command;
use crate::ending::Ending;
use crate::engine::Run;
use crate::event::EventKind;
use crate::lane::Job;
use crate::outcome::{Attempt, Reason};
use crate::platform::{Listener, Platform, Process, Stray, Usage};
use crate::running::Running;
use crate::verdict::Verdict;
use futures::FutureExt;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_matrix::{Address, Case, Role};

/// Once a program and its descendants are gone, its pipes end at once, unless it has handed them
/// to a process that is none of ours.
const LAST_OUTPUT: Duration = Duration::from_millis(250);
/// A killed process can be stuck in the kernel, and must not hold up the run for ever.
const DYING: Duration = Duration::from_secs(30);
/// A program this young has lost too little for a first reading of its usage to be worth the cost.
const YOUNG: Duration = Duration::from_millis(50);

/// An address, and the server on it once that is started. It can outlive an attempt.
pub(crate) struct Server<P: Platform> {
    // Before the lease, so that the process is gone when its address is given back.
    running: Option<Running<P::Process>>,
    lease: P::Lease,
    pub listeners: Vec<Listener>,
}

impl<P: Platform> Server<P> {
    pub fn new(lease: P::Lease) -> Self {
        Self { running: None, lease, listeners: Vec::new() }
    }
}

/// What ended a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    TimeUp,
    Ended(Ending),
    Interrupted,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Until {
    /// That program ends, or the engine is interrupted.
    EndOrInterruption(Role),
    End(Role),
}

impl Until {
    fn role(self) -> Role {
        let (Until::End(role) | Until::EndOrInterruption(role)) = self;
        role
    }
}

pub(crate) struct Pair<'a, 'r, P: Platform> {
    run: &'a Run<'r, P>,
    job: &'a Job<'a>,
    client: Option<Running<P::Process>>,
    pub server: Server<P>,
    commands: [Command; 2],
    strays: Vec<(Role, Stray)>,
    pub crowd: Crowd,
}

impl<'a, 'r, P: Platform> Pair<'a, 'r, P> {
    pub fn new(run: &'a Run<'r, P>, job: &'a Job<'a>, server: Server<P>) -> Self {
        let commands = Role::BOTH.map(|role| command(run, job, role, server.lease.as_ref()));
        let scheduler = &run.engine.scheduler;
        let crowd =
            Crowd { cores: scheduler.cores(), cases: scheduler.running(), runnable: 0, foreign: 0 };
        Self { run, job, client: None, server, commands, strays: Vec::new(), crowd }
    }

    /// The record of the attempt, and the server if it still runs.
    pub fn into_attempt(
        self,
        reason: Reason,
        verdict: Verdict,
        duration: Duration,
    ) -> (Attempt, Option<Server<P>>) {
        let [server, client] = self.commands;
        let attempt = Attempt { reason, verdict, server, client, duration, strays: self.strays };
        (attempt, self.server.running.is_some().then_some(self.server))
    }

    pub fn platform(&self) -> &'r P {
        &self.run.engine.platform
    }

    pub fn case(&self) -> &'a Case {
        self.job.case
    }

    pub fn port(&self) -> u16 {
        self.server.lease.as_ref().port
    }

    pub fn is_interrupted(&self) -> bool {
        self.run.engine.is_interrupted()
    }

    pub fn emit(&self, kind: EventKind<'_>) {
        self.run.emit(self.job.index, self.job.case, kind);
    }

    pub fn note(&self, role: Role, text: &str) {
        self.emit(EventKind::Note { role, text });
    }

    fn place(&mut self, role: Role) -> &mut Option<Running<P::Process>> {
        match role {
            Role::Server => &mut self.server.running,
            Role::Client => &mut self.client,
        }
    }

    pub fn running(&mut self, role: Role) -> Option<&mut Running<P::Process>> {
        self.place(role).as_mut()
    }

    /// Starts the program, unless it is a server that was kept.
    pub fn start(&mut self, role: Role) -> io::Result<()> {
        let platform = self.platform();
        if self.place(role).is_none() {
            let command = &self.commands[role as usize];
            log::debug!("{}: starting the {role}: {command}", self.case().name());
            let process = platform.spawn(command, self.run.options.merge_output)?;
            *self.place(role) = Some(Running::new(process, platform.now(), role == Role::Server));
        }
        self.emit(EventKind::ProgramStarted { role, command: &self.commands[role as usize] });
        Ok(())
    }

    pub async fn listeners(&self) -> io::Result<Vec<Listener>> {
        let Some(server) = &self.server.running else { return Ok(Vec::new()) };
        self.platform().listeners(&self.server.lease, &server.process).await
    }

    pub fn usage(&self, role: Role) -> Usage {
        let running = if role == Role::Server { &self.server.running } else { &self.client };
        running.as_ref().map(|running| running.process.usage()).unwrap_or_default()
    }

    /// The server's usage so far, to be subtracted from a later reading.
    pub fn server_baseline(&self) -> Usage {
        let age = self.server.running.as_ref().map(|server| self.platform().now() - server.started);
        if age > Some(YOUNG) { self.usage(Role::Server) } else { Usage::default() }
    }

    pub fn allowance(&self, limit: Duration) -> Allowance {
        Allowance::new(limit, self.platform().now())
    }

    /// Ready once the output of `role` has ended.
    fn pump(&mut self, cx: &mut Context<'_>, role: Role) -> Poll<()> {
        let (run, job) = (self.run, self.job);
        let Some(running) = self.running(role) else { return Poll::Ready(()) };
        running.pump(cx, &mut run.read_buffer.borrow_mut(), |stream, bytes| {
            run.emit(job.index, job.case, EventKind::Output { role, stream, bytes });
        })
    }

    pub async fn nap(&mut self, duration: Duration, until: Until) -> Wake {
        let engine = self.run.engine;
        let mut interruption =
            matches!(until, Until::EndOrInterruption(_)).then(|| engine.interruption());
        let mut timer = pin!(engine.platform.sleep(duration));
        let wake = poll_fn(|cx| {
            let _ = Role::BOTH.map(|role| self.pump(cx, role));
            if let Some(running) = self.running(until.role())
                && let Poll::Ready(ending) = running.process.poll_ending(cx)
            {
                return Poll::Ready(Wake::Ended(ending));
            }
            if interruption.as_mut().is_some_and(|signal| signal.poll_unpin(cx).is_ready()) {
                return Poll::Ready(Wake::Interrupted);
            }
            timer.as_mut().poll(cx).map(|()| Wake::TimeUp)
        })
        .await;
        self.crowd.cases = self.crowd.cases.max(engine.scheduler.running());
        self.crowd.see(engine.scheduler.recent_load(&engine.platform));
        wake
    }

    /// Naps until the allowance is used up.
    pub async fn wait(
        &mut self,
        allowance: &mut Allowance,
        until: Until,
        credit: impl Fn(&Self, Duration) -> Credit,
    ) -> Wake {
        while let Some(nap) = allowance.next_nap(LONGEST_NAP, |elapsed| credit(self, elapsed)) {
            let wake = self.nap(nap, until).await;
            allowance.wake(self.platform().now());
            if wake != Wake::TimeUp {
                return wake;
            }
        }
        let ending = self.running(until.role()).and_then(|running| running.process.ending());
        ending.map_or(Wake::TimeUp, Wake::Ended)
    }

    pub async fn kill(&mut self, role: Role) -> Ending {
        if let Some(running) = self.running(role) {
            running.process.kill();
        }
        match self.wait(&mut self.allowance(DYING), Until::End(role), |_, _| <_>::default()).await {
            Wake::Ended(ending) => ending,
            Wake::TimeUp | Wake::Interrupted => {
                self.note(role, "It was killed, but the system has not ended it yet.");
                Ending::Killed
            }
        }
    }

    /// Finishes with a program that has ended. Returns whether it reported a failure to bind.
    pub async fn finish(&mut self, role: Role, ending: Ending) -> bool {
        let platform = self.platform();
        let Some(running) = self.running(role) else { return false };
        let duration = platform.now() - running.started;
        let strays = running.process.clear().await;

        let mut at_most = pin!(platform.sleep(LAST_OUTPUT));
        // A second turn after the timer, for what a paused runner has not read yet.
        let mut late = false;
        poll_fn(|cx| match self.pump(cx, role) {
            Poll::Pending if !late => {
                late = at_most.as_mut().poll(cx).is_ready();
                if late {
                    cx.waker().wake_by_ref();
                }
                Poll::Pending
            }
            _ => Poll::Ready(()),
        })
        .await;

        for stray in strays {
            let text =
                format!("Ended a process that it left behind: {} ({}).", stray.name, stray.id);
            self.note(role, &text);
            self.strays.push((role, stray));
        }
        self.emit(EventKind::ProgramEnded { role, ending, duration });
        self.place(role).take().is_some_and(|running| running.reported_bind_failure)
    }
}

fn command<P: Platform>(run: &Run<'_, P>, job: &Job<'_>, role: Role, address: &Address) -> Command {
    let side = job.case.side(role);
    let (program, added) = match role {
        Role::Server => (&job.programs.server, &run.options.server_args),
        Role::Client => (&job.programs.client, &run.options.client_args),
    };
    let mut argv = job.case.argv(role, address, added);
    if role == Role::Client && !run.engine.platform.rules().resolves_localhost {
        const LOOPBACK: &str = "--host=127.0.0.1";
        if !argv.iter().any(|arg| arg.contains("--host")) {
            argv = job.case.argv(role, address, &[added, &[LOOPBACK.into()][..]].concat());
        }
        for arg in argv.iter_mut().filter(|arg| *arg == "--host=localhost") {
            *arg = LOOPBACK.into();
        }
    }
    argv.splice(..1, program.leading_args.iter().cloned());
    Command {
        program: program.path.clone(),
        args: argv,
        workdir: program.workdir.clone(),
        env: side.env.clone(),
    }
}
