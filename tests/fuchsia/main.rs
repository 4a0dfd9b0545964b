//! Runs on Linux the tests of the component's modules that call nothing of Fuchsia's. All else in
//! this folder belongs to `.ci/fuchsia`.

#[path = "../../src/component/src/package.rs"]
mod package;
#[path = "../../src/component/src/ports.rs"]
mod ports;
