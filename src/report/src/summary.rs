//! What the terminal says after a run. The most useful part comes last, where the eye is.

use crate::blame_groups::blame_groups;
use crate::category::{Category, counted, counted_changes, message, strict_counts};
use crate::conformance::{Table, is_explained_by_table};
use crate::conformance_summary;
use crate::logs::excerpt;
use crate::repeats::Repeats;
use crate::report::{ONLY_SKIPS, Report};
use crate::rows::{colour, heading, row, safe};
use console::style;
use std::collections::BTreeMap;
use std::io::{self, Write};
use thrift_cross_matrix::Role;
use thrift_cross_results::{CaseResult, REPORT_PAGE, UNEXPECTED_LOG};

/// How many causes and single failures come with their logs' ends.
const EXAMPLES: usize = 5;
const LINES_A_LOG: usize = 5;
const LINE_LETTERS: usize = 200;
/// Longer lists of side issues are cut: the page and results.json have them whole.
const LISTED: usize = 10;

pub(crate) fn write(report: &Report<'_>, strict: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut summary = Summary { report, out };
    summary.table(Category::Fixed, "Known to fail, but passed")?;
    summary.table(Category::Flaky, "Passed only after a retry")?;
    summary.table(Category::New, "Unexpected failures")?;
    summary.side_issues()?;
    summary.changes()?;
    let changed = report.results.judged.iter().filter(|case| !case.details.changed.is_empty());
    let changed = changed.map(|case| format!("{}: {}", case.id.name(), message(case)));
    summary.list("Known failures that have changed", changed)?;
    summary.known_blames()?;
    summary.causes()?;
    let trends = report.triage.trends.iter().map(ToString::to_string);
    summary.list("Values that fail far more often than others", trends)?;
    if let Some(table) = &report.conformance {
        conformance_summary::write(report, table, summary.out)?;
    }
    summary.closing(strict)
}

struct Summary<'a> {
    report: &'a Report<'a>,
    out: &'a mut dyn Write,
}

