//! The component as a child process.

use super::parent_link::ToComponent;
use crate::config::MatrixArgs;
use fidl::endpoints::create_proxy;
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::FutureExt;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use thrift_cross_linux::{Watch, watch};

/// How long the component has to end its programs and write its results, as on Fuchsia.
const STOP_LIMIT: Duration = Duration::from_secs(30);

// What the component is started with.
#[derive(Debug, clap::Args)]
pub struct ComponentArgs {
    /// An earlier results.json, by which to list and start the slowest cases first [default: that
    /// of the output folder]
    #[arg(long, value_name = "FILE")]
    pub durations: Option<PathBuf>,

    #[command(flatten)]
    pub matrix: MatrixArgs,
}

/// It shares standard error with us, and so reports its own errors. It ends when its channel is
/// closed, and is killed if we die.
pub(super) struct Component {
    pub suite: ftest::SuiteProxy,
    pub link: ToComponent,
    process: Child,
    exit: Watch,
}

impl Component {
    pub(super) fn start(
        ComponentArgs { durations, matrix }: &ComponentArgs,
        output_dir: Option<&Path>,
    ) -> io::Result<Self> {
        let (suite, server_end) = create_proxy::<ftest::SuiteMarker>();
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["suite", "serve", "--for-parent"]);
        command.args(matrix.source_args()).args(matrix.selection.to_args());
        for (flag, path) in [("--output-dir=", output_dir), ("--durations=", durations.as_deref())]
        {
            // As one word, since the path may start with a dash.
            command.args(path.map(|path| OsString::from_iter([flag.as_ref(), path.as_os_str()])));
        }
        command.stdout(zx::linux::descriptor(&server_end).map_err(io::Error::other)?.try_clone()?);
        let (link, stdin) = ToComponent::open()?;
        let process = command.stdin(stdin).spawn()?;
        thrift_cross_linux::pass_pauses_on_to(Pid::from_child(&process));
        let exit = watch(pidfd_open(Pid::from_child(&process), PidfdFlags::empty())?)?;
        Ok(Self { suite, link, process, exit })
    }

    /// Lets it stop its servers in good order, where closing a listener would kill them.
    pub(super) async fn interrupt(&self) {
        // Signalling fails only if it has ended.
        let _ = pidfd_send_signal(&self.exit, Signal::TERM);
        end_of(&self.exit).await;
    }

    /// Its status is unknown if we were started with SIGCHLD ignored.
    pub(super) async fn stop(self) -> Option<ExitStatus> {
        let Self { suite, link: _link, mut process, exit } = self;
        drop(suite);
        end_of(&exit).await;
        process.wait().ok()
    }
}

async fn end_of(process: &Watch) {
    let kill = || pidfd_send_signal(process, Signal::KILL).unwrap_or_default();
    process.readable().map(drop).on_timeout(STOP_LIMIT, kill).await;
}
