//! The tests of the `thrift-cross` command, on real processes. They are one binary, so that they are
//! linked once, and so that the waits of one file's tests overlap those of another's.

mod blame;
mod blame_own_service;
mod blame_planted;
mod cli_debug;
mod cli_folder;
mod cli_known;
mod cli_output;
mod cli_repeat;
mod cli_reports;
mod cli_reruns;
mod cli_run;
mod cli_sandbox;
mod cli_select;
mod cli_support;
mod compat;
mod conformance;
mod device;
mod init;
mod list;
mod oneway;
mod own_conformance;
mod own_service;
#[path = "../planted/mod.rs"]
mod planted;
mod processes;
mod remote;
mod suite_run;
mod suite_serve;
#[path = "../support/mod.rs"]
mod support;
mod tutorial;
mod unbuilt;
#[path = "../wire_client/mod.rs"]
mod wire_client;
mod wrong_reply;
