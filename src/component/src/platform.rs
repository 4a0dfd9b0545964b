//! The engine's [`Machine`] and [`Launcher`] on Fuchsia.

use crate::package::Package;
use crate::ports::Ports;
use crate::process::FuchsiaProcess;
use crate::{netstack, tasks};
use fuchsia_async as fasync;
use futures::future::LocalBoxFuture;
use std::net::{Ipv4Addr, UdpSocket};
use std::path::Path;
use std::time::{Duration, Instant};
use thrift_cross_engine::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Load, Machine, Process, Program, Rules,
};
use thrift_cross_matrix::{Address, Side, SocketKind};
use thrift_cross_relay::{Connection, Incoming};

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

impl Machine for FuchsiaPlatform {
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

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(fasync::Timer::new(duration))
    }
}

impl Launcher for FuchsiaPlatform {
    fn rules(&self) -> Rules {
        Rules::FUCHSIA
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        self.package.locate(folder, side)
    }

    /// Always a TCP port: [`Rules::FUCHSIA`] has the engine skip the other kinds.
    fn reserve(&self, _: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        Box::pin(async {
            let (port, claim) = self.ports.reserve(netstack::claim).await?;
            Ok(
                Box::new(PortLease {
                    address: Address { port, path: String::new() },
                    _claim: claim,
                }) as _,
            )
        })
    }

    fn start<'a>(&'a self, Launch { command, .. }: Launch<'a>) -> Answer<'a, Box<dyn Process>> {
        Box::pin(async { Ok(Box::new(FuchsiaProcess::start(command)?) as _) })
    }
}

struct PortLease {
    address: Address,
    _claim: UdpSocket,
}

impl Lease for PortLease {
    fn address(&self) -> &Address {
        &self.address
    }

    fn listen(&self) -> Answer<'_, Incoming> {
        Box::pin(netstack::listen(self.address.port))
    }

    fn connect(&self) -> Answer<'_, Box<dyn Connection>> {
        Box::pin(netstack::connect((Ipv4Addr::LOCALHOST, self.address.port).into()))
    }
}
