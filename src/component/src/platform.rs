//! The engine's [`Platform`] on Fuchsia.

use crate::package::Package;
use crate::ports::{Lease, Ports};
use crate::process::FuchsiaProcess;
use crate::tasks;
use fuchsia_async::{self as fasync, TimeoutExt};
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Absence, Capacity, Command, Listener, Load, Platform, Program, Rules};
use thrift_cross_matrix::{Side, SocketKind};

/// Loopback answers or refuses at once, unless the netstack is starved or a backlog is full.
const LONGEST_PROBE: Duration = Duration::from_secs(1);

/// A hermetic test may not ask how much memory is free, and Fuchsia reboots when it runs out. So
/// the number of cases is bounded by the memory that the device has.
const INSTALLED_BYTES_PER_CASE: u64 = 64 << 20;
/// A probe takes a descriptor, of which fdio has 1024.
const MOST_CASES: u64 = 256;

pub struct FuchsiaPlatform {
    package: Package,
    ports: Ports,
    started: Instant,
}

impl FuchsiaPlatform {
    pub fn new(package: Package) -> Self {
        Self { package, ports: Ports::new(), started: Instant::now() }
    }
}

impl Platform for FuchsiaPlatform {
    type Process = FuchsiaProcess;
    type Lease = Lease;

    fn rules(&self) -> Rules {
        Rules::FUCHSIA
    }

    fn capacity(&self) -> Capacity {
        let cases = (zx::system_get_physmem() / INSTALLED_BYTES_PER_CASE).clamp(1, MOST_CASES);
        Capacity { cores: zx::system_get_num_cpus() as usize, cases: cases as usize }
    }

    fn load(&self) -> Load {
        // The component's own process is in its job, and the programs are in that job's children.
        let jobs = tasks::descendants(&fuchsia_runtime::job_default());
        let threads = tasks::threads_in(&jobs);
        Load { runnable: threads.filter(tasks::wants_cpu).count(), foreign: 0, memory: None }
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> {
        fasync::Timer::new(duration)
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        self.package.locate(folder, side)
    }

    /// Always a TCP port: [`Rules::FUCHSIA`] has the engine skip the other kinds.
    async fn reserve(&self, _: SocketKind) -> io::Result<Lease> {
        self.ports.reserve(connect).await
    }

    fn spawn(&self, command: &Command, _merge_output: bool) -> io::Result<FuchsiaProcess> {
        FuchsiaProcess::start(command)
    }

    async fn listeners(&self, lease: &Lease, server: &FuchsiaProcess) -> io::Result<Vec<Listener>> {
        server.probe.listeners(lease.as_ref().port, connect).await
    }
}

async fn connect(address: SocketAddr) -> io::Result<()> {
    let connecting = fasync::net::TcpStream::connect(address)?;
    connecting.on_timeout(LONGEST_PROBE, || Err(io::ErrorKind::TimedOut.into())).await.map(drop)
}
