//! Starts programs on other threads, since starting one waits until the program is loaded.

use crate::spawn::{Environment, Spawn};
use crate::{mark, pause_lock};
use futures::channel::oneshot;
use futures::executor::ThreadPool;
use futures::future::{FutureExt, Shared, join_all};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use thrift_cross_engine::Command;

/// More start no faster than the runner's own thread can follow.
const MOST_THREADS: usize = 8;

pub(crate) struct Starter {
    threads: ThreadPool,
    /// With the empty standard input.
    inherited: Arc<(Environment, File)>,
    /// Each ends when its program has been loaded.
    under_way: RefCell<Vec<Shared<oneshot::Receiver<()>>>>,
}

/// Ends a program whose caller has stopped waiting for it.
struct Unclaimed(Pid);

impl Drop for Unclaimed {
    fn drop(&mut self) {
        let _ = kill_process_group(self.0, Signal::KILL);
        let _ = waitpid(Some(self.0), WaitOptions::empty());
    }
}

impl Starter {
    pub fn new(environment: Environment, cores: usize) -> io::Result<Self> {
        let threads = ThreadPool::builder().pool_size(cores.min(MOST_THREADS)).create()?;
        let inherited = Arc::new((environment, File::open("/dev/null")?));
        Ok(Self { threads, inherited, under_way: RefCell::default() })
    }

    /// A program that is being started holds a copy of each descriptor that the runner had. After
    /// this, what the runner has closed so far is really closed.
    pub async fn await_those_under_way(&self) {
        let under_way = self.under_way.borrow().clone();
        join_all(under_way).await;
    }

    /// Without a pipe for its standard error, that goes to `out` too.
    pub async fn start(
        &self,
        command: &Command,
        mark: u64,
        out: OwnedFd,
        err: Option<OwnedFd>,
    ) -> io::Result<Pid> {
        let (caller, started) = oneshot::channel();
        let command = command.clone();
        let inherited = self.inherited.clone();
        let (loading, loaded) = oneshot::channel();
        self.under_way.borrow_mut().retain(|it| it.clone().now_or_never().is_none());
        self.under_way.borrow_mut().push(loaded.shared());
        self.threads.spawn_ok(async move {
            let _no_pause = pause_lock::prevent();
            let _loading = loading;
            let mark_text = mark.to_string();
            let args = command.args.iter().map(OsStr::new);
            let mut added = BTreeMap::from([(OsStr::new("PWD"), command.workdir.as_os_str())]);
            added.extend(
                command.env.iter().map(|(name, value)| (OsStr::new(name), OsStr::new(value))),
            );
            added.insert(mark::VARIABLE.as_ref(), mark_text.as_ref());
            let spawn = Spawn {
                program: &command.program,
                argv: [command.program.as_os_str()].into_iter().chain(args).collect(),
                workdir: &command.workdir,
                inherited: &inherited.0,
                lock_limit: mark,
                added: added.into_iter().collect(),
                stdio: [inherited.1.as_fd(), out.as_fd(), err.as_ref().unwrap_or(&out).as_fd()],
            };
            if !caller.is_canceled() {
                let program = spawn.start();
                drop((out, err));
                drop(caller.send(program.map(Unclaimed)));
            }
        });
        Ok(std::mem::ManuallyDrop::new(started.await.map_err(io::Error::other)??).0)
    }
}
