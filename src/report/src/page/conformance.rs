//! The conformance table as `script/conformance.js` takes it. The script counts the cells itself,
//! since they follow the filters.

use crate::conformance::{Mark, Table, Trial};
use serde::Serialize;

/// The shapes here are those of the types in `script/data.js`.
#[derive(Serialize)]
pub(super) struct ShownTable<'a> {
    targets: &'a [String],
    checks: Vec<ShownCheck>,
    marks: Vec<ShownMark>,
    breaches: Vec<ShownBreach>,
}

#[derive(Serialize)]
struct ShownCheck {
    name: &'static str,
    level: &'static str,
    rule: &'static str,
    source: &'static str,
}

#[derive(Serialize)]
struct ShownMark {
    mark: Mark,
    text: String,
    meaning: &'static str,
}

#[derive(Serialize)]
struct ShownBreach {
    check: &'static str,
    target: String,
    mark: Mark,
    blocks: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShownTrial<'a> {
    check: &'static str,
    target: String,
    layers: String,
    pub mark: Mark,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    evidence: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked_by: Option<&'a str>,
}

impl<'a> ShownTable<'a> {
    pub fn new(table: &'a Table<'_>) -> Self {
        let checks = table.rows.iter().map(|row| ShownCheck {
            name: row.check.name,
            level: row.check.level.as_str(),
            rule: row.check.rule,
            source: row.check.source,
        });
        let marks = Mark::ALL.map(|mark| ShownMark {
            mark,
            text: mark.to_string(),
            meaning: mark.meaning(),
        });
        let breaches = table.breaches.iter().map(|breach| ShownBreach {
            check: breach.example.check.name,
            target: breach.example.target_name(),
            mark: breach.example.mark,
            blocks: breach.blocks.clone(),
        });
        Self {
            targets: &table.targets,
            checks: checks.collect(),
            marks: marks.into(),
            breaches: breaches.collect(),
        }
    }
}

impl<'a> ShownTrial<'a> {
    pub fn new(trial: Trial<'a>) -> Self {
        Self {
            check: trial.check.name,
            target: trial.target_name(),
            layers: trial.layers(),
            mark: trial.mark,
            evidence: trial.evidence(),
            blocked_by: trial.blocked_by,
        }
    }
}
