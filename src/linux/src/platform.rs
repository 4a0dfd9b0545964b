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
use crate::system::{SetUpError, step};
use crate::{locate, pause_lock};
use futures::future::LocalBoxFuture;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Load, Machine, Process, Program, Rules,
};
use thrift_cross_matrix::{Side, SocketKind};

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
        let token = Token::random();
        let environment = Environment::inherited();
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
        let pause = pause_lock::prevent();
        self.epoch.elapsed().saturating_sub(pause.total)
    }

    fn paused(&self) -> Duration {
        pause_lock::prevent().total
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
