//! The engine's platform on Linux 5.3 or later.
//!
//! A process may hold one [`LinuxPlatform`], since it adopts the orphans of the whole process.
//! Its futures need a Tokio runtime.

mod cgroup;
mod descendants;
mod guardian;
mod interrupts;
mod listeners;
mod load;
mod locate;
mod mark;
mod output;
mod pause;
mod platform;
mod ports;
mod process;
mod procfs;
mod reactor;
mod spawn;
mod starter;
mod usage;

pub use guardian::{GUARDIAN_COMMAND, guard};
pub use interrupts::{Interrupts, Supervised};
pub use locate::is_built;
pub use pause::pass_pauses_on_to;
pub use platform::{LinuxPlatform, SetUpError, check_system};
pub use reactor::{Watch, watch};
