//! The two programs of one attempt: starting them, waiting while their output flows, ending them.

use crate::command::Command;
use crate::ending::Ending;
use crate::event::EventKind;
use crate::observation::{ClientEnd, Conditions, Course, Observation};
use crate::peer_output::PeerOutput;
use crate::plan::Job;
use crate::platform::{Launch, Stray, Usage, is_shortage};
use crate::run::Run;
use crate::running::Running;
use crate::time_limit::{Crowding, TICK, TimeLimit};
use crate::verdict::Fault;
use futures::FutureExt;
use futures_lite::future::{or, yield_now};
use std::cell::Cell;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::{Address, PerRole};
use thrift_cross_vocabulary::FindingKind;

/// Once a program and its descendants are gone, its pipes end at once, unless it has handed them
/// to a process that is none of ours.
const LAST_OUTPUT: Duration = Duration::from_millis(250);
/// A killed process can be stuck in the kernel, and must not hold up the run for ever.
const DYING: Duration = Duration::from_secs(30);
/// A server this young has lost too little for a reading of its usage to be worth the cost.
const YOUNG: Duration = Duration::from_millis(50);

/// A pair that waited this long for CPU, and several times longer than it ran, may have tripped a
/// time limit of its own.
const STARVED: Duration = Duration::from_millis(250);
const STARVED_RATIO: u32 = 4;

/// What ended a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    TimeUp,
    Ended(Ending),
    Interrupted,
}

pub(crate) struct Pair<'a, 'r> {
    pub run: &'a Run<'r>,
    pub job: &'a Job<'a>,
    pub programs: PerRole<Option<Running>>,
    commands: PerRole<Command>,
    ports: PerRole<u16>,
    pub in_transit: Rc<Cell<Duration>>,
    strays: Vec<(Role, Stray)>,
    peer_output: PerRole<PeerOutput>,
    sends_events: bool,
    pub conditions: Conditions,
    /// The server has ended, and said that it could not bind before it listened.
    pub server_could_not_bind: bool,
    /// The server has been told to stop, which is all that an interruption asks for.
    pub is_stopping: bool,
    crowding: Crowding,
    /// How long the pair's machines had been paused when the attempt began.
    earlier_pauses: Duration,
    /// The server's usage when the step began.
    earlier_usage: Usage,
}

impl<'a, 'r> Pair<'a, 'r> {
    /// `addresses` are what the server and the client are told.
    pub fn new(
        run: &'a Run<'r>,
        job: &'a Job<'a>,
        addresses: PerRole<&Address>,
        sends_events: bool,
    ) -> Self {
        let mut crowding = Crowding::default();
        job.schedulers.iter().for_each(|scheduler| crowding.observe(scheduler));
        Self {
            run,
            job,
            programs: PerRole::default(),
            commands: PerRole::from_fn(|role| job.command(role, addresses[role], run.options)),
            ports: addresses.map(|address| address.port),
            in_transit: Rc::default(),
            strays: Vec::new(),
            peer_output: PerRole::default(),
            sends_events,
            conditions: Conditions::default(),
            server_could_not_bind: false,
            is_stopping: false,
            crowding,
            earlier_pauses: job.time_paused(),
            earlier_usage: Usage::default(),
        }
    }

    /// All that has been seen of an attempt which has taken this course.
    pub fn observation(&self, course: Course) -> Observation {
        Observation {
            course,
            findings: self.peer_output.each_ref().map(|output| output.findings.clone()),
            commands: self.commands.clone(),
            strays: self.strays.clone(),
            shared_server_end: None,
            conditions: Conditions {
                was_paused: self.conditions.was_paused
                    || self.job.time_paused() > self.earlier_pauses,
                had_company: self.crowding.other_cases,
                ..self.conditions
            },
        }
    }

    pub fn now(&self) -> Duration {
        self.run.machine.now()
    }

    fn emit(&self, kind: EventKind<'_>) {
        if self.sends_events {
            self.run.emit(self.job.index, self.job.case, kind);
        }
    }

    pub fn note(&self, role: Role, text: &str) {
        self.emit(EventKind::Note { role, text });
    }

    fn blame_machine(&mut self, role: Role, why: &str) {
        self.conditions.was_crowded = true;
        self.note(role, why);
    }

