//! A program that does as its script says.

use super::clock::Clock;
use crate::command::Command;
use crate::ending::Ending;
use crate::platform::Stream;
use crate::platform::{Answer, Listener, Process, Rules, Stray, Usage};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use std::cell::Cell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_matrix::{Address, SocketKind};

/// What a program does. Times count from its start. By default it does nothing, for ever, and dies
/// of any signal.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub start_error: Option<ErrorKind>,
    pub start_time: Duration,
    /// When, where, and whether the socket is the server's own.
    pub listens: Vec<(Duration, IpAddr, bool)>,
    pub output: Vec<(Duration, Stream, Vec<u8>)>,
    pub ends: Option<(Duration, Ending)>,
    /// How long after a signal it ends, and how.
    pub on_signal: Option<(Duration, Ending)>,
    /// How it ends when it is killed, if it happens to end otherwise at that moment.
    pub on_kill: Option<Ending>,
    /// When it crashes, and is then held by the system until it `ends`.
    pub crashes: Option<Duration>,
    pub strays: Vec<Stray>,
    /// The parts of its life that it spends on a CPU, and waiting for one.
    pub cpu_share: f64,
    pub waiting_share: f64,
    /// Its work is done by children whose waiting cannot be seen.
    pub is_wrapper: bool,
    pub memory_bytes: u64,
}

impl Script {
    /// A server that listens on 127.0.0.1 after this many milliseconds.
    pub fn listens(after_ms: u64) -> Self {
        Self::default().also_listens(after_ms, Ipv4Addr::LOCALHOST.into())
    }

    /// A program that exits with `status` after this many milliseconds.
    pub fn exits(after_ms: u64, status: i32) -> Self {
        Self::default().ends(after_ms, Ending::Exited(status))
    }

    pub fn also_listens(mut self, after_ms: u64, on: IpAddr) -> Self {
        self.listens.push((Duration::from_millis(after_ms), on, true));
        self
    }

    pub fn ends(self, after_ms: u64, ending: Ending) -> Self {
        Self { ends: Some((Duration::from_millis(after_ms), ending)), ..self }
    }

    pub fn on_signal(self, after_ms: u64, ending: Ending) -> Self {
        Self { on_signal: Some((Duration::from_millis(after_ms), ending)), ..self }
    }

    pub fn prints(mut self, after_ms: u64, stream: Stream, bytes: impl Into<Vec<u8>>) -> Self {
        self.output.push((Duration::from_millis(after_ms), stream, bytes.into()));
        self
    }

    pub fn busy(self, cpu_share: f64, waiting_share: f64) -> Self {
        Self { cpu_share, waiting_share, ..self }
    }
}

pub(super) struct Started {
    clock: Rc<Clock>,
    rules: Rules,
    pub command: Command,
    pub script: Script,
    started: Duration,
    /// When it ends, or did.
    end: Cell<Option<(Duration, Ending)>>,
}

impl Started {
    pub fn new(clock: Rc<Clock>, rules: Rules, command: &Command, script: Script) -> Self {
        let started = clock.now();
        let end = Cell::new(script.ends.map(|(after, ending)| (started + after, ending)));
        Self { clock, rules, command: command.clone(), script, started, end }
    }

    pub fn ending(&self) -> Option<Ending> {
        self.end.get().filter(|&(at, _)| at <= self.clock.now()).map(|(_, ending)| ending)
    }

    fn end_after(&self, after: Duration, ending: Ending) {
        let at = self.clock.now() + after;
        if self.end.get().is_none_or(|(sooner, _)| at < sooner) {
            self.end.set(Some((at, ending)));
        }
    }

    fn age(&self) -> Duration {
        let now = self.clock.now();
        self.end.get().map_or(now, |(at, _)| at.min(now)) - self.started
    }
}

pub(super) struct FakeProcess {
    launch: Rc<Started>,
    unread: [VecDeque<(Duration, VecDeque<u8>)>; 2],
}

impl FakeProcess {
    pub(super) fn new(launch: Rc<Started>) -> Self {
        let unread = Stream::BOTH.map(|stream| {
            let pieces = launch.script.output.iter().filter(|piece| piece.1 == stream);
            pieces.map(|(after, _, bytes)| (*after, bytes.clone().into())).collect()
        });
        Self { launch, unread }
    }
}

impl Process for FakeProcess {
    fn poll_output(
        &mut self,
        cx: &mut Context<'_>,
        stream: Stream,
        into: &mut [u8],
    ) -> Poll<usize> {
        let launch = &self.launch;
        let unread = &mut self.unread[stream as usize];
        match unread.front_mut() {
            Some((after, bytes)) if *after <= launch.age() => {
                let read = std::io::Read::read(bytes, into).unwrap_or(0);
                if bytes.is_empty() {
                    unread.pop_front();
                }
                Poll::Ready(read)
            }
            _ if launch.ending().is_some() => Poll::Ready(0),
            Some((after, _)) => launch.clock.poll_until(cx, launch.started + *after).map(|()| 0),
            None => Poll::Pending,
        }
    }

    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        match self.launch.end.get() {
            Some((at, ending)) => self.launch.clock.poll_until(cx, at).map(|()| ending),
            None => Poll::Pending,
        }
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        if self.launch.script.crashes.is_some_and(|after| after <= self.launch.age()) {
            return poll_fn(|cx| self.poll_ending(cx).map(Some)).boxed_local();
        }
        ready(self.launch.ending()).boxed_local()
    }

    fn listeners<'a>(&'a self, at: &'a Address, kind: SocketKind) -> Answer<'a, Vec<Listener>> {
        let open = self.launch.script.listens.iter().filter(|each| each.0 <= self.launch.age());
        let address = |ip| (kind == SocketKind::Tcp).then(|| (ip, at.port).into());
        ready(Ok(open.map(|&(_, ip, ours)| Listener { address: address(ip), ours }).collect()))
            .boxed_local()
    }

    fn signal(&mut self, signal: i32) {
        assert!(self.launch.rules.signals, "{} has no signals", self.launch.rules.name);
        let by_default = (Duration::ZERO, Ending::Signalled(signal));
        let (after, ending) = self.launch.script.on_signal.unwrap_or(by_default);
        self.launch.end_after(after, ending);
    }

    fn kill(&mut self) {
        let usual = if self.launch.rules.signals { Ending::Signalled(9) } else { Ending::Killed };
        self.launch.end_after(Duration::ZERO, self.launch.script.on_kill.unwrap_or(usual));
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        let script = &self.launch.script;
        let age = self.launch.age();
        let cpu = age.mul_f64(script.cpu_share);
        let waited = age.mul_f64(script.waiting_share);
        let other_cpu = if script.is_wrapper { cpu } else { Duration::ZERO };
        let runnable = script.cpu_share > 0.0 && self.launch.ending().is_none();
        ready(Usage { cpu, waited, other_cpu, runnable }).boxed_local()
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        ready(self.launch.script.strays.clone()).boxed_local()
    }
}

impl Drop for FakeProcess {
    fn drop(&mut self) {
        self.kill();
    }
}
