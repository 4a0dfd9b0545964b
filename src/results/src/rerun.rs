//! `--rerun-failed`: the cases that the last run left to be mended.

use crate::log_folder::LogPolicy;
use crate::model::{CaseResult, Results};
use crate::read::ReadError;
use crate::run_facts::{MatrixFacts, RunFacts, Subset, SubsetKind};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use thrift_cross_engine::{RunOptions, shell_word};
use thrift_cross_matrix::{Definition, Expected, Matrix, Role};

#[derive(Debug, thiserror::Error)]
pub enum RerunError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("none of the last run's unexpected failures, such as {example}, is selected now")]
    NoneSelected { example: String },
    #[error("some failures were skipped instead of run again: {reason}")]
    Skipped { reason: String },
    #[error(
        "{example} failed in the last run, but is no case of this matrix; \
         give the --config, --features, --conformance, --remote and --with-reference of that run"
    )]
    Undefined { example: String },
    #[error(
        "the last run was interrupted, or otherwise left cases with no verdict; \
         only a run without --rerun-failed gives them one"
    )]
    AfterPartialRun,
    #[error(
        "--strict failed the last run on cases such as {example}, which no rerun can undo; \
         only a run without --rerun-failed clears them"
    )]
    AfterStrictFailure { example: String },
    #[error(
        "the last run in this output folder was of {0}; \
         give its --config and --features, or another --output-dir"
    )]
    OtherMatrix(String),
    #[error("the last run in this output folder was on {0}, so its cases cannot be run again here")]
    OtherPlatform(String),
    #[error("the Suite that wrote the last results was given different arguments from Run to Run")]
    MixedArguments,
    #[error(
        "repeats would replace the results of this shard; give another --output-dir, and case names"
    )]
    RepeatedShard,
    #[error("the last run tested the server at {0}; give --server-at again")]
    OtherServer(String),
}

/// What the last run in the output folder left open. Each `note` is given sentences for the user.
pub struct Failures {
    /// Selected now or not.
    names: BTreeSet<String>,
    undefined: Option<String>,
    after_partial_run: bool,
    last: Results,
}

impl Failures {
    pub fn read(
        definition: &Definition,
        matrix: &Matrix,
        server_at: Option<&str>,
        output: &Path,
        note: impl Fn(&str),
    ) -> Result<Self, RerunError> {
        let last = Results::read(output)?;
        check_is_same_matrix(&last, definition, matrix)?;
        if let Some(address) = last.run.server_at().filter(|_| server_at.is_none()) {
            return Err(RerunError::OtherServer(address.into()));
        }
        // A failure that has been taken off the known failures since is excused no longer.
        let is_unlisted =
            |name: &str| matrix.find(name).is_some_and(|it| it.expected() == Expected::Pass);
        let is_open = |case: &&CaseResult| {
            case.is_unexpected_failure() || (!case.passed && is_unlisted(&case.id.name()))
        };
        // An agent that greets now has its own cases, in the place of the one that stood for them.
        let is_replaced =
            |case: &CaseResult| case.details.silent_agent && !matrix.defines(&case.id.name());
        let failures = last.judged.iter().filter(is_open).filter(|case| !is_replaced(case));
        let left_open = last.run.failures_not_rerun.iter().cloned();
        let mut names: BTreeSet<_> = failures.map(|case| case.id.name()).chain(left_open).collect();
        for name in matrix.needless_version_skew_cases() {
            if names.remove(&name) {
                note(&format!("{name} is no case any more, since its sides now have the same IDL"));
            }
        }
        // An interrupted rerun has named all that it did not finish.
        let was_rerun = last.run.subset.is_some_and(|it| it.kind == SubsetKind::RerunFailed);
        let after_partial_run = last.run.after_partial_run || (has_gaps(&last) && !was_rerun);
        let undefined = names.iter().find(|name| !matrix.defines(name)).cloned();
        let failures = Self { names, undefined, after_partial_run, last };

        let all = failures.names.len();
        let selected = failures.names.iter().filter(|name| matrix.find(name).is_some()).count();
        if selected == 0 {
            failures.check_nothing_is_lost()?;
            if let Some(example) = failures.names.first() {
                return Err(RerunError::NoneSelected { example: example.clone() });
            }
        } else if selected < all {
            note(&format!("{selected} of the last run's {all} failures are selected"));
        }
        Ok(failures)
    }