impl Summary<'_> {
    fn title(&mut self, title: &str) -> io::Result<()> {
        writeln!(self.out, "\n{}", style(safe(title)).bold())
    }

    fn line(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.out, "{}", safe(line))
    }

    fn table(&mut self, category: Category, title: &str) -> io::Result<()> {
        let cases = || self.report.cases(category).filter(|case| !is_explained_by_table(case));
        let count = cases().count();
        if count == 0 {
            return Ok(());
        }
        self.title(&format!("{title} ({count}):"))?;
        writeln!(self.out, "{}", heading())?;
        cases().try_for_each(|case| writeln!(self.out, "{}", row(case)))
    }

    fn list(&mut self, title: &str, items: impl Iterator<Item = String>) -> io::Result<()> {
        let mut items = items.fuse();
        let listed: Vec<_> = items.by_ref().take(LISTED).collect();
        let more = items.count();
        if listed.is_empty() {
            return Ok(());
        }
        self.title(&format!("{title} ({}):", listed.len() + more))?;
        listed.iter().try_for_each(|item| self.line(&format!("  {item}")))?;
        if more > 0 { self.line(&format!("  and {more} more")) } else { Ok(()) }
    }

    fn side_issues(&mut self) -> io::Result<()> {
        let results = self.report.results;
        let reruns = results.judged.iter().filter_map(|case| {
            let rerun = case.details.attempts.iter().find(|attempt| attempt.reason.is_rerun())?;
            let end = if case.passed { "passed" } else { "failed" };
            Some(format!("{}: {}; {end}", case.id.name(), rerun.reason))
        });
        self.list("Run again by the runner", reruns)?;

        let strays = results.judged.iter().flat_map(|case| {
            let strays = case.details.strays.iter();
            strays.map(|stray| {
                format!("{}: the {} left {}", case.id.name(), stray.left_by, stray.name)
            })
        });
        self.list("Processes that were left behind, and ended", strays)?;
        let notes = results.judged.iter().flat_map(|case| {
            case.details.idl_notes.iter().map(|note| format!("{}: {note}", case.id.name()))
        });
        self.list("Differences between IDLs that fail no case", notes)?;
        if let stale @ [_, ..] = &results.run.stale_known_failures[..] {
            let count = stale.len();
            self.line(&format!(
                "\nKnown failures that name no case: {count}. `run -v` lists them."
            ))?;
        }
        self.list("In no case, for lack of a partner", results.run.unpaired.iter().cloned())?;

        let mut skips = BTreeMap::<&str, usize>::new();
        results.skipped.iter().for_each(|case| *skips.entry(&case.reason).or_default() += 1);
        if !skips.is_empty() {
            self.title(&format!("Skipped ({}):", results.skipped.len()))?;
        }
        skips.into_iter().try_for_each(|(reason, cases)| {
            self.line(&format!("  {reason} ({})", counted(cases, "case", "cases")))
        })
    }

    fn changes(&mut self) -> io::Result<()> {
        let Some(comparison) = &self.report.comparison else { return Ok(()) };
        let failing = &comparison.newly_failing;
        let passing = &comparison.newly_passing;
        let change = match counted(comparison.in_common, "case", "cases") {
            _ if comparison.in_common == 0 => "no case in common".into(),
            common if failing.is_empty() && passing.is_empty() => {
                format!("no change in the {common} in common")
            }
            _ => format!("{} newly failing, {} newly passing", failing.len(), passing.len()),
        };
        self.line(&format!("\nSince {}: {change}.", comparison.title))?;
        let name = |&position: &usize| self.report.results.judged[position].id.name();
        self.list("Newly failing", failing.iter().map(name))?;
        self.list("Newly passing", passing.iter().map(name))?;
        let blames = comparison.changed_blames.iter();
        self.list(
            "Blamed differently",
            blames.map(|(at, change)| format!("{}: {change}", name(at))),
        )
    }

    fn causes(&mut self) -> io::Result<()> {
        let triage = &self.report.triage;
        let cases = &self.report.results.judged;
        let red = colour(Category::New);
        if !triage.causes.is_empty() {
            self.title(&format!("Causes ({}):", triage.causes.len()))?;
        }
        for (rank, cause) in triage.causes.iter().enumerate() {
            writeln!(self.out, "  {}", red.apply_to(safe(&cause.to_string())))?;
            if rank < EXAMPLES {
                let example = &cases[cause.example];
                self.line(&format!("    example: {}: {}", example.id.name(), message(example)))?;
            }
            self.evidence(cause.example, rank < EXAMPLES)?;
            if let Some(entries) = self.report.known_failure_entries(cause) {
                self.line(&format!("    to accept it all, add to the known failures: {entries}"))?;
            }
        }
        if !triage.singles.is_empty() {
            self.title(&format!("Failures that fit no cause ({}):", triage.singles.len()))?;
        }
        for (rank, &position) in (triage.causes.len()..).zip(&triage.singles) {
            let case = &cases[position];
            let name = red.apply_to(safe(&case.id.name()));
            writeln!(self.out, "  {name}: {}", safe(&message(case)))?;
            self.evidence(position, rank < EXAMPLES)?;
        }
        let examples =
            triage.causes.iter().map(|cause| cause.example).chain(triage.singles.iter().copied());
        let is_open =
            |case: &&CaseResult| !case.details.blame.as_ref().is_some_and(|it| it.names_a_side());
        let open = examples.map(|at| &cases[at]).find(is_open);
        if let Some(command) = open.and_then(|case| self.report.explain_command(case)) {
            self.line(&format!(
                "\nTo see the whole conversation of a failure, and whose fault it is: {command}"
            ))?;
        }
        Ok(())
    }

    fn known_blames(&mut self) -> io::Result<()> {
        let blamed = self.report.cases(Category::Known);
        let groups =
            blame_groups(blamed.filter_map(|it| Some((&it.id, it.details.blame.as_deref()?))));
        if !groups.is_empty() {
            self.title("Examples of the known failures, by fault (`explain -o` takes them all):")?;
        }
        groups
            .iter()
            .flat_map(|group| group.lines(EXAMPLES))
            .try_for_each(|line| self.line(&format!("  {line}")))
    }

    /// Unless `in_full`, only who is at fault and in what.
    fn evidence(&mut self, position: usize, in_full: bool) -> io::Result<()> {
        let case = &self.report.results.judged[position];
        let mut blame = self.report.blame_lines(position).into_iter().take(if in_full {
            usize::MAX
        } else {
            2
        });
        blame.try_for_each(|line| self.line(&format!("    {line}")))?;
        if !in_full {
            return Ok(());
        }
        for role in Role::BOTH {
            for line in excerpt(self.report.folder, case, role, LINES_A_LOG) {
                let shown: String = line.chars().take(LINE_LETTERS).collect();
                let cut = if shown.len() < line.len() { " [...]" } else { "" };
                writeln!(self.out, "    {} {shown}{cut}", style(format!("{role} |")).dim())?;
            }
        }
        self.line(&format!("    rerun: {}", self.report.rerun_command(case)))
    }

    fn closing(&mut self, strict: bool) -> io::Result<()> {
        let report = self.report;
        let results = self.report.results;
        let [new, known] = [Category::New, Category::Known].map(|one| report.cases(one).count());
        let path = |file: &str| report.folder.join(file).display().to_string();
        self.line(&format!("\nReport: {}", path(REPORT_PAGE)))?;
        if new > 0 {
            self.line(&format!("Logs of the unexpected failures: {}", path(UNEXPECTED_LOG)))?;
            self.line(&format!("To run them again: {}", report.rerun_failed_command()))?;
            // With one failure, the command that shows its conversation is the better one.
            if let Some(command) = report.explain_failed_command().filter(|_| new > 1) {
                self.line(&format!("To find whose fault each is: {command}"))?;
            }
        }
        self.line(&format!("Test execution took {:.1} seconds.", results.seconds))?;
        for caveat in [report.parts(), report.caveats()].concat() {
            writeln!(self.out, "{}", style(caveat).yellow())?;
        }
        let [doubtful, changed] = strict_counts(&results.judged);
        let red = colour(Category::New);
        if strict && doubtful > 0 {
            let passes = counted(doubtful, "pass that was", "passes that were");
            let line =
                format!("--strict fails the run on {passes} unexpected, flaky, a rerun or a hang.");
            writeln!(self.out, "{}", red.apply_to(line))?;
        }
        if strict && changed > 0 {
            let line = format!("--strict fails the run on {}.", counted_changes(changed));
            writeln!(self.out, "{}", red.apply_to(line))?;
        }
        let table = report.conformance.as_ref();
        for sentence in table.iter().flat_map(|table| &table.unfit) {
            writeln!(self.out, "{}", red.apply_to(safe(sentence)))?;
        }
        let verdict = match new {
            _ if report.results.has_only_skips() => {
                red.apply_to(format!("Nothing was tested: {ONLY_SKIPS}."))
            }
            0 => colour(Category::Passed).apply_to("No unexpected failures.".into()),
            _ => red.apply_to(counted(new, "unexpected failure.", "unexpected failures.")),
        };
        match table.and_then(Table::broken_shoulds) {
            Some(shoulds) => writeln!(self.out, "{verdict} {}", style(shoulds + ".").yellow())?,
            None => writeln!(self.out, "{verdict}")?,
        }
        if results.run.repeated_cases.is_some() {
            let mut repeats = Repeats::default();
            results.judged.iter().for_each(|case| repeats.add(case.id.name(), case.passed));
            return repeats.lines().iter().try_for_each(|line| self.line(line));
        }
        writeln!(self.out, "{} failed of {} tests in total.", new + known, results.judged.len())
    }
}
