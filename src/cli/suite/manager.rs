//! Drives a Suite as Fuchsia's test manager does.

use super::case_output::CaseOutput;
use super::console::{CaseId, Console, Outcome};
use super::parent_link::ToComponent;
use fidl::endpoints::{Proxy, ServerEnd, create_proxy, create_request_stream};
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};
use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

/// Invocations in one Run. The next Run waits for this one to end.
const BATCH: usize = 50;
/// A case is pointed out once when it has run this long.
const SLOW: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub(super) enum ManagerError {
    #[error("cannot list the cases: {0}")]
    Enumerate(fidl::Error),
    #[error("cannot list the cases: one has no name")]
    NamelessCase,
    #[error("the arguments after -- are too long: with {BATCH} case names they must fit in 64 KiB")]
    ArgumentsTooLong,
    #[error("cannot run the cases: {0}")]
    Run(fidl::Error),
}

/// Every case's name, in the suite's order.
pub(super) async fn enumerate(suite: &ftest::SuiteProxy) -> Result<Vec<String>, ManagerError> {
    let (iterator, server_end) = create_proxy::<ftest::CaseIteratorMarker>();
    suite.get_tests(server_end).map_err(ManagerError::Enumerate)?;
    let mut names = Vec::new();
    loop {
        let page = iterator.get_next().await.map_err(ManagerError::Enumerate)?;
        if page.is_empty() {
            return Ok(names);
        }
        for case in page {
            names.push(case.name.ok_or(ManagerError::NamelessCase)?);
        }
    }
}

pub(super) struct Manager<'a> {
    suite: &'a ftest::SuiteProxy,
    link: &'a ToComponent,
    options: ftest::RunOptions,
    console: &'a RefCell<Console>,
    /// That of the open Run.
    listener: RefCell<Option<ftest::RunListenerRequestStream>>,
    stopped: Cell<Option<Outcome>>,
}

impl<'a> Manager<'a> {
    pub(super) fn new(
        suite: &'a ftest::SuiteProxy,
        link: &'a ToComponent,
        options: ftest::RunOptions,
        console: &'a RefCell<Console>,
    ) -> Self {
        Self {
            suite,
            link,
            options,
            console,
            listener: RefCell::default(),
            stopped: Cell::default(),
        }
    }

    /// Runs these cases and gives the worst outcome.
    pub(super) async fn run(&self, names: &[String]) -> Result<Outcome, ManagerError> {
        let mut worst = Outcome::Passed;
        // Even with no case there is a Run, which gives the results their arguments.
        for batch in names.chunks(BATCH).chain(names.is_empty().then_some(names)) {
            if self.suite.is_closed() || self.stopped.get().is_some() {
                return Ok(Outcome::Inconclusive);
            }
            worst = worst.max(self.run_batch(batch).await?);
        }
        Ok(worst)
    }

    /// No further Run is sent, and cases that end without a result get this outcome.
    pub(super) fn stop(&self, outcome: Outcome) {
        self.stopped.set(Some(outcome));
    }

    /// Cancels the open Run. [`Manager::run`] still prints the rest of its cases' output.
    pub(super) fn close_listener(&self) {
        self.listener.take();
    }

    async fn run_batch(&self, names: &[String]) -> Result<Outcome, ManagerError> {
        let invoke =
            |name: &String| ftest::Invocation { name: Some(name.clone()), ..Default::default() };
        let invocations: Vec<_> = names.iter().map(invoke).collect();
        let (listener, events) = create_request_stream::<ftest::RunListenerMarker>();
        self.suite.run(&invocations, &self.options, listener).map_err(|error| match error {
            fidl::Error::ClientWrite(zx::Status::OUT_OF_RANGE) => ManagerError::ArgumentsTooLong,
            other => ManagerError::Run(other),
        })?;

        self.listener.replace(Some(events));
        let events = stream::poll_fn(|cx| match &mut *self.listener.borrow_mut() {
            Some(events) => events.poll_next_unpin(cx),
            None => Poll::Ready(None),
        });
        let has_finished = Cell::new(false);
        let unreadable = Cell::new(None);
        let cases = events.scan((), |(), event| {
            future::ready(match event {
                Ok(ftest::RunListenerRequest::OnTestCaseStarted {
                    invocation,
                    std_handles,
                    listener,
                    ..
                }) => {
                    let name = invocation.name.unwrap_or_default();
                    Some(self.follow(name, std_handles, listener))
                }
                Ok(ftest::RunListenerRequest::OnFinished { .. }) => {
                    has_finished.set(true);
                    None
                }
                Err(error) => {
                    unreadable.set(Some(ManagerError::Run(error)));
                    None
                }
            })
        });
        // Channels have no order between them. Without this limit, a case could be shown starting
        // before the one that it had to wait for is shown ending.
        let at_once = self.options.parallel.map_or(BATCH, |parallel| parallel.max(1).into());
        let outcomes = RefCell::new(Vec::new());
        let note = |outcome| outcomes.borrow_mut().push(outcome);
        cases.for_each_concurrent(at_once, |case| case.map(note)).await;
        self.close_listener();
        unreadable.take().map_or(Ok(()), Err)?;
        let is_complete = has_finished.get() && outcomes.borrow().len() == names.len();
        let at_best = if is_complete { Outcome::Passed } else { Outcome::Inconclusive };
        Ok(outcomes.take().into_iter().fold(at_best, Outcome::max))
    }

    /// A case ends when it has its result and both of its sockets have ended.
    async fn follow(
        &self,
        name: String,
        sockets: ftest::StdHandles,
        listener: ServerEnd<ftest::CaseListenerMarker>,
    ) -> Outcome {
        let case = self.console.borrow_mut().case_started(name.clone());
        let mut stdout = CaseOutput::new(self.console, case, "stdout");
        let mut stderr = CaseOutput::new(self.console, case, "stderr");
        let (outcome, (), ()) = future::join3(
            self.result(case, listener),
            stdout.print_all(sockets.out),
            stderr.print_all(sockets.err),
        )
        .await;
        if let Some(reason) = self.link.take_unreached(&name) {
            self.console.borrow_mut().case_was_unreached(case, reason);
        }
        // Standard error comes last, since it ends with why the case failed.
        drop((stdout, stderr));
        self.console.borrow_mut().case_stopped(case, outcome);
        outcome
    }

    async fn result(
        &self,
        case: CaseId,
        listener: ServerEnd<ftest::CaseListenerMarker>,
    ) -> Outcome {
        let mut requests = listener.into_stream();
        let mut next = pin!(requests.try_next());
        let request = match next.as_mut().map(Some).on_timeout(SLOW, || None).await {
            Some(request) => request,
            None => {
                self.console.borrow_mut().case_is_slow(case, SLOW);
                next.await
            }
        };
        let Ok(Some(ftest::CaseListenerRequest::Finished { result, .. })) = request else {
            return self.stopped.get().unwrap_or(Outcome::Inconclusive);
        };
        match result.status {
            Some(ftest::Status::Passed) => Outcome::Passed,
            Some(ftest::Status::Failed) => Outcome::Failed,
            Some(ftest::Status::Skipped) => Outcome::Skipped,
            None => Outcome::Inconclusive,
        }
    }
}
