//! `thrift-cross agent`: starts the programs of its own tests.json for a runner elsewhere.

use crate::config::MatrixArgs;
use crate::output::{print_lines, say};
use anyhow::Context;
use fuchsia_async::{LocalExecutor, TimeoutExt, Timer};
use futures::channel::oneshot;
use futures::future::{Either, select};
use futures::{FutureExt, StreamExt};
use rustix::rand::{GetRandomFlags, getrandom};
use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use thrift_cross_linux::{Interrupts, LinuxPlatform};
use thrift_cross_relay::{Connection, linux};
use thrift_cross_remote::{Agent, GreetingError, LinkError, LinkLimits, TOKEN_BYTES, await_runner};

/// A connection that has not given the token by then is closed.
const TOKEN_LIMIT: Duration = Duration::from_secs(10);
/// A further one closes the oldest, so that idle connections cannot keep a runner out.
const MOST_WITHOUT_TOKEN: usize = 16;
/// How long a connection waits when there is no descriptor for it.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

const NO_RUNNER: &str = "an agent talks to a runner over its standard input and output, which must \
    be pipes: give its command to --remote (with `ssh -T` or `docker run -i`), or use --listen";

#[derive(Debug, clap::Args)]
pub struct AgentArgs {
    /// A tests.json, or its folder [default: test/tests.json, else tests.json]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,

    /// Offer only the reference peer
    #[arg(long, conflicts_with = "config")]
    builtin: bool,

    /// Also offer the reference peer, as the target "ref"
    #[arg(long)]
    with_reference: bool,

    /// Wait for runners on this loopback address, as a Fuchsia device needs. Port 0 takes any
    #[arg(long, value_name = "127.0.0.1:PORT", value_parser = loopback)]
    listen: Option<SocketAddr>,

    /// The test package to name in the printed `ffx test run`
    #[arg(
        long,
        value_name = "NAME",
        requires = "listen",
        default_value = "thrift-cross-host-tests"
    )]
    package: String,

    /// Let a runner pass any argument to the programs, by --server-arg, --client-arg or remote_args
    #[arg(long)]
    allow_arguments: bool,
}

fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address: SocketAddr =
        text.parse().map_err(|_| "expected an address such as 127.0.0.1:9500")?;
    let refusal =
        "an agent listens only on loopback; reach it with `ffx forward`, or with --remote and ssh";
    address.ip().is_loopback().then_some(address).ok_or(refusal)
}

pub fn main(args: &AgentArgs) -> anyhow::Result<ExitCode> {
    let config = args.config.clone();
    let builtin = args.builtin;
    let with_reference = args.with_reference;
    let matrix = MatrixArgs { config, builtin, with_reference, ..MatrixArgs::default() };
    let definition = matrix.local_definition()?;
    let agent =
        Agent::new(LinuxPlatform::new()?, definition, args.allow_arguments, LinkLimits::default())?;
    LocalExecutor::default().run_singlethreaded(async {
        let Some(address) = args.listen else { return serve_standard_streams(&agent).await };
        let (stop, stopped) = oneshot::channel::<()>();
        let mut interrupts = Interrupts::install()?;
        let work = select(Box::pin(listen(&agent, address, &args.package)), stopped);
        match interrupts.supervise(work, || drop(stop)).await.output {
            Some(Either::Left((failed, _))) => failed,
            _ => Ok(()),
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn serve_standard_streams(agent: &Agent<LinuxPlatform>) -> anyhow::Result<()> {
    anyhow::ensure!(!io::stdin().is_terminal(), NO_RUNNER);
    let connection = linux::standard_streams().ok().context(NO_RUNNER)?;
    match await_runner(&*connection, "").await {
        Err(GreetingError::Closed) => anyhow::bail!(NO_RUNNER),
        greeted => greeted.context("the runner cannot be served")?,
    }
    match agent.serve(&*connection).await {
        LinkError::Closed => Ok(()),
        error => Err(error).context("the runner was lost"),
    }
}

async fn listen(
    agent: &Agent<LinuxPlatform>,
    address: SocketAddr,
    package: &str,
) -> anyhow::Result<()> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    let mut random = [0; TOKEN_BYTES];
    getrandom(&mut random, GetRandomFlags::empty()).context("cannot make a token")?;
    let token = &format!("{:032x}", u128::from_ne_bytes(random));
    let port = address.port();
    print_lines([
        "For a Fuchsia device, run these side by side:".into(),
        format!("  ffx forward '{address}<={port}'"),
        format!(
            "  ffx test run --realm /core/testing/system-tests \
             'fuchsia-pkg://fuchsia.com/{package}#meta/thrift_cross.cm' -- --agent 127.0.0.1:{port}/{token}"
        ),
    ])?;

    let mut without_token = VecDeque::new();
    let runners = linux::accept_on(listener.into())?.map(|connection| {
        without_token.retain(|waiting: &oneshot::Sender<()>| !waiting.is_canceled());
        without_token.drain(..without_token.len().saturating_sub(MOST_WITHOUT_TOKEN - 1));
        let (waiting, displaced) = oneshot::channel();
        without_token.push_back(waiting);
        (connection, displaced)
    });
    let serve = async |(connection, displaced): (io::Result<Box<dyn Connection>>, _)| {
        let Ok(connection) = connection else { return };
        let greeted = await_runner(&*connection, token)
            .map(|it| it.is_ok())
            .on_timeout(TOKEN_LIMIT, || false);
        let is_runner =
            matches!(select(Box::pin(greeted), displaced).await, Either::Left((true, _)));
        if is_runner {
            say("a runner has connected");
            say(&format!("the runner has left: {}", agent.serve(&*connection).await));
        }
    };
    let patient = runners.then(async |next| {
        if next.0.is_err() {
            Timer::new(ACCEPT_RETRY).await;
        }
        next
    });
    patient.for_each_concurrent(None, serve).await;
    Ok(())
}
