//! Saves results that are still growing, so that a process that is killed has lost few of them.

use crate::files::WriteError;
use crate::model::Results;
use crate::output_folder::OutputFolder;
use crate::write::Written;

/// So few that writing them all after each run costs nothing to speak of.
const FEW_CASES: usize = 500;

/// When the results are saved, besides by whoever finishes the [`Recorder`](crate::Recorder).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Saving {
    #[default]
    AtTheEnd,
    /// For a process that is not told which run is the last, and may be killed without notice.
    EachRun,
    /// For one that is told, so that a kill leaves partial results. Its runs are only appended.
    EachRunAsPartial,
}

/// Cases are being appended to the later results, and `results.json` itself lacks them.
#[derive(Clone, Copy, Debug)]
struct Appending {
    written: Written,
    /// The number of cases at which `results.json` is written whole again.
    catch_up_at: usize,
}

/// All that it writes stays within a few times the size of the results.
#[derive(Debug, Default)]
pub(crate) struct Saver {
    pub saving: Saving,
    /// How many cases there are to choose from, until every one of them has run.
    pub offered: Option<usize>,
    has_saved: bool,
    appending: Option<Appending>,
    latest_run_size: usize,
    /// The latest run was shorter than the one before, or ran the last of the offered cases.
    may_be_last_run: bool,
}

impl Saver {
    pub fn start_run(&mut self, folder: &OutputFolder, cases: usize) -> Result<(), WriteError> {
        self.may_be_last_run = cases < self.latest_run_size;
        self.latest_run_size = cases;
        if self.has_saved && self.saving == Saving::EachRun {
            folder.mark_continued()?;
        }
        Ok(())
    }

    /// A case that may have been saved has changed, so appending would not be enough.
    pub fn start_over(&mut self) {
        self.appending = None;
    }

    /// `distinct_cases` counts a case that has run several times once.
    pub fn save(
        &mut self,
        folder: &OutputFolder,
        results: &mut Results,
        distinct_cases: usize,
    ) -> Result<(), WriteError> {
        self.may_be_last_run |= self.offered.take_if(|all| *all == distinct_cases).is_some();
        let cases = results.case_count();
        let appending = self.appending.take();
        match self.saving {
            Saving::AtTheEnd => return Ok(()),
            Saving::EachRun if self.may_be_last_run || cases <= FEW_CASES => {
                folder.save(results)?
            }
            Saving::EachRun => {
                self.append(folder, results, appending.filter(|it| cases < it.catch_up_at))?;
            }
            Saving::EachRunAsPartial => {
                results.partial = true;
                self.append(folder, results, appending)?;
            }
        }
        self.has_saved = true;
        Ok(())
    }

    fn append(
        &mut self,
        folder: &OutputFolder,
        results: &mut Results,
        appending: Option<Appending>,
    ) -> Result<(), WriteError> {
        let appending = appending.map_or_else(|| start_appending(folder, results), Ok)?;
        folder.save_since(results, appending.written)?;
        self.appending = Some(Appending { written: Written::all(results), ..appending });
        Ok(())
    }
}

/// Writes `results.json` as partial, so that whoever reads only that file does not take it for the
/// whole.
fn start_appending(folder: &OutputFolder, results: &mut Results) -> Result<Appending, WriteError> {
    let partial = std::mem::replace(&mut results.partial, true);
    let saved = folder.save(results);
    results.partial = partial;
    saved?;
    Ok(Appending { written: Written::all(results), catch_up_at: 2 * results.case_count() })
}
