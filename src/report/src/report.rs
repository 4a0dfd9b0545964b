//! One run's results, with what is worked out from them once for every form of report.

use crate::category::{Category, counted, fails_strict_run};
use crate::comparison::{Baseline, Comparison};
use crate::conformance::Table;
use crate::triage::{Cause, Triage};
use std::collections::HashMap;
use std::env;
use std::path::{self, Path};
use thrift_cross_engine::{shell_path, shell_word};
use thrift_cross_results::{CaseResult, Results, SubsetKind};

/// Where a single case is run again, so that the results being looked into stay as they are.
const RERUN_FOLDER: &str = "log/rerun";

pub(crate) const ONLY_SKIPS: &str = "every selected case was skipped";

#[derive(Debug)]
pub struct Report<'a> {
    pub(crate) results: &'a Results,
    /// The output folder.
    pub(crate) folder: &'a Path,
    pub(crate) triage: Triage<'a>,
    /// For each failure whose cause has a diagnosed example, the position of that example.
    pub(crate) blamed_examples: HashMap<usize, usize>,
    pub(crate) comparison: Option<Comparison>,
    pub(crate) conformance: Option<Table<'a>>,
}

impl<'a> Report<'a> {
    pub fn new(results: &'a Results, folder: &'a Path, baseline: Option<Baseline>) -> Self {
        let comparison = baseline.map(|baseline| baseline.compare(&results.judged));
        let triage = Triage::new(&results.judged);
        // The largest cause comes last, so that it stays where causes overlap.
        let causes = triage.causes.iter().rev();
        let blamed_examples = causes
            .filter(|cause| results.judged[cause.example].details.blame.is_some())
            .flat_map(|cause| cause.failures.iter().map(|&case| (case, cause.example)))
            .collect();
        Self {
            results,
            folder,
            triage,
            blamed_examples,
            comparison,
            conformance: Table::new(results),
        }
    }

    /// Whether the run is complete and nothing failed unexpectedly. A `strict` run also allows no
    /// unexpected pass, no pass that took a retry or a rerun, and no changed known failure.
    pub fn passes(&self, strict: bool) -> bool {
        let fails =
            |case| Category::of(case) == Category::New || (strict && fails_strict_run(case));
        let is_whole = !self.results.partial && !self.results.has_only_skips();
        is_whole && !self.results.judged.iter().any(fails)
    }

    /// Whether `--strict` failed the run on one of these verdicts.
    pub(crate) fn was_failed_by_strict(&self) -> bool {
        let recorded = &self.results.run.strict_failures;
        let mut cases = self.results.judged.iter().filter(|case| fails_strict_run(case));
        cases.any(|case| recorded.contains(&case.id.name()))
    }

    /// Whether the run passed, and, if it was a rerun, cleared all that failed the run before it.
    pub fn leaves_nothing_open(&self) -> bool {
        let run = &self.results.run;
        self.passes(false)
            && run.strict_failures.is_empty()
            && run.failures_not_rerun.is_empty()
            && !run.after_partial_run
    }

    /// Who is at fault in the case at this position. A case that was not diagnosed itself points
    /// to the example of its cause.
    pub(crate) fn blame_lines(&self, position: usize) -> Vec<String> {
        let own = |case: &CaseResult| Some(case.details.blame.as_ref()?.lines(&case.id));
        let judged = &self.results.judged;
        let of_example = || {
            let example = &judged[*self.blamed_examples.get(&position)?];
            let source =
                format!("that was found in {}, which has the same cause", example.id.name());
            Some(own(example)?.into_iter().take(2).chain([source]).collect())
        };
        let mut lines = own(&judged[position]).or_else(of_example).unwrap_or_default();
        let changed = self.comparison.as_ref().and_then(|it| it.changed_blames.get(&position));
        lines.extend(changed.cloned());
        lines
    }

    pub(crate) fn cases(
        &self,
        category: Category,
    ) -> impl Iterator<Item = &'a CaseResult> + use<'a> {
        self.results.judged.iter().filter(move |case| Category::of(case) == category)
    }

    /// After a pairwise run, names would cover only the sample. So each cause comes with the
    /// entries that accept all of it, as they are written in the file.
    pub(crate) fn known_failure_entries(&self, cause: &Cause<'_>) -> Option<String> {
        let judged = &self.results.judged;
        // No entry excuses a program that could not be executed.
        if !self.results.run.is_pairwise() || judged[cause.example].details.could_not_run {
            return None;
        }
        let quoted = |pattern| serde_json::Value::String(pattern).to_string();
        let entries: Vec<_> = cause.patterns(judged).into_iter().map(quoted).collect();
        (!entries.is_empty()).then(|| entries.join(", "))
    }

