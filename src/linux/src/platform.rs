//! Puts the parts together as a [`Machine`] and a [`Launcher`].

use crate::descendants::Descendants;
use crate::guardian::Guardian;
use crate::listeners::Listeners;
use crate::load::LoadMeter;
use crate::mark::Token;
use crate::ports::Ports;
use crate::process::{LinuxProcess, Surroundings};
use crate::spawn::{self, Environment};
use crate::starter::Starter;
use crate::{locate, pause, procfs};
use futures::future::LocalBoxFuture;
use rustix::process::{PidfdFlags, getpid, pidfd_open};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Load, Machine, Process, Program, Rules,
};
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

/// Refuses a system on which no case could run. To be called before anything is opened.
pub fn check_system() -> Result<(), SetUpError> {
    step("run a case", crate::load::check_descriptor_limit())?;
    step("read /proc, which must be mounted", procfs::check())?;
    let pidfd = pidfd_open(getpid(), PidfdFlags::empty()).map(drop).map_err(Into::into);
    step("use pidfd_open, which needs Linux 5.3 or later and a sandbox that allows it", pidfd)
}

pub struct LinuxPlatform {
    epoch: Instant,
    around: Rc<Surroundings>,
    ports: Ports,
    /// Held by each case that waits for its port, and is about to start a program.
    reserving: Rc<()>,
    meter: LoadMeter,
}

impl LinuxPlatform {
    /// Starts the guardian, for which this executable must pass [`crate::GUARDIAN_COMMAND`] on to
    /// [`crate::guard`].
    pub fn new() -> Result<Self, SetUpError> {
        let (token, environment) = (Token::random(), Environment::inherited());
        spawn::prepare_runner();
        let guardian = step("start the guardian process", Guardian::start(token, &environment))?;
        let meter = LoadMeter::new();
        let around = Rc::new(Surroundings {
            descendants: step("adopt orphaned processes", Descendants::new(token, guardian))?,
            starter: step("prepare to start programs", Starter::new(environment, meter.cores))?,
            listeners: Listeners::new(token),
        });
        Ok(Self {
            epoch: Instant::now(),
            around,
            ports: Ports::new(token),
            reserving: Rc::default(),
            meter,
        })
    }
}

impl Machine for LinuxPlatform {
    fn capacity(&self) -> Capacity {
        self.meter.capacity()
    }

    fn load(&self) -> Load {
        let load = self.meter.load(&self.around.descendants);
        Load { runnable: load.runnable + Rc::strong_count(&self.reserving) - 1, ..load }
    }

    fn now(&self) -> Duration {
        let pause = pause::prevent();
        self.epoch.elapsed().saturating_sub(pause.total)
    }

    fn paused(&self) -> Duration {
        pause::prevent().total
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}

impl Launcher for LinuxPlatform {
    fn rules(&self) -> Rules {
        Rules::LINUX
    }

    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        locate::locate(folder, side)
    }

    fn reserve(&self, kind: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        Box::pin(async move {
            let lease = self.ports.reserve(kind).await?;
            let _counted = self.reserving.clone();
            // One of them may hold the socket with which the port was tried.
            self.around.starter.await_those_under_way().await;
            Ok(Box::new(lease) as _)
        })
    }

    fn start<'a>(
        &'a self,
        Launch { command, merge_output, .. }: Launch<'a>,
    ) -> Answer<'a, Box<dyn Process>> {
        Box::pin(async move {
            Ok(Box::new(LinuxProcess::start(&self.around, command, merge_output).await?) as _)
        })
    }
}
