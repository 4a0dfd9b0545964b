//! The component as a child process.

use crate::config::MatrixArgs;
use async_io::Async;
use fidl::endpoints::create_proxy;
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// How long the component has to end its programs and write its results, as on Fuchsia.
const STOP_LIMIT: Duration = Duration::from_secs(30);

/// It shares standard error with us, and so reports its own errors. It ends when its channel is
/// closed, and is killed if we die.
pub(super) struct Component {
    pub suite: ftest::SuiteProxy,
    process: Child,
}

impl Component {
    pub(super) fn start(matrix: &MatrixArgs, output_dir: Option<&Path>) -> io::Result<Self> {
        let (suite, server_end) = create_proxy::<ftest::SuiteMarker>();
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["suite", "serve", "--for-parent"]);
        command.args(matrix.source_args()).args(matrix.selection.to_args());
        if let Some(folder) = output_dir {
            command.arg(OsString::from_iter(["--output-dir=".as_ref(), folder.as_os_str()]));
        }
        command.stdout(zx::linux::descriptor(&server_end)?.try_clone()?);
        Ok(Self { suite, process: command.spawn()? })
    }

    /// Its status is unknown if we were started with SIGCHLD ignored.
    pub(super) async fn stop(self) -> Option<ExitStatus> {
        let Self { suite, mut process } = self;
        drop(suite);
        let pidfd = pidfd_open(Pid::from_child(&process), PidfdFlags::empty());
        if let Ok(pidfd) = pidfd.map_err(io::Error::from).and_then(Async::new) {
            // Killing fails only if it has just ended.
            let _ = pidfd.readable().on_timeout(STOP_LIMIT, || process.kill()).await;
        }
        process.wait().ok()
    }
}
