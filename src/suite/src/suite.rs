//! The `Suite` protocol: connections and their requests.

use crate::backlog::BacklogLimits;
use crate::blame::Diagnosed;
use crate::order::EarlierDurations;
use crate::run::Run;
use crate::socket_writer::UnreadOutput;
use crate::{arguments, listing};
use fidl::endpoints::{ClientEnd, ServerEnd};
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::channel::oneshot;
use futures::future::Shared;
use futures::lock::Mutex;
use futures::{FutureExt, StreamExt, future};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;
use thrift_cross_diagnosis::Diagnoser;
use thrift_cross_engine::{Engine, Event};
use thrift_cross_matrix::Reference;
use thrift_cross_remote::{Agents, Places};
use thrift_cross_results::{Recorder, Results};

/// The one case of a Suite whose matrix could not be loaded.
pub const BROKEN_MATRIX_CASE: &str = "load_matrix";

const DEFAULT_BACKLOG_LIMIT: u64 = 1 << 30;
/// How long a cancelled Run's programs wait for a test manager that keeps its connection open.
const BACKTRACE_LIMIT: Duration = Duration::from_secs(60);

/// What the Runs of one connection share.
struct Client {
    /// Ends when the client has closed it.
    disconnection: Shared<oneshot::Receiver<()>>,
    /// By the values of `--agent`, so that an agent is dialled once and not for each Run.
    places: Mutex<HashMap<Vec<String>, Places>>,
    diagnosed: Diagnosed,
}

/// Serves any number of connections at once, from one engine.
pub struct Suite {
    /// Or why there is none.
    engine: Result<Engine, String>,
    recorder: Option<RefCell<Recorder>>,
    observer: Box<dyn Fn(&Event<'_>)>,
    agents: Option<Agents>,
    durations: EarlierDurations,
    reference: Option<Reference>,
    waits_for_backtraces: bool,
    limits: BacklogLimits,
    /// Each ends when the engine is done with one Run.
    runs: RefCell<Vec<oneshot::Receiver<()>>>,
}

impl Suite {
    pub fn new(engine: Engine) -> Self {
        Self::of(Ok(engine))
    }

    /// A Suite of one case that fails with this message, which a closed channel could not carry.
    pub fn broken(message: impl Display) -> Self {
        Self::of(Err(message.to_string()))
    }

    fn of(engine: Result<Engine, String>) -> Self {
        let limits = BacklogLimits::new(DEFAULT_BACKLOG_LIMIT);
        Self {
            reference: engine.as_ref().ok().and_then(|it| Reference::among(it.matrix())),
            engine,
            recorder: None,
            observer: Box::new(|_| ()),
            agents: None,
            durations: EarlierDurations::default(),
            waits_for_backtraces: false,
            limits,
            runs: RefCell::default(),
        }
    }

    /// Records every Run. A Run is in the results before its client learns that it has finished.
    pub fn with_recorder(mut self, recorder: Option<Recorder>) -> Self {
        let cases = self.engine.as_ref().map_or(0, |engine| engine.matrix().cases().len());
        self.recorder = recorder.map(|recorder| recorder.offering(cases).into());
        self
    }