    /// How many of the selected cases a subset or a shard has.
    pub(crate) fn parts(&self) -> Vec<String> {
        let run = &self.results.run;
        let selected = if run.narrowed.is_some() { "selected cases" } else { "cases" };
        let cases = run.repeated_cases.unwrap_or_else(|| self.results.case_count());
        let subset_cases = run.shard.as_ref().map_or(cases, |shard| shard.total_cases);
        let subset = run.subset.map(|subset| match subset.kind {
            SubsetKind::Pairwise => {
                format!("This was a pairwise subset: {subset_cases} of {} {selected}.", subset.of)
            }
            SubsetKind::Requested => {
                format!("The Suite was asked for only some of its {} cases.", subset.of)
            }
            SubsetKind::RerunFailed => {
                format!("This was a rerun of failures only: {cases} of {} cases.", subset.of)
            }
        });
        let shard = run.shard.as_ref().map(|shard| {
            let index = shard.index;
            let count = shard.count;
            let total = shard.total_cases;
            format!("This was shard {index}/{count}: {cases} of {total} cases.")
        });
        subset.into_iter().chain(shard).collect()
    }

    /// What else a reader must know before trusting the verdict.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let Results { run, partial, .. } = self.results;
        let stopped =
            partial.then(|| "The run was interrupted, so the results are partial.".into());
        let left = run.failures_not_rerun.len();
        let left = (left > 0).then(|| {
            let failures = counted(left, "earlier failure was", "earlier failures were");
            format!("{failures} not run again, and will be by the next --rerun-failed.")
        });
        let after_partial =
            run.after_partial_run.then(|| "The run that found them was interrupted.".into());
        let server = run.server_at().map(|at| format!("The server was the one running at {at}."));
        let after_strict =
            run.strict_failures.first().filter(|_| !self.was_failed_by_strict()).map(|example| {
                format!("--strict failed the run that found them, on cases such as {example}.")
            });
        [server, after_partial, after_strict, left, stopped].into_iter().flatten().collect()
    }

    /// The folder against which the run's flags are resolved. Shards that are merged may have run
    /// in one that this machine lacks.
    fn started_in(&self) -> Option<&Path> {
        Some(Path::new(&self.results.run.started_in)).filter(|folder| folder.is_dir())
    }

    /// That folder, unless it is the current one.
    fn started_elsewhere(&self) -> Option<&Path> {
        self.started_in().filter(|&folder| env::current_dir().is_ok_and(|here| here != folder))
    }

    /// `thrift-cross VERB` with the flags of the run. With a `home` it goes there first, and so
    /// works from any folder.
    fn command(&self, home: Option<&Path>, verb: &str, output: Option<&Path>) -> String {
        let absolute = |path: &Path| path::absolute(path).unwrap_or_else(|_| path.into());
        let mut words = Vec::new();
        words.extend(home.map(|home| format!("cd {} &&", shell_path(&absolute(home)))));
        words.push(format!("thrift-cross {verb}"));
        words.extend(self.results.run.shell_words());
        words.extend(output.map(|folder| {
            // A path that starts with a dash would be read as a flag.
            let is_like_flag = folder.as_os_str().as_encoded_bytes().starts_with(b"-");
            let folder = match home {
                Some(_) => absolute(folder),
                None => Path::new(if is_like_flag { "." } else { "" }).join(folder),
            };
            format!("--output-dir {}", shell_path(&folder))
        }));
        words.join(" ")
    }

    /// The start of a command that runs a case again from any folder.
    pub(crate) fn rerun_command_start(&self) -> String {
        let home = self.started_in().unwrap_or_else(|| Path::new("."));
        self.command(Some(home), "run", Some(&self.folder.join(RERUN_FOLDER)))
    }

    pub(crate) fn rerun_command(&self, case: &CaseResult) -> String {
        let output = self.folder.join(RERUN_FOLDER);
        with_case(&self.command(self.started_elsewhere(), "run", Some(&output)), case)
    }

    pub(crate) fn rerun_failed_command(&self) -> String {
        self.command(self.started_elsewhere(), "run", Some(self.folder)) + " --rerun-failed"
    }

    /// `explain` starts its own server, so it is of no use after `--server-at`.
    fn can_be_explained(&self) -> bool {
        self.results.run.server_at().is_none()
    }

    pub(crate) fn explain_command(&self, case: &CaseResult) -> Option<String> {
        let start = self.command(self.started_elsewhere(), "explain", None);
        (case.has_conversation() && self.can_be_explained()).then(|| with_case(&start, case))
    }

    pub(crate) fn explain_failed_command(&self) -> Option<String> {
        let start = self.command(self.started_elsewhere(), "explain", Some(self.folder));
        self.can_be_explained().then(|| start + " --failed")
    }
}

fn with_case(start: &str, case: &CaseResult) -> String {
    let name = case.id.name();
    let end_of_flags = if name.starts_with('-') { "-- " } else { "" };
    format!("{start} {end_of_flags}{}", shell_word(name))
}
