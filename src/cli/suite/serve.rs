//! `suite serve`: the component, on the Linux platform.

use super::endpoint::Endpoint;
use crate::config::MatrixArgs;
use anyhow::Context;
use fidl::endpoints::ServerEnd;
use fidl_fuchsia_test as ftest;
use futures::channel::oneshot;
use futures::{FutureExt, StreamExt, future, stream};
use rustix::process::{Resource, Rlimit, Signal};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use thrift_cross_engine::{Engine, Rules};
use thrift_cross_linux::{Interrupts, LinuxPlatform};
use thrift_cross_report::Report;
use thrift_cross_results::{LogPolicy, Recorder, RunFacts};
use thrift_cross_suite::{Recording, Suite};

/// One Run can name 1,300 cases, and each holds three descriptors until its client takes them.
const WANTED_DESCRIPTORS: u64 = 16_384;
/// One descriptor in this many is kept for output that is still unread when its case has finished.
const BACKLOG_SHARE: u64 = 4;

#[derive(Debug, clap::Args)]
pub struct ServeArgs {
    /// The socket to make. Each connection to it is one Suite channel
    #[arg(long, value_name = "PATH", required_unless_present = "for_parent")]
    listen: Option<PathBuf>,

    /// Serve the one channel that is standard output, and never outlive the parent process
    #[arg(long, hide = true, conflicts_with = "listen")]
    for_parent: bool,

    /// Also write logs, results.json and the report page to this folder
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,

    #[command(flatten)]
    matrix: MatrixArgs,
}

pub(super) async fn serve(args: &ServeArgs) -> anyhow::Result<ExitCode> {
    if args.for_parent {
        // The guardian then ends the test programs. A parent that is dead already has closed the
        // channel, which ends this process too.
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent passes Ctrl-C on. Arriving twice, it would mean "stop at once".
        rustix::process::setsid()?;
    } else {
        allow_more_descriptors();
    }
    super::warnings::show();
    let matrix = args.matrix.load()?;
    let mut interrupts = Interrupts::install().context("cannot handle signals")?;
    let endpoint = args.listen.as_ref().map(|path| {
        Endpoint::listen(path).with_context(|| format!("cannot listen on {}", path.display()))
    });
    let endpoint = endpoint.transpose()?;
    let recorder = args.output_dir.as_ref().map(|folder| {
        let arguments = args.matrix.arguments_for_reruns();
        let facts = RunFacts { arguments, ..RunFacts::of(&matrix) };
        Recorder::create(folder, Rules::LINUX.name, facts, LogPolicy::All)
    });
    // A parent sends hundreds of Runs, and reads nothing until this process has ended.
    let record = if args.for_parent { Recording::unsaved } else { Recording::new };
    let recording = recorder.transpose()?.map(record);
    let platform = LinuxPlatform::new()?;
    let (engine, spared) = sparing_descriptors(|| Engine::new(platform, matrix))?;
    let suite = Suite::new(engine).with_backlog_handles(spared).with_observer(recording);

    let channels = match &endpoint {
        Some(endpoint) => {
            // Whether anyone reads this does not matter to the clients.
            let _ = writeln!(
                io::stderr(),
                "serving fuchsia.test.Suite on {}",
                endpoint.path().display()
            );
            stream::repeat(endpoint).then(Endpoint::accept).left_stream()
        }
        None => {
            let channel = zx::linux::adopt(io::stdout().as_fd().try_clone_to_owned()?).into();
            stream::once(future::ready(channel)).right_stream()
        }
    };
    let connections = channels.for_each_concurrent(None, |channel| {
        suite.serve(ServerEnd::<ftest::SuiteMarker>::new(channel).into_stream())
    });
    let (stop, stopping) = oneshot::channel::<()>();
    let stopped = stopping.then(|_| suite.stop());
    let work = future::select(Box::pin(stopped), Box::pin(connections)).map(drop);
    interrupts.supervise(work, || drop(stop)).await;

    if let (Some(recording), Some(folder)) = (suite.into_observer(), &args.output_dir) {
        let (recorder, first_error) = recording.finish();
        let results = recorder.finish();
        let saved = results.write(folder);
        first_error.map_or(saved, Err)?;
        Report::new(&results, folder, None).write_files()?;
    }
    Ok(ExitCode::SUCCESS)
}

/// An engine plans with the descriptor limit that it is made under, so `make` sees a lower one.
/// Also gives how many descriptors that spares.
fn sparing_descriptors<T>(make: impl FnOnce() -> T) -> io::Result<(T, usize)> {
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let spared =
        limit.current.unwrap_or(WANTED_DESCRIPTORS).min(WANTED_DESCRIPTORS) / BACKLOG_SHARE;
    let current = limit.current.map(|current| current - spared);
    rustix::process::setrlimit(Resource::Nofile, Rlimit { current, ..limit })?;
    let made = make();
    rustix::process::setrlimit(Resource::Nofile, limit)?;
    Ok((made, spared as usize))
}

fn allow_more_descriptors() {
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(WANTED_DESCRIPTORS, |most| most.min(WANTED_DESCRIPTORS));
    let current = limit.current.map(|current| current.max(wanted));
    // The old limit serves every client that keeps up.
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}
