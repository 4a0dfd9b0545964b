//! What the top of the page says: whether the run failed, why, and how much of the matrix it covers.

use crate::category::{Category, counted, counted_changes, fails_strict_run, strict_counts};
use crate::conformance::Table;
use crate::report::Report;
use serde::Serialize;
use thrift_cross_engine::shell_word;
use thrift_cross_results::{Results, SubsetKind};

const PAIRWISE: &str =
    "A pairwise subset has every pair of values, and may miss a fault that takes three.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Headline {
    verdict: String,
    tone: Tone,
    /// A few words for each way in which the verdict covers less than the matrix.
    limits: Vec<String>,
    /// The sentences behind the verdict and the limits. Only the limits count the cases.
    reasons: Vec<String>,
    /// The cases on which `--strict` failed the run, as positions in `Results::judged`.
    strict_failures: Vec<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Tone {
    Good,
    /// The run passed, but fewer than half of its cases were tested, or a *should* is broken.
    Doubtful,
    Bad,
}

impl Headline {
    pub fn new(report: &Report<'_>, strict: bool, other_failure: Option<&str>) -> Self {
        let results = report.results;
        let fails_strict = |&at: &usize| strict && fails_strict_run(&results.judged[at]);
        let strict_failures: Vec<_> = (0..results.judged.len()).filter(fails_strict).collect();
        let new = report.cases(Category::New).count();
        let [refused, changed] = if strict { strict_counts(&results.judged) } else { [0, 0] };
        let failures = [
            (new > 0).then(|| counted(new, "unexpected failure", "unexpected failures")),
            (refused > 0)
                .then(|| format!("{} that --strict refuses", counted(refused, "pass", "passes"))),
            (changed > 0).then(|| counted_changes(changed)),
            results.partial.then(|| "the run was interrupted".into()),
            other_failure.map(|_| "the rerun does not clear the last run".into()),
        ];
        let failures = failures.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let (verdict, tone) = if other_failure.is_none() && report.results.has_only_skips() {
            ("Nothing was tested".into(), Tone::Bad)
        } else if other_failure.is_some() || !report.passes(strict) {
            (format!("Failed: {failures}"), Tone::Bad)
        } else if results.judged.is_empty() {
            ("Nothing was tested".into(), Tone::Doubtful)
        } else {
            let tone = if is_mostly_skipped(results) { Tone::Doubtful } else { Tone::Good };
            ("No unexpected failures".into(), tone)
        };
        let table = report.conformance.as_ref();
        let (verdict, tone) = match (table.and_then(Table::broken_shoulds), tone) {
            (None, tone) => (verdict, tone),
            (Some(shoulds), Tone::Bad) => (format!("{verdict}; {shoulds}"), Tone::Bad),
            (Some(shoulds), _) => (format!("{verdict}; {shoulds}"), Tone::Doubtful),
        };
        let unfit = table.into_iter().flat_map(|table| table.unfit.clone());
        let filters = results.run.narrowed.as_ref().map(|narrowed| {
            let words: Vec<_> = narrowed.filters.iter().map(shell_word).collect();
            format!("Selected with {}", words.join(" "))
        });
        let other_failure = other_failure.map(|reason| format!("It failed because {reason}."));
        let pairwise = results.run.is_pairwise().then(|| PAIRWISE.into());
        let reasons = other_failure.into_iter().chain(unfit).chain(filters).chain(pairwise);
        let reasons = reasons.chain(report.caveats()).collect();
        Self { verdict, tone, limits: limits(results), reasons, strict_failures }
    }
}

fn is_mostly_skipped(results: &Results) -> bool {
    2 * results.skipped.len() > results.case_count()
}

fn limits(results: &Results) -> Vec<String> {
    let run = &results.run;
    let cases = results.case_count();
    let skipped = results.skipped.len();
    let subset = run.subset.map(|subset| match subset.kind {
        SubsetKind::Pairwise => ("pairwise".into(), subset.of),
        SubsetKind::RerunFailed => ("failures only".into(), subset.of),
        SubsetKind::Requested => ("as requested".into(), subset.of),
    });
    let steps = [
        run.narrowed.as_ref().map(|narrowed| ("narrowed".into(), narrowed.of)),
        subset,
        run.shard.as_ref().map(|it| (format!("shard {}/{}", it.index, it.count), it.total_cases)),
    ];
    let (names, sizes): (Vec<String>, Vec<usize>) = steps.into_iter().flatten().unzip();
    let chosen = run.repeated_cases.unwrap_or(cases);
    let part =
        sizes.iter().max().map(|whole| format!("{}: {chosen} of {whole} cases", names.join(", ")));
    let mostly = if is_mostly_skipped(results) { "mostly " } else { "" };
    let skipped = (skipped > 0).then(|| format!("{mostly}skipped: {skipped} of {cases}"));
    part.into_iter().chain(skipped).collect()
}
