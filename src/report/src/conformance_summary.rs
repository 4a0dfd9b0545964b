//! The conformance part of what the terminal says after a run.

use crate::category::{Category, counted};
use crate::conformance::{Breach, Mark, Row, Table};
use crate::report::Report;
use crate::rows::{colour, safe};
use console::{Style, style, truncate_str};
use std::io::{self, Write};

const CELL_LETTERS: usize = 14;
const LINE_LETTERS: usize = 400;

pub(crate) fn write(report: &Report<'_>, table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_table(table, out)?;
    // What fails the run comes last, where the eye is.
    for mark in [Mark::Should, Mark::Failed] {
        for breach in table.breaches.iter().filter(|it| it.example.mark == mark) {
            write_breach(report, breach, out)?;
        }
    }
    Ok(())
}

fn write_table(table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
    // One fault would otherwise fill the table with rows that say nothing of their own.
    let is_news = |row: &&Row| row.marks().any(|it| !matches!(it, Mark::Blocked | Mark::NotRun));
    let rows: Vec<_> = table.rows.iter().filter(is_news).collect();
    if !rows.iter().flat_map(|row| row.marks()).any(|mark| mark <= Mark::Passed) {
        return Ok(());
    }
    let name_letters = rows.iter().map(|row| row.check.name.len()).max().unwrap_or(0).max(5);
    let targets: Vec<_> =
        table.targets.iter().map(|it| format!("{:CELL_LETTERS$}", safe(it))).collect();
    writeln!(out, "\n{}", style("Conformance:").bold())?;
    writeln!(out, "  {:name_letters$}  {:6}  {}", "check", "level", targets.join("  ").trim_end())?;
    for Row { check, cells } in &rows {
        let mut line = format!("  {:name_letters$}  {:6}", check.name, check.level.as_str());
        for (cell, target) in cells.iter().zip(&targets) {
            let text = cell.as_ref().map_or_else(|| "-".into(), |it| it.text());
            let colour = cell.as_ref().map_or_else(Style::new, |it| colour_of(it.mark));
            let gap = " ".repeat(target.chars().count().saturating_sub(text.len()));
            line += &format!("  {}{gap}", colour.apply_to(text));
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    if let left_out @ 1.. = table.rows.len() - rows.len() {
        let checks = counted(left_out, "check", "checks");
        writeln!(out, "  and {checks} whose cases were blocked or not run")?;
    }
    writeln!(out)?;
    let occurs = |mark: &Mark| rows.iter().flat_map(|row| row.marks()).any(|it| it == *mark);
    for mark in Mark::ALL.into_iter().filter(occurs) {
        writeln!(out, "  {}", style(format!("{mark}: {}", mark.meaning())).dim())?;
    }
    Ok(())
}

fn write_breach(report: &Report<'_>, breach: &Breach<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Breach { example, layers, .. } = breach;
    let check = example.check;
    let target = example.target_name();
    let title = format!("{}: {}, {target}, on {}", example.mark, check.name, layers.join(", "));
    writeln!(out, "\n{}", colour_of(example.mark).apply_to(safe(&title)))?;
    writeln!(out, "  {}\n  source:   {}", check.rule, check.source)?;
    for line in example.evidence() {
        writeln!(out, "  {}", truncate_str(&safe(&line), LINE_LETTERS, " [...]"))?;
    }
    if let Some(checks) = breach.blocked_checks() {
        writeln!(out, "  blocks:   {checks}")?;
    }
    match example.result {
        Some(case) => writeln!(out, "  rerun:    {}", safe(&report.rerun_command(case))),
        None => Ok(()),
    }
}

fn colour_of(mark: Mark) -> Style {
    colour(match mark {
        Mark::Failed | Mark::NotRun => Category::New,
        Mark::Should => Category::Flaky,
        Mark::Passed => Category::Passed,
        Mark::Known | Mark::Blocked | Mark::NotTested => Category::Known,
    })
}
