use crate::Suite;
use fidl::endpoints::{create_proxy_and_stream, create_request_stream};
use fidl_fuchsia_test as ftest;
use fuchsia_async::{self as fasync, TimeoutExt};
use futures::{AsyncReadExt, FutureExt, StreamExt, future};
use std::cell::Cell;
use std::pin::pin;
use std::time::Duration;
use thrift_cross_engine::fake::{FakePlatform, Script};
use thrift_cross_engine::{Engine, Rules};
use thrift_cross_matrix::{Definition, Matrix, Selection, Source};

/// The server `s` and these clients, each a program of its own name that passes after 10 ms.
pub struct Fixture {
    pub platform: FakePlatform,
    pub definition: Definition,
    pub selection: Selection,
    /// Keeps a hanging client from its time-out while a test waits for a real channel.
    pub clock_is_paused: Cell<bool>,
}

/// The name of the case of this client.
pub fn case(client: &str) -> String {
    format!("s-{client}_p_t-ip")
}

impl Fixture {
    pub fn new(clients: &[&str]) -> Self {
        Self::on(Rules::LINUX, "ip", clients)
    }

    pub fn on(rules: Rules, socket: &str, clients: &[&str]) -> Self {
        let target = |name: &str, side: &str| {
            format!(
                r#"{{"name": "{name}", "{side}": {{"command": ["{name}"]}},
                    "protocols": ["p"], "transports": ["t"], "sockets": ["{socket}"]}}"#
            )
        };
        let platform = FakePlatform::new(rules);
        platform.scripts("s", [Script::listens(0)]);
        let mut targets = vec![target("s", "server")];
        for client in clients {
            targets.push(target(client, "client"));
            if *client != "unbuilt" {
                platform.scripts(client, [Script::exits(10, 0)]);
            }
        }
        let source = Source::new("tests.json", format!("[{}]", targets.join(",")));
        let definition = Definition::new("/m", rules.name, source);
        Self {
            platform,
            definition,
            selection: Selection::default(),
            clock_is_paused: Cell::new(false),
        }
    }

    pub fn suite(&self) -> Suite {
        let matrix = Matrix::new(&self.definition, &self.selection).unwrap();
        Suite::new(Engine::new(self.platform.clone(), matrix))
    }

    /// Runs `client` against a connection to `suite`, with the fake clock running.
    pub fn connect<T>(&self, suite: &Suite, client: impl AsyncFnOnce(ftest::SuiteProxy) -> T) -> T {
        fasync::LocalExecutor::default().run_singlethreaded(async {
            let (proxy, requests) = create_proxy_and_stream::<ftest::SuiteMarker>();
            let served = Box::pin(future::join(suite.serve(requests), client(proxy)));
            let mut served = pin!(served.on_timeout(Duration::from_secs(60), || panic!("stuck")));
            let mut clock = pin!(self.keep_time());
            future::poll_fn(|cx| {
                let _ = clock.poll_unpin(cx);
                served.poll_unpin(cx)
            })
            .await
            .1
        })
    }

    /// The clock moves once the engine has had turns enough to do what is due.
    async fn keep_time(&self) {
        loop {
            for _ in 0..20 {
                fasync::yield_now().await;
            }
            if self.clock_is_paused.get() || !self.platform.advance() {
                fasync::Timer::new(Duration::from_millis(1)).await;
            }
        }
    }

    /// Everything that a client sees of one Run of these clients' cases.
    pub fn run(&self, clients: &[&str], options: ftest::RunOptions) -> Vec<Seen> {
        self.connect(&self.suite(), async |suite| {
            transcript(start(&suite, clients, &options)).await
        })
    }
}

pub fn invocation(name: &str) -> ftest::Invocation {
    ftest::Invocation { name: Some(name.into()), ..Default::default() }
}

pub fn parallel(count: u16) -> ftest::RunOptions {
    ftest::RunOptions { parallel: Some(count), ..Default::default() }
}

pub fn arguments(words: &[&str]) -> ftest::RunOptions {
    let arguments = Some(words.iter().map(|&word| word.into()).collect());
    ftest::RunOptions { arguments, ..parallel(1) }
}

pub fn start(
    suite: &ftest::SuiteProxy,
    clients: &[&str],
    options: &ftest::RunOptions,
) -> ftest::RunListenerRequestStream {
    let invocations: Vec<_> = clients.iter().map(|client| invocation(&case(client))).collect();
    start_invocations(suite, &invocations, options)
}

pub fn start_invocations(
    suite: &ftest::SuiteProxy,
    invocations: &[ftest::Invocation],
    options: &ftest::RunOptions,
) -> ftest::RunListenerRequestStream {
    let (listener, events) = create_request_stream::<ftest::RunListenerMarker>();
    suite.run(invocations, options, listener).unwrap();
    events
}

/// A message on a RunListener, with all that came on the handles in it.
#[derive(Debug, PartialEq)]
pub enum Seen {
    Case { invocation: ftest::Invocation, out: String, err: String, results: Vec<ftest::Status> },
    OnFinished,
}

impl Seen {
    /// A case of this client, whose standard error has only these lines of the Suite's own.
    pub fn quiet(client: &str, status: ftest::Status, remarks: &[&str]) -> Self {
        Self::of(invocation(&case(client)), status, remarks)
    }

    pub fn of(invocation: ftest::Invocation, status: ftest::Status, remarks: &[&str]) -> Self {
        let err = remarks.iter().map(|remark| format!("[thrift-cross] {remark}\n")).collect();
        Self::Case { invocation, out: String::new(), err, results: vec![status] }
    }
}

pub async fn read_all(socket: Option<zx::Socket>) -> String {
    let mut text = String::new();
    fasync::Socket::from_socket(socket.unwrap()).read_to_string(&mut text).await.unwrap();
    text
}

pub async fn see(event: Result<ftest::RunListenerRequest, fidl::Error>) -> Seen {
    let ftest::RunListenerRequest::OnTestCaseStarted { invocation, std_handles, listener, .. } =
        event.unwrap()
    else {
        return Seen::OnFinished;
    };
    let results = listener.into_stream().map(|request| {
        let ftest::CaseListenerRequest::Finished { result, .. } = request.unwrap();
        result.status.unwrap()
    });
    let (out, err, results) =
        future::join3(read_all(std_handles.out), read_all(std_handles.err), results.collect())
            .await;
    let err = err.split_inclusive('\n').filter(|line| !line.contains("it can fail")).collect();
    Seen::Case { invocation, out, err, results }
}

/// Reads a RunListener until it closes.
pub async fn transcript(events: ftest::RunListenerRequestStream) -> Vec<Seen> {
    events.then(see).collect().await
}
