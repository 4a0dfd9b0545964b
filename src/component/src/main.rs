//! The Fuchsia component: `fuchsia.test.Suite` for the matrix and the programs in its own package.

use anyhow::Context;
use fidl_fuchsia_test as ftest;
use fuchsia_component::server::ServiceFs;
use futures::StreamExt;
use std::path::Path;
use thrift_cross_component::{FuchsiaPlatform, Package, connect};
use thrift_cross_engine::{Engine, Rules};
use thrift_cross_remote::Agents;
use thrift_cross_results::{
    FolderError, LogPolicy, OutputFolder, Recorder, Results, RunFacts, Saving,
};
use thrift_cross_suite::Suite;

const PACKAGE: &str = "/pkg";
const ARTIFACTS: &str = "/custom_artifacts";

// The artifacts, and the `/tmp` in which unread output waits, are both kept in memory.
const MOST_LOG_BYTES: u64 = 32 << 20;
const MOST_UNREAD_BYTES: u64 = 64 << 20;

#[fuchsia::main]
async fn main() -> anyhow::Result<()> {
    let suite = suite();
    let mut outgoing = ServiceFs::new_local();
    outgoing.dir("svc").add_fidl_service(|requests: ftest::SuiteRequestStream| requests);
    outgoing.take_and_serve_directory_handle().context("cannot serve the outgoing directory")?;
    outgoing.for_each_concurrent(None, |requests| suite.serve(requests)).await;
    Ok(())
}

fn suite() -> Suite {
    let package = Package::at(Path::new(PACKAGE));
    let (matrix, run, remotes) = match package.load_matrix(std::env::args_os().skip(1)) {
        Ok(loaded) => loaded,
        Err(cause) => return Suite::broken(cause),
    };
    let durations = match package.durations() {
        Ok(durations) => durations,
        Err(cause) => return Suite::broken(cause),
    };
    let recorder =
        recorder(run).inspect_err(|cause| log::warn!("this run leaves no artifacts: {cause}"));
    let engine = Engine::new(FuchsiaPlatform::new(package), matrix);
    Suite::new(engine.with_rewriter(thrift_cross_rewriting::rewriter))
        .with_backlog_limit(MOST_UNREAD_BYTES)
        .with_recorder(recorder.ok())
        .with_agents(Agents::new(remotes, |address| Box::pin(connect(address))))
        .with_durations(durations)
        .waiting_for_backtraces()
}

fn recorder(run: RunFacts) -> Result<Recorder, FolderError> {
    let results = Results { platform: Rules::FUCHSIA.name.into(), run, ..Results::default() };
    let policy = LogPolicy::Failures { total_bytes: MOST_LOG_BYTES };
    Ok(Recorder::new(OutputFolder::lock(Path::new(ARTIFACTS))?, results, policy)?
        .saving(Saving::EachRun))
}
