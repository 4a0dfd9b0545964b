//! `log/report.html`: one file that holds its style, its script, the results and the logs.

mod blame;
mod conformance;
mod headline;
mod packed_logs;

use crate::category::{Category, message};
use crate::conformance::{Mark, Trial};
use crate::logs::excerpt;
use crate::report::Report;
use crate::triage;
use blame::ShownBlame;
use conformance::{ShownTable, ShownTrial};
pub(crate) use headline::Headline;
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use std::io::{self, Write};
use thrift_cross_matrix::{CaseId, Numbering, Role};
use thrift_cross_results::{Logs, StrayRecord};

const MARKUP: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// One module, so its files share their names. `.ci/report` reads this list too.
const SCRIPT: &str = concat!(
    include_str!("script/data.js"),
    include_str!("script/address.js"),
    include_str!("script/elements.js"),
    include_str!("script/logs.js"),
    include_str!("script/filters.js"),
    include_str!("script/header.js"),
    include_str!("script/list.js"),
    include_str!("script/causes.js"),
    include_str!("script/conformance.js"),
    include_str!("script/grids.js"),
    include_str!("script/blame.js"),
    include_str!("script/case.js"),
    include_str!("script/keyboard.js"),
    include_str!("script/navigation.js"),
    include_str!("script/main.js"),
);
const LINES_A_LOG: usize = 5;

/// The shapes here are those of the types in `script/data.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a, Cases> {
    facts: Vec<String>,
    headline: Headline,
    rerun_start: String,
    values: &'a [Vec<&'a str>; 5],
    commands: Vec<&'a str>,
    cases: Cases,
    causes: Vec<Cause<'a>>,
    singles: &'a [usize],
    trends: Vec<String>,
    changes: Option<Changes<'a>>,
    conformance: Option<ShownTable<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    text: String,
    failures: &'a [usize],
    example: usize,
    output: [Vec<String>; 2],
    /// For the known failures.
    entries: Option<String>,
}

#[derive(Serialize)]
struct Changes<'a> {
    since: &'a str,
    failing: &'a [usize],
    passing: &'a [usize],
}

/// Values, status, seconds, commands and the rest. An array, since there are so many.
#[derive(Serialize)]
struct Row<'a>([u32; 5], &'static str, f64, Option<[u32; 2]>, Rest<'a>);

#[derive(Default, Serialize)]
struct Rest<'a> {
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<(String, f64, &'a str)>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    strays: &'a [StrayRecord],
    /// Left out if they are named after the case.
    #[serde(skip_serializing_if = "Option::is_none")]
    logs: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blame: Option<ShownBlame<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trial: Option<ShownTrial<'a>>,
}

pub(crate) fn write(
    report: &Report<'_>,
    headline: Headline,
    out: &mut dyn Write,
) -> io::Result<()> {
    let results = report.results;
    let unjudged = || {
        let skipped = results.skipped.iter().map(|case| (case, "skipped"));
        skipped.chain(results.interrupted.iter().map(|case| (case, "interrupted")))
    };
    let ids =
        results.judged.iter().map(|case| &case.id).chain(unjudged().map(|(case, _)| &case.id));
    let numbering: Numbering<'_> = ids.collect();
    let rows = || {
        let (judged, others) = numbering.rows.split_at(results.judged.len());
        let others = unjudged().zip(others).map(|((case, status), &values)| {
            let message = case.reason.to_string();
            let logs = log_paths(&case.id, &case.logs);
            let status = if case.blocked_by.is_some() { "blocked" } else { status };
            let trial = Trial::unjudged(case).map(ShownTrial::new);
            Row(values, status, 0.0, None, Rest { message, logs, trial, ..Rest::default() })
        });
        judged
            .iter()
            .enumerate()
            .map(|(position, &values)| row(report, position, values))
            .chain(others)
    };
    let revision = Some(&results.revision).filter(|revision| !revision.is_empty());
    let facts =
        [results.date.clone(), results.platform.clone(), format!("{:.1} s", results.seconds)];
    let page = Page {
        facts: facts.into_iter().chain(revision.map(|it| format!("revision {it}"))).collect(),
        headline,
        rerun_start: report.rerun_command_start(),
        values: &numbering.values,
        commands: results.commands.iter().map(|command| &**command).collect(),
        cases: Streamed(rows),
        causes: report.triage.causes.iter().map(|cause| shown_cause(report, cause)).collect(),
        singles: &report.triage.singles,
        trends: report.triage.trends.iter().map(ToString::to_string).collect(),
        conformance: report.conformance.as_ref().map(ShownTable::new),
        changes: report.comparison.as_ref().map(|comparison| Changes {
            since: &comparison.title,
            failing: &comparison.newly_failing,
            passing: &comparison.newly_passing,
        }),
    };
    write!(
        out,
        "{MARKUP}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">"
    )?;
    page.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, InScript))?;
    write!(out, "</script>\n<script id=\"packed-logs\" type=\"text/plain\">")?;
    packed_logs::write(report, out)?;
    writeln!(out, "</script>\n<script type=\"module\">\n{SCRIPT}</script>")
}

fn row<'a>(report: &Report<'a>, position: usize, values: [u32; 5]) -> Row<'a> {
    let case = &report.results.judged[position];
    let trial = Trial::judged(case).map(ShownTrial::new);
    let status = match Category::of(case) {
        Category::New => "new",
        Category::Flaky | Category::Rerun => "flaky",
        Category::Fixed => "fixed",
        Category::Known => "known",
        Category::Passed if trial.as_ref().is_some_and(|it| it.mark == Mark::Should) => "should",
        Category::Passed => "passed",
    };
    let details = &case.details;
    let attempts = details.attempts.iter();
    let attempts =
        attempts.map(|one| (one.reason.to_string(), one.seconds, &*one.message)).collect();
    let logs = log_paths(&case.id, &case.logs);
    let blame = ShownBlame::of(report, position);
    let rest =
        Rest { message: message(case), attempts, strays: &details.strays, blame, logs, trial };
    Row(values, status, details.seconds, details.commands, rest)
}

fn log_paths(id: &CaseId, logs: &Logs) -> Option<Vec<String>> {
    (*logs != Logs::Named).then(|| logs.paths(id).collect())
}

fn shown_cause<'a>(report: &Report<'_>, cause: &'a triage::Cause<'_>) -> Cause<'a> {
    let example = &report.results.judged[cause.example];
    let output = Role::BOTH.map(|role| excerpt(report.folder, example, role, LINES_A_LOG));
    let entries = report.known_failure_entries(cause);
    Cause {
        text: cause.to_string(),
        failures: &cause.failures,
        example: cause.example,
        output,
        entries,
    }
}

/// An array that is never in memory as a whole.
struct Streamed<Make>(Make);

impl<Make: Fn() -> Items, Items: Iterator<Item: Serialize>> Serialize for Streamed<Make> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// JSON without `<`, so that no text can end the script element or open a comment in it.
struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for (at, piece) in text.split('<').enumerate() {
            out.write_all(if at == 0 { b"" } else { br"\u003c" })?;
            out.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}