    pub fn check_may_repeat(&self) -> Result<(), RerunError> {
        if self.last.run.shard.is_some() { Err(RerunError::RepeatedShard) } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Makes a run a rerun.
    pub fn prepare(
        &self,
        matrix: &Matrix,
        facts: &mut RunFacts,
        options: &mut RunOptions,
        note: impl Fn(&str),
    ) -> LogPolicy {
        facts.subset = Some(Subset { kind: SubsetKind::RerunFailed, of: matrix.cases().len() });
        self.pass_on_arguments(options, note);
        if self.last.run.shard.is_some() { LogPolicy::Continued } else { LogPolicy::All }
    }

    /// A side that is given no arguments now has those of the last run.
    pub fn pass_on_arguments(&self, options: &mut RunOptions, note: impl Fn(&str)) {
        let sides =
            [(Role::Server, &mut options.server_args), (Role::Client, &mut options.client_args)];
        for (role, arguments) in sides.into_iter().filter(|(_, arguments)| arguments.is_empty()) {
            *arguments = self.last.run.program_arguments(role);
            for argument in arguments {
                note(&format!("as in the last run: --{role}-arg {}", shell_word(argument)));
            }
        }
    }

    /// The rerun's results replace the last ones, so they must hold what is still open. A shard
    /// stays whole for `merge`, and there a rerun counts as one more retry.
    pub fn carry_over(&self, mut rerun: Results, note: impl Fn(&str)) -> Results {
        if self.last.run.shard.is_none() || !can_update(&self.last, &rerun, note) {
            let judged = rerun.judged.iter().map(|case| case.id.name()).collect();
            rerun.run.failures_not_rerun = self.names.difference(&judged).cloned().collect();
            rerun.run.after_partial_run = self.after_partial_run;
            rerun.run.strict_failures = self.last.run.strict_failures.clone();
            return rerun;
        }
        let mut last = self.last.clone();
        let mut again: HashMap<_, _> =
            rerun.judged.iter_mut().map(|it| (it.id.clone(), it)).collect();
        last.judged
            .retain(|earlier| again.get_mut(&earlier.id).map(|it| it.follow(earlier)).is_none());
        last.take_judged(&mut rerun);
        last.sort();
        let seconds = last.seconds + rerun.seconds;
        Results { date: rerun.date, seconds, ..last }
    }

    /// `run || run --rerun-failed` must not pass on cases that neither of the two saw pass.
    pub fn check_all_ran(&self, results: &Results) -> Result<(), RerunError> {
        match results.skipped.first() {
            Some(case) => Err(RerunError::Skipped { reason: case.reason.to_string() }),
            None => self.check_nothing_is_lost(),
        }
    }

    fn check_nothing_is_lost(&self) -> Result<(), RerunError> {
        match (self.undefined.clone(), self.last.run.strict_failures.first().cloned()) {
            (Some(example), _) => Err(RerunError::Undefined { example }),
            _ if self.after_partial_run => Err(RerunError::AfterPartialRun),
            (_, Some(example)) => Err(RerunError::AfterStrictFailure { example }),
            _ => Ok(()),
        }
    }
}

/// Whether a run has failed without testing all that it was to, which no rerun of failures mends.
fn has_gaps(last: &Results) -> bool {
    let judged = || last.judged.iter().map(|case| &case.id);
    let ended = || BTreeSet::from_iter(judged().chain(last.skipped.iter().map(|case| &case.id)));
    last.partial
        || last.has_only_skips()
        || last.run.repeated_cases.is_some_and(|all| ended().len() < all)
        || last.judged.iter().any(|case| case.details.silent_agent)
}

fn check_is_same_matrix(
    last: &Results,
    definition: &Definition,
    matrix: &Matrix,
) -> Result<(), RerunError> {
    if !last.platform.is_empty() && last.platform != definition.platform {
        return Err(RerunError::OtherPlatform(last.platform.clone()));
    }
    let is_defined = |case: &CaseResult| matrix.defines(&case.id.name());
    match &last.run.matrix {
        Some(facts) if !facts.is_same_matrix(&MatrixFacts::of(definition)) => {
            Err(RerunError::OtherMatrix(facts.file.clone()))
        }
        // Results that do not name their matrix can be told only by their cases.
        None if !last.judged.is_empty() && !last.judged.iter().any(is_defined) => {
            Err(RerunError::OtherMatrix("another matrix".into()))
        }
        _ if last.run.mixed_arguments => Err(RerunError::MixedArguments),
        _ => Ok(()),
    }
}

fn can_update(shard: &Results, rerun: &Results, note: impl Fn(&str)) -> bool {
    let unfinished = rerun.partial || !rerun.skipped.is_empty();
    let obstacle = unfinished.then(|| "some of its cases have no verdict".into());
    let Some(obstacle) = obstacle.or_else(|| shard.difference(rerun)) else { return true };
    note(&format!(
        "this rerun replaces the shard's results, so merge will refuse them: {obstacle}"
    ));
    false
}