    pub fn look_for_shortage(&mut self, role: Role, error: &io::Error) {
        if is_shortage(error) && self.crowding.other_cases {
            self.blame_machine(role, "Other cases may have used up what it needed.");
        }
    }

    fn running(&mut self, role: Role) -> Option<&mut Running> {
        self.programs[role].as_mut()
    }

    /// Starts the program, unless it is a server that was kept.
    pub async fn start(&mut self, role: Role) -> Result<(), Fault> {
        if self.running(role).is_none() {
            let command = &self.commands[role];
            log::debug!("{}: starting the {role}: {command}", self.job.case.name());
            let launch = Launch {
                command,
                side: self.job.case.side(role),
                flags: self.job.case.flags(role, self.run.options.added_to(role)),
                port: self.ports[role],
                merge_output: self.run.options.merge_output,
            };
            let started = self.job.launcher(role).start(launch).await;
            let process = started.map_err(|cause| {
                self.look_for_shortage(role, &cause);
                Fault::CannotStart { role, cause: cause.to_string() }
            })?;
            self.programs[role] = Some(Running::new(process, self.now(), role == Server));
        }
        self.emit(EventKind::ProgramStarted { role, command: &self.commands[role] });
        Ok(())
    }

    pub async fn ending(&mut self, role: Role) -> Option<Ending> {
        self.running(role)?.process.ending().await
    }

    pub async fn usage_of(&self, role: Role) -> Usage {
        let Some(running) = &self.programs[role] else { return Usage::default() };
        running.process.usage().await
    }

    async fn usage(&self) -> Usage {
        Usage::of_pair(self.usage_of(Client).await, self.usage_of(Server).await, self.earlier_usage)
    }

    /// The server's waiting for a CPU counts from now on.
    pub async fn begin_step(&mut self) {
        let now = self.now();
        if self.running(Server).is_some_and(|server| now - server.started > YOUNG) {
            self.earlier_usage = self.usage_of(Server).await;
        }
    }

    /// Ready once the output of `role` has ended.
    fn forward_output(&mut self, cx: &mut Context<'_>, role: Role) -> Poll<()> {
        let Self { run, job, sends_events, .. } = *self;
        let Some(running) = &mut self.programs[role] else { return Poll::Ready(()) };
        running.forward_output(cx, &mut run.read_buffer.borrow_mut(), |stream, bytes| {
            if job.case.counts_findings_of(role) {
                self.peer_output[role].read(stream, bytes);
            }
            if sends_events {
                run.emit(job.index, job.case, EventKind::Output { role, stream, bytes });
            }
        })
    }

    /// Waits for `work`, unless that program ends first, while the output of both flows.
    pub async fn unless_ended<T>(
        &mut self,
        role: Role,
        work: impl Future<Output = T>,
    ) -> Result<T, Ending> {
        let mut work = pin!(work);
        poll_fn(|cx| {
            let _ = Role::BOTH.map(|role| self.forward_output(cx, role));
            match self.running(role).map(|running| running.process.poll_ending(cx)) {
                Some(Poll::Ready(ending)) => Poll::Ready(Err(ending)),
                _ => work.as_mut().poll(cx).map(Ok),
            }
        })
        .await
    }

    /// One part of a wait for that program to end, of at most `longest`. `None` if the wait is to go on.
    pub async fn wait_briefly(
        &mut self,
        limit: &mut TimeLimit,
        longest: Duration,
        role: Role,
    ) -> Option<Wake> {
        let run = self.run;
        limit.in_transit = self.in_transit.get();
        if limit.left(self.now()).is_zero() && !limit.extend(self.usage().await, self.crowding) {
            let ending = self.ending(role).await;
            limit.leave_out_until(self.now());
            return Some(ending.map_or(Wake::TimeUp, Wake::Ended));
        }
        let timer = run.machine.sleep(limit.left(self.now()).min(longest));
        let woken = match self.is_stopping {
            true => self.unless_ended(role, timer.map(Some)).await,
            false => self.unless_ended(role, run.interruption.unless_raised(timer)).await,
        };
        self.job.schedulers.iter().for_each(|scheduler| self.crowding.observe(scheduler));
        match woken {
            Ok(Some(())) => None,
            Ok(None) => Some(Wake::Interrupted),
            Err(ending) => Some(Wake::Ended(ending)),
        }
    }

