//! `suite serve`: the component, on the Linux platform.

use super::component::ComponentArgs;
use super::endpoint::Endpoint;
use super::parent_link::{ToParent, parent_is_done};
use crate::config::note_unpaired;
use crate::output::say;
use crate::recording;
use anyhow::Context;
use fidl::endpoints::ServerEnd;
use fidl_fuchsia_test as ftest;
use futures::channel::oneshot;
use futures::{FutureExt, StreamExt, future, stream};
use rustix::process::{Resource, Rlimit, Signal};
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use thrift_cross_engine::Engine;
use thrift_cross_linux::{Interrupts, LinuxPlatform};
use thrift_cross_matrix::Matrix;
use thrift_cross_results::{LogPolicy, Recorder, Results, Saving};
use thrift_cross_suite::Suite;

/// One Run can name 1,300 cases, and each holds three descriptors until its client takes them.
const WANTED_DESCRIPTORS: u64 = 16_384;
/// One descriptor in this many may be held by output that is still unread when its case has
/// finished. The engine's estimate for a case is generous by more than that.
const BACKLOG_SHARE: u64 = 8;

#[derive(Debug, clap::Args)]
pub struct ServeArgs {
    /// The socket to make. Each connection to it is one Suite channel
    #[arg(long, value_name = "PATH", required_unless_present = "for_parent")]
    listen: Option<PathBuf>,

    /// Serve the one channel that is standard output, and never outlive the parent process. Standard
    /// input is a socket to the parent
    #[arg(long, hide = true, conflicts_with = "listen")]
    for_parent: bool,

    /// Also write logs, results.json and the report page to this folder
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,

    #[command(flatten)]
    component: ComponentArgs,
}

pub(super) async fn serve(args: &ServeArgs) -> anyhow::Result<ExitCode> {
    // Nobody asked for these, so a bad file must not stop the run.
    let last_run = args.output_dir.as_deref().filter(|_| args.component.durations.is_none());
    let last_results = last_run.and_then(|folder| Results::read(folder).ok());
    let mut destination = super::begin(args.output_dir.as_deref())?;
    if args.for_parent {
        // The guardian then ends the test programs. A parent that is dead already has closed the
        // channel, which ends this process too.
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    } else {
        allow_more_descriptors();
    }
    super::warnings::show();
    let (definition, mut remotes) = args.component.matrix.definition()?;
    if args.for_parent {
        // The parent passes Ctrl-C on. Arriving twice, it would mean "stop at once". Not before the
        // agents have started, since ssh may need the terminal.
        rustix::process::setsid()?;
    }
    let matrix = Matrix::new(&definition, &args.component.matrix.selection)?;
    note_unpaired(&matrix);
    let durations = args.component.durations.as_deref().map(Results::read_file).transpose()?;
    let mut recorder = None;
    if let Some(destination) = &mut destination {
        let described = recording::describe(&args.component.matrix, &definition, &matrix);
        let made = Recorder::new(destination.take_folder()?, described, LogPolicy::All)?;
        let saving = if args.for_parent { Saving::EachRunAsPartial } else { Saving::EachRun };
        recorder = Some(made.saving(saving));
    }
    let mut interrupts = Interrupts::install().context("cannot handle signals")?;
    let endpoint = args.listen.as_ref().map(|path| {
        Endpoint::listen(path).with_context(|| format!("cannot listen on {}", path.display()))
    });
    let endpoint = endpoint.transpose()?;
    let parent = args.for_parent.then(|| ToParent::open(&matrix)).transpose()?;
    let engine =
        Engine::new(LinuxPlatform::new()?, matrix).with_rewriter(thrift_cross_rewriting::rewriter);
    let descriptors = rustix::process::getrlimit(Resource::Nofile).current;
    let backlog_handles = descriptors.unwrap_or(WANTED_DESCRIPTORS) / BACKLOG_SHARE;
    let suite = Suite::new(engine)
        .with_backlog_handles(backlog_handles as usize)
        .with_recorder(recorder)
        .with_observer(move |event| parent.iter().for_each(|it| it.observe(event)))
        .with_durations(durations.or(last_results))
        .with_reference(crate::config::reference(&definition))
        .with_agents(remotes.connect());

    let channels = match &endpoint {
        Some(endpoint) => {
            say(&format!("serving fuchsia.test.Suite on {}", endpoint.path().display()));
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

    // Without a Run there are no results, and the folder goes on saying so.
    if let Some((recorder, destination)) =
        suite.into_recorder().filter(Recorder::has_started).zip(destination)
    {
        let mut recorded = recorder.finish();
        // Between two Runs, only the parent knows whether more were to come.
        recorded.results.partial |= args.for_parent && !parent_is_done();
        destination.finish(recorded)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn allow_more_descriptors() {
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(WANTED_DESCRIPTORS, |most| most.min(WANTED_DESCRIPTORS));
    let current = limit.current.map(|current| current.max(wanted));
    // The old limit serves every client that keeps up.
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}
