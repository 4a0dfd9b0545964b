//! The one path from the engine's events to logs and `results.json`, and back from that file.
//!
//! Lock an [`OutputFolder`] and give it to a [`Recorder`]. For each `Engine::run`:
//! [`Recorder::start_run`], [`Recorder::record`] for every event, then [`Recorder::end_run`].
//! [`Recorder::finish`] gives the [`Results`], for [`OutputFolder::save`].

mod blame;
mod case_log;
mod check_record;
mod error_line;
mod files;
mod log_folder;
mod model;
mod output_folder;
mod read;
mod recorder;
mod rerun;
mod run_facts;
mod saver;
mod stage;
mod truncation;
mod write;

pub use blame::{AtFault, Blame, BlameKind, Turn, WrongByte};
pub use case_log::{HEAD_BYTES, NOTE_STARTS, OUTPUT_ENDS, OUTPUT_STARTS, TAIL_BYTES};
pub use check_record::CheckRecord;
pub use error_line::{UsualLines, looks_like_error, masked};
pub use files::{WriteError, folder_of, link_target, remove_if_present, replace_file, update_file};
pub use log_folder::{LogPolicy, capture_name};
pub use model::{
    AttemptRecord, CaseResult, Details, FORMAT_VERSION, FindingRecord, Logs, RESULTS_FILE, Results,
    StrayRecord, Unjudged,
};
pub use output_folder::{
    FolderError, KNOWN_FAILURES_LOG, LOG_FOLDER, OutputFolder, REPORT_PAGE, UNEXPECTED_LOG,
};
pub use read::ReadError;
pub use recorder::{Recorded, Recorder, RunId};
pub use rerun::{Failures, RerunError};
pub use run_facts::{MatrixFacts, Narrowed, RunFacts, ShardFacts, Subset, SubsetKind};
pub use saver::Saving;
pub use stage::Stage;
pub use truncation::Truncation;