    /// Says what the machine had to do with a wait that is over.
    pub fn end_wait(&mut self, role: Role, limit: &mut TimeLimit) {
        limit.left(self.now());
        self.conditions.was_paused |= limit.runner_stood_still;
        if limit.is_in_doubt {
            self.blame_machine(role, "It was late, but other cases may have held it up.");
        } else if limit.passed_unseen() {
            self.blame_machine(role, "Its time ran out while the runner stood still.");
        } else if limit.extra >= Duration::from_millis(100) {
            let extra = limit.extra.as_secs_f64();
            self.note(
                role,
                &format!("It had {extra:.1} s more, for time spent waiting for a CPU."),
            );
        }
    }

    pub async fn wait(&mut self, limit: &mut TimeLimit, role: Role) -> Wake {
        loop {
            if let Some(wake) = self.wait_briefly(limit, TICK, role).await {
                self.end_wait(role, limit);
                return wake;
            }
        }
    }

    /// The client from its start to its end. The error is why it did not get there.
    pub async fn run_client(&mut self) -> Result<ClientEnd, Fault> {
        if self.run.interruption.is_raised() {
            return Err(Fault::Interrupted);
        }
        self.begin_step().await;
        self.start(Client).await?;
        let mut limit = TimeLimit::users(self.job.case.timeout(), self.now());
        let (ending, end) = match self.wait(&mut limit, Client).await {
            Wake::Ended(ending) if limit.is_in_doubt => (ending, Ok(ClientEnd::TimedOut)),
            Wake::Ended(ending) => (ending, Ok(ClientEnd::Ended(ending))),
            Wake::TimeUp => (self.kill(Client).await, Ok(ClientEnd::TimedOut)),
            Wake::Interrupted => (self.kill(Client).await, Err(Fault::Interrupted)),
        };
        let has_failed = end.as_ref().is_ok_and(|end| end.is_failed_ending());
        // The usage is gone once the client is finished with, and only then is its output whole.
        let makes_check = self.job.case.side(Client).check().is_some();
        let usage = if has_failed || makes_check { self.usage().await } else { Usage::default() };
        self.finish(Client, ending).await;

        let waited = self.crowding.waited(usage);
        let met_silence = self.peer_output.client.findings.get(FindingKind::NoAnswer).is_some();
        self.conditions.was_starved = self.crowding.other_cases
            && waited >= STARVED
            && (met_silence || (has_failed && waited >= usage.cpu * STARVED_RATIO));
        end
    }

    pub async fn kill(&mut self, role: Role) -> Ending {
        if let Some(running) = self.running(role) {
            running.process.kill();
        }
        let timer = self.run.machine.sleep(DYING);
        self.unless_ended(role, timer).await.err().unwrap_or_else(|| {
            self.note(role, "It was killed, but the system has not ended it yet.");
            Ending::Killed
        })
    }

    /// Finishes with a program that has ended.
    pub async fn finish(&mut self, role: Role, ending: Ending) {
        self.job.schedulers.iter().for_each(|scheduler| scheduler.note_end_of_program());
        if ending == Ending::OutOfMemory && self.crowding.other_cases {
            self.blame_machine(role, "Memory ran out while other cases were running.");
        }
        let now = self.now();
        let Some(running) = self.running(role) else { return };
        let duration = now - running.started;
        let strays = running.process.clear().await;
        // One more turn after the timer, for what a paused runner has not read yet.
        let at_most = self.run.machine.sleep(LAST_OUTPUT).then(|()| yield_now());
        or(poll_fn(|cx| self.forward_output(cx, role)), at_most).await;

        for stray in strays {
            let text =
                format!("Ended a process that it left behind: {} ({}).", stray.name, stray.id);
            self.note(role, &text);
            self.strays.push((role, stray));
        }
        self.emit(EventKind::ProgramEnded { role, ending, duration });
        let finished = self.programs[role].take();
        self.server_could_not_bind |= finished.is_some_and(|running| running.reported_bind_failure);
    }
}
