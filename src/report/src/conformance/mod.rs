//! The conformance table: checks by targets, each broken rule, and each program that is unfit to test.

mod trial;

use crate::category::{counted, message};
use std::collections::{BTreeMap, BTreeSet};
use thrift_cross_conformance::Check;
use thrift_cross_matrix::Role;
use thrift_cross_results::Results;
pub(crate) use trial::{Mark, Trial, is_explained_by_table};

#[derive(Debug)]
pub(crate) struct Table<'a> {
    /// A target's name, and the side of it that was tested.
    pub targets: Vec<String>,
    /// The broken ones first, and otherwise the most basic.
    pub rows: Vec<Row>,
    /// The most urgent first.
    pub breaches: Vec<Breach<'a>>,
    /// A sentence for each program that did not start, or does not speak ThriftTest.
    pub unfit: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub check: &'static Check,
    /// One for each target. `None` where the check has no case.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Debug)]
pub(crate) struct Cell {
    pub mark: Mark,
    /// How many of its cases have that mark.
    pub marked: usize,
    pub cases: usize,
}

/// One rule that one program breaks.
#[derive(Debug)]
pub(crate) struct Breach<'a> {
    pub example: Trial<'a>,
    pub layers: Vec<String>,
    /// The checks that could not be tested because of it, on some layers or on all.
    pub blocks: Vec<&'static str>,
}

impl<'a> Table<'a> {
    /// `None` if no check was run.
    pub fn new(results: &'a Results) -> Option<Self> {
        let by_target = grouped(Trial::all(results), Trial::target);
        let row = |check: &'static Check| {
            let cells = by_target.iter().map(|trials| Cell::new(check, trials)).collect();
            Some(Row { check, cells }).filter(|row| row.marks().next().is_some())
        };
        let mut rows: Vec<_> = Check::all_with_relayed().filter_map(row).collect();
        rows.sort_by_key(|row| row.marks().fold(Mark::Passed, Mark::min));

        let mut breaches: Vec<_> = by_target.iter().flat_map(|it| Breach::all(it)).collect();
        breaches.sort_by_key(|Breach { example, .. }| (example.mark, position(example.check)));
        let not_started = by_target.iter().filter_map(|trials| not_started(trials));
        let unfit = not_started.chain(breaches.iter().filter_map(Breach::unfitness)).collect();
        let targets = by_target.iter().map(|trials| trials[0].target_name()).collect();
        (!rows.is_empty()).then_some(Self { targets, rows, breaches, unfit })
    }

    /// Such as "2 broken shoulds". Each counts once for a program, on however many layers.
    pub fn broken_shoulds(&self) -> Option<String> {
        let count = self.breaches.iter().filter(|it| it.example.mark == Mark::Should).count();
        (count > 0).then(|| counted(count, "broken should", "broken shoulds"))
    }
}

impl Row {
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.cells.iter().flatten().map(|cell| cell.mark)
    }
}

impl Cell {
    fn new(check: &Check, of_target: &[Trial<'_>]) -> Option<Self> {
        let marks = || of_target.iter().filter(|it| it.check.name == check.name).map(|it| it.mark);
        let mark = marks().min()?;
        Some(Self {
            mark,
            marked: marks().filter(|&it| it == mark).count(),
            cases: marks().count(),
        })
    }

    pub fn text(&self) -> String {
        let Self { mark, marked, cases } = self;
        if marked == cases && !mark.is_broken() {
            mark.to_string()
        } else {
            format!("{mark} {marked}/{cases}")
        }
    }
}

impl<'a> Breach<'a> {
    fn all(of_target: &[Trial<'a>]) -> Vec<Self> {
        let broken = of_target.iter().copied().filter(Trial::is_breach);
        let breach = |trials: Vec<Trial<'a>>| {
            let example = trials[0];
            let blocked = of_target.iter().filter(|it| it.blocked_by == Some(example.check.name));
            let blocks: BTreeSet<_> = blocked.map(|it| it.check.name).collect();
            Self { example, layers: layers(&trials), blocks: blocks.into_iter().collect() }
        };
        grouped(broken, |it| (it.check.name, it.mark)).into_iter().map(breach).collect()
    }

    /// Such as "2 checks: a, b". A long list is cut.
    pub fn blocked_checks(&self) -> Option<String> {
        const NAMED: usize = 8;
        let count = counted(self.blocks.len(), "check", "checks");
        match self.blocks.len() {
            0 => None,
            1..=NAMED => Some(format!("{count}: {}", self.blocks.join(", "))),
            _ => Some(format!("{count}: {} and more", self.blocks[..NAMED].join(", "))),
        }
    }

    fn unfitness(&self) -> Option<String> {
        let Self { example, layers, .. } = self;
        let lack = match example.tested {
            Role::Server => "does not serve ThriftTest",
            Role::Client => "does not work with a right ThriftTest server",
        };
        (example.mark == Mark::Failed && example.is_of_first_check()).then(|| {
            let target = example.target_name();
            format!("{target} {lack} on {}: it fails `{}`.", layers.join(", "), example.check.name)
        })
    }
}

fn not_started(of_target: &[Trial<'_>]) -> Option<String> {
    let trials: Vec<_> = of_target.iter().copied().filter(|it| it.mark == Mark::NotRun).collect();
    let example = trials.first()?;
    let judged = of_target.iter().filter(|it| it.result.is_some()).count();
    let extent = if trials.len() == judged {
        String::new()
    } else {
        format!(" in {} of {judged} cases, on {}", trials.len(), layers(&trials).join(", "))
    };
    let output = example.error_line().map(|line| format!(" It said: {line}")).unwrap_or_default();
    let why = message(example.result?);
    Some(format!("{} could not be tested{extent}: {why}.{output}", example.target_name()))
}

fn layers(trials: &[Trial<'_>]) -> Vec<String> {
    trials.iter().map(Trial::layers).collect::<BTreeSet<_>>().into_iter().collect()
}

fn position(check: &Check) -> Option<usize> {
    Check::all_with_relayed().position(|it| it.name == check.name)
}

/// No group is empty.
fn grouped<'a, Key: Ord>(
    trials: impl Iterator<Item = Trial<'a>>,
    key: impl Fn(&Trial<'a>) -> Key,
) -> Vec<Vec<Trial<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    trials.for_each(|trial| groups.entry(key(&trial)).or_default().push(trial));
    groups.into_values().collect()
}
