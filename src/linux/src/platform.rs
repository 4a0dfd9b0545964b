//! Puts the parts together as a [`Platform`].

use crate::family::Family;
use crate::guardian::Guardian;
use crate::listeners::Listeners;
use crate::load::Gauge;
use crate::ports::{Lease, Ports};
use crate::process::LinuxProcess;
use crate::spawn::{self, Environment};
use crate::{locate, procfs};
use std::fs::File;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Absence, Capacity, Command, Listener, Load, Platform, Program, Rules};
use thrift_cross_matrix::{Side, SocketKind};

#[derive(Debug, thiserror::Error)]
#[error("cannot {step}: {cause}")]
pub struct SetUpError {
    step: &'static str,
    cause: io::Error,
}

fn step<T>(step: &'static str, result: io::Result<T>) -> Result<T, SetUpError> {
    result.map_err(|cause| SetUpError { step, cause })
}

pub struct LinuxPlatform {
    epoch: Instant,
    family: Rc<Family>,
    environment: Environment,
    empty_input: File,
    ports: Ports,
    listeners: Listeners,
    gauge: Gauge,
}

impl LinuxPlatform {
    /// Starts the guardian, for which this executable must pass [`crate::GUARDIAN_COMMAND`] on to
    /// [`crate::guard`].
    pub fn new() -> Result<Self, SetUpError> {
        let token = format!("{:012x}", fastrand::u64(..1 << 48));
        step("read /proc, which must be mounted", procfs::check())?;
        spawn::prepare_runner();
        let empty_input = step("open /dev/null", File::open("/dev/null"))?;
        let environment = Environment::inherited();
        let guardian = step("start the guardian process", Guardian::start(&token, &environment))?;
        let family = Rc::new(step("adopt orphaned processes", Family::new(&token, guardian))?);
        Ok(Self {
            epoch: Instant::now(),
            environment,
            empty_input,
            ports: Ports::new(&token),
            listeners: Listeners::new(&token),
            gauge: Gauge::new(),
            family,
        })
    }
}

impl Platform for LinuxPlatform {
    type Process = LinuxProcess;
    type Lease = Lease;

    fn rules(&self) -> Rules {
        Rules::LINUX
    }

    fn capacity(&self) -> Capacity {
        self.gauge.capacity()
    }

    fn load(&self) -> Load {
        self.gauge.load(&self.family)
    }

    fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> {
        tokio::time::sleep(duration)
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        locate::locate(folder, side)
    }

    async fn reserve(&self, kind: SocketKind) -> io::Result<Lease> {
        self.ports.reserve(kind).await
    }

    fn spawn(&self, command: &Command, merge_output: bool) -> io::Result<LinuxProcess> {
        let (family, input) = (self.family.clone(), &self.empty_input);
        LinuxProcess::start(family, command, &self.environment, input, merge_output)
    }

    async fn listeners(&self, lease: &Lease, server: &LinuxProcess) -> io::Result<Vec<Listener>> {
        self.listeners.at(lease, |inode| server.holds_socket(inode))
    }
}
