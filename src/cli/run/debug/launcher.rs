//! The Linux platform, with one program started under a debugger.

use super::input::Input;
use crate::output::note;
use futures::future::{LocalBoxFuture, poll_fn};
use std::cell::Cell;
use std::io;
use std::path::Path;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_engine::{
    Absence, Answer, Capacity, Command, Ending, Launch, Launcher, Lease, Listener, Load, Machine,
    Process, Program, Rules, Stray, Stream, Usage,
};
use thrift_cross_linux::LinuxPlatform;
use thrift_cross_matrix::{Address, Role, Side, SocketKind};

pub struct DebuggingPlatform {
    linux: LinuxPlatform,
    role: Role,
    /// Only for the first start: later ones are the engine's own checks.
    debugger: Cell<Option<Vec<String>>>,
    input: Input,
}

impl DebuggingPlatform {
    pub fn new(linux: LinuxPlatform, role: Role, debugger: &[String]) -> io::Result<Self> {
        Ok(Self { linux, role, debugger: Some(debugger.to_vec()).into(), input: Input::open()? })
    }
}

impl Launcher for DebuggingPlatform {
    fn rules(&self) -> Rules {
        self.linux.rules()
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        self.linux.locate(folder, side)
    }

    fn reserve(&self, kind: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        self.linux.reserve(kind)
    }

    fn start<'a>(&'a self, launch: Launch<'a>) -> Answer<'a, Box<dyn Process>> {
        let debugger = (launch.flags.role == self.role).then(|| self.debugger.take());
        let Some(debugger) = debugger.flatten() else { return self.linux.start(launch) };
        Box::pin(async move {
            let Command { program, args, .. } = launch.command;
            let shell =
                ["-c".into(), format!("exec \"$@\" {}", self.input.redirection()), "sh".into()];
            let args = [&shell[..], &debugger, &[program.to_string_lossy().into()], args].concat();
            let command = &Command { program: "/bin/sh".into(), args, ..launch.command.clone() };
            let process = self.linux.start(Launch { command, ..launch }).await?;
            Ok(match self.role == Role::Server && self.input.is_terminal() {
                true => Box::new(UsersServer { process, is_released: false }),
                false => process,
            })
        })
    }
}

impl Machine for DebuggingPlatform {
    fn capacity(&self) -> Capacity {
        self.linux.capacity()
    }

    fn load(&self) -> Load {
        self.linux.load()
    }

    fn now(&self) -> Duration {
        self.linux.now()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        self.linux.sleep(duration)
    }
}

/// The user may still be at a breakpoint when the client ends, so only they end the debugger.
struct UsersServer {
    process: Box<dyn Process>,
    /// The engine has told it to stop, and takes it as stopped.
    is_released: bool,
}

impl Process for UsersServer {
    fn signal(&mut self, _: i32) {
        self.is_released = true;
        note("the client has ended; to finish, stop the server with Ctrl-C and quit the debugger");
    }

    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        if self.is_released { Poll::Ready(Ending::Exited(0)) } else { self.process.poll_ending(cx) }
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        Box::pin(async {
            poll_fn(|cx| self.process.poll_ending(cx)).await;
            self.process.clear().await
        })
    }

    fn poll_output(
        &mut self,
        cx: &mut Context<'_>,
        stream: Stream,
        into: &mut [u8],
    ) -> Poll<usize> {
        self.process.poll_output(cx, stream, into)
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        self.process.ending()
    }

    fn listeners<'a>(&'a self, at: &'a Address, kind: SocketKind) -> Answer<'a, Vec<Listener>> {
        self.process.listeners(at, kind)
    }

    fn kill(&mut self) {
        self.process.kill();
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        self.process.usage()
    }
}
