//! Turns the engine's events into logs and `results.json`, and reads that file back.
//!
//! A [`Recorder`] writes an output folder while cases run. [`Results`] is what it holds in the end.
//!
//! For each `Engine::run`: [`Recorder::start_run`], [`Recorder::record`] for every event,
//! [`Recorder::abandon`] if the run was dropped, then [`Recorder::save`].

mod capture;
mod case_log;
mod files;
mod log_folder;
mod model;
mod read;
mod recorder;
mod write;

pub use capture::{HEAD_BYTES, TAIL_BYTES};
pub use case_log::{NOTE_STARTS, OUTPUT_ENDS, OUTPUT_STARTS};
pub use files::{WriteError, prepare_folder, remove_if_present, replace_file};
pub use log_folder::{KNOWN_FAILURES_LOG, LOG_FOLDER, LogPolicy, REPORT_PAGE, UNEXPECTED_LOG};
pub use model::{
    AttemptRecord, CaseId, CaseResult, Details, FORMAT_VERSION, Logs, RESULTS_FILE, Results,
    RunFacts, ShardFacts, StrayRecord, Subset, SubsetKind, Unjudged,
};
pub use read::ReadError;
pub use recorder::{Recorder, RunId};
