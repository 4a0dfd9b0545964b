//! The `Suite` protocol: connections and their requests.

use crate::backlog::Budget;
use crate::observer::Observer;
use crate::outlet::Delivery;
use crate::run::Run;
use crate::{arguments, listing};
use fidl::endpoints::{ClientEnd, ServerEnd};
use fidl_fuchsia_test as ftest;
use futures::channel::oneshot;
use futures::{StreamExt, future};
use std::cell::RefCell;
use std::fmt::Display;
use thrift_cross_engine::{Engine, Platform};

/// The one case of a Suite whose matrix could not be loaded.
pub const BROKEN_MATRIX_CASE: &str = "load_matrix";

const DEFAULT_BACKLOG_LIMIT: u64 = 1 << 30;

/// Serves any number of connections at once, from one engine.
pub struct Suite<P, O = ()> {
    /// Or why there is none.
    engine: Result<Engine<P>, String>,
    observer: RefCell<O>,
    budget: Budget,
    /// Each ends when the engine is done with one Run.
    runs: RefCell<Vec<oneshot::Receiver<()>>>,
}

impl<P: Platform> Suite<P> {
    pub fn new(engine: Engine<P>) -> Self {
        Self::of(Ok(engine))
    }

    /// A Suite of one case that fails with this message, which a closed channel could not carry.
    pub fn broken(message: impl Display) -> Self {
        Self::of(Err(message.to_string()))
    }

    fn of(engine: Result<Engine<P>, String>) -> Self {
        let budget = Budget::new(DEFAULT_BACKLOG_LIMIT);
        Self { engine, observer: RefCell::new(()), budget, runs: RefCell::default() }
    }

    pub fn with_observer<O: Observer>(self, observer: O) -> Suite<P, O> {
        let Self { engine, budget, runs, .. } = self;
        Suite { engine, observer: RefCell::new(observer), budget, runs }
    }
}

impl<P: Platform, O: Observer> Suite<P, O> {
    pub fn into_observer(self) -> O {
        self.observer.into_inner()
    }

    /// Sets how much unread output may wait in the temporary folder, in place of 1 GiB.
    pub fn with_backlog_limit(mut self, bytes: u64) -> Self {
        self.budget.limit = bytes;
        self
    }

    /// Sets how many handles the unread output of finished cases may hold, where they are scarce.
    pub fn with_backlog_handles(mut self, handles: usize) -> Self {
        self.budget.limit_handles(handles);
        self
    }

    /// Ends the programs of every Run in good order, for which the connections must still be
    /// served. Their listeners close without a result.
    pub async fn stop(&self) {
        self.engine.iter().for_each(Engine::interrupt);
        future::join_all(self.runs.take()).await;
    }

    /// Serves one connection until it is closed and all that it began has ended. Its iterators and
    /// Runs have channels of their own, and so outlive it. Dropping the future cancels them.
    pub async fn serve(&self, requests: ftest::SuiteRequestStream) {
        let understood = requests.scan((), |(), request| {
            future::ready(request.inspect_err(|error| log::warn!("closing a Suite: {error}")).ok())
        });
        understood.for_each_concurrent(None, |request| self.answer(request)).await;
    }

    async fn answer(&self, request: ftest::SuiteRequest) {
        // A control handle that is kept would keep the connection open.
        match request {
            ftest::SuiteRequest::GetTests { iterator, control_handle } => {
                drop(control_handle);
                if let Err(error) = self.list(iterator).await {
                    log::warn!("closing a CaseIterator: {error}");
                }
            }
            ftest::SuiteRequest::Run { tests, options, listener, control_handle } => {
                drop(control_handle);
                if let Err(error) = self.run(&tests, options, listener).await {
                    log::warn!(
                        "cancelling a Run, as its listener cannot be called or no handle is left: {error}"
                    );
                }
            }
        }
    }

    async fn list(
        &self,
        iterator: ServerEnd<ftest::CaseIteratorMarker>,
    ) -> Result<(), fidl::Error> {
        let requests = iterator.into_stream();
        let Ok(engine) = &self.engine else {
            return listing::serve(requests, [(BROKEN_MATRIX_CASE, true)].into_iter()).await;
        };
        let cases = engine.matrix().cases().map(|case| (case.name(), !case.is_known_failure()));
        listing::serve(requests, cases).await
    }

    async fn run(
        &self,
        invocations: &[ftest::Invocation],
        options: ftest::RunOptions,
        listener: ClientEnd<ftest::RunListenerMarker>,
    ) -> Result<(), fidl::Error> {
        let (listener, delivery) = (listener.into_proxy(), Delivery::new(&self.budget));
        let mut run = Run::new(invocations, &listener, &delivery);
        match (&self.engine, arguments::parse(options)) {
            (Err(message), _) => run.refuse_all(message),
            (_, Err(usage)) => run.refuse_all(&usage.to_string()),
            (Ok(engine), Ok(options)) => {
                let (_running, ended) = oneshot::channel();
                self.runs.borrow_mut().retain_mut(|ended| ended.try_recv().is_ok());
                self.runs.borrow_mut().push(ended);
                run.execute(engine, &options, &self.observer).await;
            }
        }
        if run.conclude()? {
            delivery.settle().await;
            listener.on_finished()?;
        }
        Ok(())
    }
}