    /// `observer` sees each of the engine's events before the Run's client does.
    pub fn with_observer(self, observer: impl Fn(&Event<'_>) + 'static) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    pub fn with_agents(self, agents: Agents) -> Self {
        Self { agents: Some(agents), ..self }
    }

    /// Lists and starts the cases slowest first, as they were in these results.
    pub fn with_durations(self, durations: Option<Results>) -> Self {
        let durations = EarlierDurations::of(durations.unwrap_or_default());
        self.engine.iter().for_each(|engine| durations.tell(engine));
        Self { durations, ..self }
    }

    /// The reference peer for a diagnosis, where the matrix need not have it.
    pub fn with_reference(self, reference: Option<Reference>) -> Self {
        Self { reference, ..self }
    }

    pub fn into_recorder(self) -> Option<Recorder> {
        self.recorder.map(RefCell::into_inner)
    }

    /// At a time-out, Fuchsia's test manager closes the Run's listener, takes a backtrace of every
    /// process in the test, and then closes the connection. This keeps the programs of a cancelled
    /// Run until then, so that the backtraces show where they hang.
    pub fn waiting_for_backtraces(self) -> Self {
        Self { waits_for_backtraces: true, ..self }
    }

    /// Sets how much unread output may wait in the temporary folder, in place of 1 GiB.
    pub fn with_backlog_limit(mut self, bytes: u64) -> Self {
        self.limits.bytes = bytes;
        self
    }

    /// Sets how many handles the unread output of finished cases may hold, where they are scarce.
    pub fn with_backlog_handles(mut self, handles: usize) -> Self {
        self.limits.limit_handles(handles);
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
        // A connection is one run of the test manager's, in any number of Runs.
        self.engine.iter().for_each(Engine::check_clients_again);
        let (connected, disconnection) = oneshot::channel();
        let client = Client {
            disconnection: disconnection.shared(),
            places: Mutex::default(),
            diagnosed: Diagnosed::default(),
        };
        // The sender is dropped with the stream, as soon as that has ended.
        let understood = requests.scan(connected, |_, request| {
            future::ready(request.inspect_err(|error| log::warn!("closing a Suite: {error}")).ok())
        });
        let answer = |request| self.answer(request, &client);
        understood.for_each_concurrent(None, answer).await;
    }

    async fn answer(&self, request: ftest::SuiteRequest, client: &Client) {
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
                if let Err(error) = self.run(&tests, options, listener, client).await {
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
        let cases = self.durations.listed(engine.matrix()).into_iter();
        listing::serve(requests, cases.map(|case| (case.name(), !case.is_known_failure()))).await
    }

    async fn places(&self, client: &Client, addresses: Vec<String>) -> Places {
        let Some(agents) = &self.agents else { return Places::new() };
        let mut known = client.places.lock().await;
        if !known.contains_key(&addresses) {
            known.insert(addresses.clone(), agents.places(&addresses).await);
        }
        known[&addresses].clone()
    }

    async fn run(
        &self,
        invocations: &[ftest::Invocation],
        options: ftest::RunOptions,
        listener: ClientEnd<ftest::RunListenerMarker>,
        client: &Client,
    ) -> Result<(), fidl::Error> {
        let listener = listener.into_proxy();
        let unread = UnreadOutput::new(&self.limits);
        let mut run = Run::new(invocations, &listener, &unread);
        match (&self.engine, arguments::parse(options)) {
            (Err(message), _) => run.refuse_all(message),
            (_, Err(usage)) => {
                run.refuse_all(&usage.to_string());
                if let Some(mut recorder) = self.recorder.as_ref().map(RefCell::borrow_mut) {
                    let refused = recorder.start_run(invocations.len(), None);
                    recorder.end_run(refused);
                }
            }
            (Ok(engine), Ok((mut options, arguments))) => {
                options.agents = self.places(client, arguments.agent).await;
                let (_running, ended) = oneshot::channel();
                self.runs.borrow_mut().retain_mut(|ended| ended.try_recv().is_ok());
                self.runs.borrow_mut().push(ended);
                let backtraces = async {
                    if self.waits_for_backtraces {
                        client
                            .disconnection
                            .clone()
                            .map(drop)
                            .on_timeout(BACKTRACE_LIMIT, || ())
                            .await;
                    }
                };
                let diagnoser =
                    Diagnoser { engine, options: &options, reference: self.reference.as_ref() };
                let diagnosed = (!arguments.no_diagnosis).then_some(&client.diagnosed);
                run.execute(
                    diagnoser,
                    diagnosed,
                    self.recorder.as_ref(),
                    &self.observer,
                    backtraces,
                )
                .await;
            }
        }
        if run.conclude()? {
            unread.wait_for_readers().await;
            listener.on_finished()?;
        }
        Ok(())
    }
}
