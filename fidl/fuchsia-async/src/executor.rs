use futures::FutureExt;
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};
use tokio::runtime::{Builder, Runtime};
use tokio::task::unconstrained;

type Tasks = async_executor::LocalExecutor<'static>;

thread_local! {
    static CURRENT: RefCell<Weak<Tasks>> = const { RefCell::new(Weak::new()) };
}

/// The executor of one thread. Dropping it drops its tasks.
#[derive(Debug)]
pub struct LocalExecutor {
    tasks: Rc<Tasks>,
    reactor: Runtime,
}

impl Default for LocalExecutor {
    fn default() -> Self {
        let tasks = Rc::new(Tasks::new());
        CURRENT.set(Rc::downgrade(&tasks));
        let reactor = Builder::new_current_thread().enable_all().build();
        Self { tasks, reactor: reactor.expect("no descriptor is left for the executor") }
    }
}

impl LocalExecutor {
    /// Runs `main_future`, and the tasks beside it, until it ends.
    pub fn run_singlethreaded<F: Future>(&mut self, main_future: F) -> F::Output {
        // Tokio's budget would make a timer that has fired look pending, as Fuchsia's never does.
        self.reactor.block_on(unconstrained(self.tasks.run(main_future)))
    }
}

/// A future that runs by itself. Dropping the task aborts it.
#[must_use = "a task is aborted when dropped"]
#[derive(Debug)]
pub struct Task<T>(async_executor::Task<T>);

impl<T: 'static> Task<T> {
    /// # Panics
    ///
    /// If this thread has no [`LocalExecutor`].
    pub fn local(future: impl Future<Output = T> + 'static) -> Self {
        let tasks = CURRENT.with_borrow(Weak::upgrade).expect("this thread has no executor");
        Self(tasks.spawn(future))
    }
}

impl Task<()> {
    /// Lets the task run for as long as its executor exists.
    pub fn detach(self) {
        self.0.detach();
    }
}

impl<T: 'static> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.0.poll_unpin(cx)
    }
}
