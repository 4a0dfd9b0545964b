//! The conformance table: checks by targets, and what went wrong in each cell.

use crate::category::{Category, message};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use thrift_cross_conformance::Check;
use thrift_cross_matrix::{CaseId, Role};
use thrift_cross_results::{CaseResult, CheckRecord, Results};

/// What became of one case of a check. The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Failed,
    Known,
    Should,
    Passed,
    NotTested,
}

/// The shapes here are those of the types in the page's `script/data.js`.
#[derive(Debug, Serialize)]
pub(crate) struct Table {
    /// A target's name, and the side of it that was tested.
    pub targets: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Row {
    pub check: &'static str,
    pub level: &'static str,
    pub rule: &'static str,
    pub source: &'static str,
    /// One for each target. `None` where the check has no case.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Cell {
    /// The most urgent among its cases.
    pub mark: Mark,
    pub text: String,
    /// The name of the first case with that mark.
    pub example: String,
    /// The protocol and transport of each case with that mark.
    pub layers: Vec<String>,
    /// Of the example, if it broke the check: what was sent, expected and received.
    pub evidence: Vec<String>,
}

struct Entry<'a> {
    id: &'a CaseId,
    check: Option<&'a CheckRecord>,
    mark: Mark,
    result: Option<&'a CaseResult>,
}

impl Table {
    /// `None` if no check was run.
    pub fn new(results: &Results) -> Option<Self> {
        let judged = results.judged.iter().map(|case| Entry {
            id: &case.id,
            check: case.details.check.as_ref(),
            mark: mark(case),
            result: Some(case),
        });
        let unjudged = results.skipped.iter().chain(&results.interrupted);
        let unjudged = unjudged.map(|case| Entry {
            id: &case.id,
            check: case.check.as_ref(),
            mark: Mark::NotTested,
            result: None,
        });
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for entry in judged.chain(unjudged) {
            let Some(record) = entry.check else { continue };
            let Some(check) = Check::named(&record.name) else { continue };
            let target = (entry.id.target(record.tested), record.tested);
            cells.entry((check.name, target)).or_default().push(entry);
        }
        let targets: BTreeSet<_> = cells.keys().map(|(_, target)| *target).collect();
        let row = |check: &'static Check| {
            let cell = |target: &(&str, Role)| Cell::new(cells.get(&(check.name, *target))?);
            let cells: Vec<_> = targets.iter().map(cell).collect();
            let Check { name, level, rule, source, .. } = *check;
            cells.iter().any(Option::is_some).then(|| Row {
                check: name,
                level: level.as_str(),
                rule,
                source,
                cells,
            })
        };
        let rows: Vec<_> = Check::all().filter_map(row).collect();
        let targets = targets.iter().map(|(name, role)| format!("{name} {role}")).collect();
        (!rows.is_empty()).then_some(Self { targets, rows })
    }
}

fn mark(case: &CaseResult) -> Mark {
    match Category::of(case) {
        Category::New => Mark::Failed,
        Category::Known => Mark::Known,
        _ if case.details.finding.is_some() => Mark::Should,
        _ => Mark::Passed,
    }
}

impl Cell {
    fn new(entries: &[Entry<'_>]) -> Option<Self> {
        let example = entries.iter().min_by_key(|entry| entry.mark)?;
        let mark = example.mark;
        let all = entries.len();
        let alike = entries.iter().filter(|entry| entry.mark == mark);
        let layers: Vec<_> =
            alike.map(|entry| format!("{}_{}", entry.id.protocol, entry.id.transport)).collect();
        let text = match mark {
            Mark::Passed | Mark::NotTested if layers.len() == all => mark.to_string(),
            _ => format!("{mark} {}/{all}", layers.len()),
        };
        let broken = example.result.filter(|_| mark < Mark::Passed);
        Some(Self {
            mark,
            text,
            example: example.id.name(),
            layers,
            evidence: broken.map(evidence).unwrap_or_default(),
        })
    }
}

fn evidence(case: &CaseResult) -> Vec<String> {
    let Some(finding) = &case.details.finding else { return vec![message(case)] };
    let details = [
        ("at", &finding.subject),
        ("sent", &finding.sent),
        ("as bytes", &finding.bytes),
        ("expected", &finding.expected),
        ("received", &finding.received),
        ("fault", &finding.fault),
    ];
    let given = details.into_iter().filter(|(_, text)| !text.is_empty());
    given.map(|(label, text)| format!("{:9} {text}", format!("{label}:"))).collect()
}

impl Display for Mark {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "FAILED",
            Self::Known => "known",
            Self::Should => "should",
            Self::Passed => "ok",
            Self::NotTested => "not tested",
        })
    }
}
