//! The engine's platform on Fuchsia, and the package that it runs from.
//!
//! Only GN builds it. `package` and `ports` call nothing of Fuchsia's, and are tested on Linux too.

mod launch;
mod netstack;
mod package;
mod platform;
mod ports;
mod process;
mod tasks;

pub use netstack::connect;
pub use package::Package;
pub use platform::FuchsiaPlatform;
