//! Drives a Suite as Fuchsia's test manager does.

use super::console::{CaseId, Console, Outcome};
use super::relay::Relay;
use fidl::endpoints::{Proxy, ServerEnd, create_proxy, create_request_stream};
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::{FutureExt, StreamExt, TryStreamExt, future};
use std::cell::{Cell, RefCell};
use std::pin::pin;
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
    pub suite: &'a ftest::SuiteProxy,
    pub options: ftest::RunOptions,
    pub console: &'a RefCell<Console>,
}

impl Manager<'_> {
    /// Runs these cases and gives the worst outcome. Dropping the future cancels the open Run.
    pub(super) async fn run(&self, names: &[String]) -> Result<Outcome, ManagerError> {
        let mut worst = Outcome::Passed;
        for batch in names.chunks(BATCH) {
            if self.suite.is_closed() {
                return Ok(Outcome::Inconclusive);
            }
            worst = worst.max(self.run_batch(batch).await?);
        }
        Ok(worst)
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

        let (has_finished, unreadable) = (Cell::new(false), Cell::new(None));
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
        // before the one that made room for it is shown ending.
        let at_once = self.options.parallel.map_or(BATCH, |parallel| parallel.max(1).into());
        let outcomes = RefCell::new(Vec::new());
        let note = |outcome| outcomes.borrow_mut().push(outcome);
        cases.for_each_concurrent(at_once, |case| case.map(note)).await;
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
        let case = self.console.borrow_mut().case_started(name);
        let mut stdout = Relay::new(self.console, case, "stdout");
        let mut stderr = Relay::new(self.console, case, "stderr");
        let (outcome, (), ()) = future::join3(
            self.result(case, listener),
            stdout.carry(sockets.out),
            stderr.carry(sockets.err),
        )
        .await;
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
            return Outcome::Inconclusive;
        };
        match result.status {
            Some(ftest::Status::Passed) => Outcome::Passed,
            Some(ftest::Status::Failed) => Outcome::Failed,
            Some(ftest::Status::Skipped) => Outcome::Skipped,
            None => Outcome::Inconclusive,
        }
    }
}
