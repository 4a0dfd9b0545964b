//! The engine's platform on Linux 5.3 or later, and the ways from it to an agent and to a server
//! that is running already.
//!
//! A process may hold one [`LinuxPlatform`], since it adopts the orphans of the whole process.
//! Its futures need a Tokio runtime.

mod cgroup;
mod descendants;
mod guarded_child;
mod guardian;
mod interrupts;
mod listeners;
mod load;
mod locate;
mod mark;
mod output;
mod pause;
mod pause_lock;
mod platform;
mod ports;
mod process;
mod procfs;
mod reactor;
mod remotes;
mod running_server;
mod spawn;
mod starter;
mod system;
mod usage;

pub use guardian::{GUARDIAN_COMMAND, guard};
pub use interrupts::{Interrupts, Supervised};
pub use locate::is_built;
pub use pause::pass_pauses_on_to;
pub use platform::LinuxPlatform;
pub use reactor::{Watch, watch};
pub use remotes::{AgentError, Remotes};
pub use running_server::{HostAndPort, ServerChoiceError, check_one_server};
pub use system::{SetUpError, check_system};
