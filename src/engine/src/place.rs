//! A machine that programs run on: the runner's own, or an agent's.

use crate::platform::{Launcher, Machine};
use crate::scheduler::Scheduler;
use std::rc::Rc;

pub struct Place {
    pub(crate) launcher: Rc<dyn Launcher>,
    pub(crate) scheduler: Rc<Scheduler>,
}

impl Place {
    pub fn new(platform: Rc<impl Machine + Launcher + 'static>) -> Rc<Self> {
        Rc::new(Self { launcher: platform.clone(), scheduler: Scheduler::new(platform).into() })
    }
}
