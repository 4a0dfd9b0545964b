//! A platform of scripted programs on a fake clock, for tests.

mod clock;
mod process;

use crate::command::{Command, Program};
use crate::platform::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Load, Machine, Memory, Process, Rules,
};
use clock::Clock;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending, ready};
pub use process::Script;
use process::{FakeProcess, Started};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_matrix::{Address, Side, SocketKind};
use thrift_cross_relay::{Connection, Incoming};

type Scripter = Box<dyn FnMut(&Command) -> Script>;

/// Clones share everything, so that a test can keep one while the engine owns another.
#[derive(Clone)]
pub struct FakePlatform(Rc<Shared>);

struct Shared {
    rules: Rules,
    clock: Rc<Clock>,
    capacity: Cell<Capacity>,
    memory: Cell<Option<Memory>>,
    foreign: Cell<usize>,
    programs: RefCell<HashMap<String, Result<Scripter, Absence>>>,
    launches: RefCell<Vec<Rc<Started>>>,
    next_port: Cell<u16>,
    most_alive: Cell<usize>,
    /// The flags of the ports that have a listener which hangs up.
    hanging_up: RefCell<Vec<String>>,
    unanswered: RefCell<Script>,
}

struct FakeLease(Address, Rc<Shared>);

impl Lease for FakeLease {
    fn address(&self) -> &Address {
        &self.0
    }

    fn listen(&self) -> Answer<'_, Incoming> {
        self.1.hanging_up.borrow_mut().push(format!("--port={}", self.0.port));
        ready(Ok(Box::pin(futures::stream::pending()) as _)).boxed_local()
    }

    fn connect(&self) -> Answer<'_, Box<dyn Connection>> {
        pending().boxed_local()
    }
}

impl FakePlatform {
    /// Two cores, and no program.
    pub fn new(rules: Rules) -> Self {
        Self(Rc::new(Shared {
            rules,
            clock: Rc::default(),
            capacity: Cell::new(Capacity { cores: 2, cases: 1000 }),
            memory: Cell::new(None),
            foreign: Cell::new(0),
            programs: RefCell::default(),
            launches: RefCell::default(),
            next_port: Cell::new(9090),
            most_alive: Cell::new(0),
            hanging_up: RefCell::default(),
            unanswered: RefCell::new(Script::exits(0, 64)),
        }))
    }

    /// Installs the program that a `command` names first. `script` is asked at each start.
    pub fn program(&self, name: &str, script: impl FnMut(&Command) -> Script + 'static) -> &Self {
        self.0.programs.borrow_mut().insert(name.into(), Ok(Box::new(script)));
        self
    }

    /// Installs a program that follows each script in turn, and the last from then on.
    pub fn scripts<const N: usize>(&self, name: &str, scripts: [Script; N]) -> &Self {
        let mut starts = 0;
        self.program(name, move |_| {
            starts += 1;
            scripts[starts.min(N) - 1].clone()
        })
    }

    /// What every client does against a listener that hangs up. Such starts are not counted.
    pub fn set_unanswered(&self, script: Script) {
        self.0.unanswered.replace(script);
    }

    pub fn absent(&self, name: &str, absence: Absence) {
        self.0.programs.borrow_mut().insert(name.into(), Err(absence));
    }

    /// Takes effect for an engine that is made afterwards.
    pub fn set_capacity(&self, capacity: Capacity) {
        self.0.capacity.set(capacity);
    }

    /// The memory when no program runs.
    pub fn set_memory(&self, memory: Memory) {
        self.0.memory.set(Some(memory));
    }

    /// How many runnable threads other jobs have.
    pub fn set_foreign(&self, threads: usize) {
        self.0.foreign.set(threads);
    }

    /// Runs `future`, moving the clock on whenever it has to wait.
    ///
    /// # Panics
    /// If it waits for something other than time.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.0.clock.block_on(future)
    }

    /// For use under another executor: moves the clock to the next time that anything waits for.
    /// Returns false if nothing does.
    pub fn advance(&self) -> bool {
        self.0.clock.advance()
    }

    /// Moves the clock on at a stroke, as a runner sees it after SIGSTOP.
    pub fn jump(&self, by: Duration) {
        self.0.clock.move_to(self.now() + by);
    }

    /// Every command that was started, in order.
    pub fn started(&self) -> Vec<Command> {
        self.0.launches.borrow().iter().map(|launch| launch.command.clone()).collect()
    }

    /// How many programs run now.
    pub fn alive(&self) -> usize {
        self.0.launches.borrow().iter().filter(|launch| launch.ending().is_none()).count()
    }

    /// The most programs that ran at once.
    pub fn most_alive(&self) -> usize {
        self.0.most_alive.get()
    }
}

impl Machine for FakePlatform {
    fn capacity(&self) -> Capacity {
        self.0.capacity.get()
    }

    fn load(&self) -> Load {
        let launches = self.0.launches.borrow();
        let alive = launches.iter().filter(|launch| launch.ending().is_none());
        let taken: u64 = alive.clone().map(|launch| launch.script.memory_bytes).sum();
        let memory = self.0.memory.get().map(|memory| Memory {
            available_bytes: memory.available_bytes.saturating_sub(taken),
            ..memory
        });
        Load {
            runnable: alive.filter(|launch| launch.script.cpu_share > 0.0).count(),
            foreign: self.0.foreign.get(),
            memory,
        }
    }

    fn now(&self) -> Duration {
        self.0.clock.now()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        let clock = self.0.clock.clone();
        let end = self.now() + duration;
        std::future::poll_fn(move |cx| clock.poll_until(cx, end)).boxed_local()
    }
}

impl Launcher for FakePlatform {
    fn rules(&self) -> Rules {
        self.0.rules
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        let name = &side.command[0];
        match self.0.programs.borrow().get(name) {
            Some(Ok(_)) => {
                let workdir = folder.join(&side.workdir).components().collect();
                Ok(Program { path: name.into(), leading_args: Vec::new(), workdir })
            }
            Some(Err(absence)) => Err(absence.clone()),
            None => Err(Absence::NoProgram { program: name.clone(), searched: "the fake".into() }),
        }
    }

    fn reserve(&self, _: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        let port = self.0.next_port.replace(self.0.next_port.get().wrapping_add(1));
        let address = Address { port, path: format!("/tmp/socket.{port}") };
        ready(Ok(Box::new(FakeLease(address, self.0.clone())) as _)).boxed_local()
    }

    fn start<'a>(&'a self, Launch { command, .. }: Launch<'a>) -> Answer<'a, Box<dyn Process>> {
        let is_check = command.args.iter().any(|arg| self.0.hanging_up.borrow().contains(arg));
        let script = match self.0.programs.borrow_mut().get_mut(&*command.program.to_string_lossy())
        {
            _ if is_check => self.0.unanswered.borrow().clone(),
            Some(Ok(scripter)) => scripter(command),
            _ => Script { start_error: Some(io::ErrorKind::NotFound), ..Script::default() },
        };
        Box::pin(async move {
            script.start_error.map_or(Ok(()), Err)?;
            self.sleep(script.start_time).await;
            let launch = Rc::new(Started::new(self.0.clock.clone(), self.0.rules, command, script));
            self.0.launches.borrow_mut().extend((!is_check).then(|| launch.clone()));
            self.0.most_alive.update(|most| most.max(self.alive()));
            Ok(Box::new(FakeProcess::new(launch)) as _)
        })
    }
}
