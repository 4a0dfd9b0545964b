//! The reference peer cannot serve a user's own service, so each side's other partners are asked.
//!
//! A side is named only as the odd one out among four programs: it fails alike with its own partner
//! and with another, it passes with none, and both of those partners pass with one other program in
//! its place. With fewer, the program that fails may be the only one that is thorough.

use crate::decision::Observation;
use crate::recording::client_fault;
use std::collections::BTreeSet;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::{Case, Matrix, PerRole};
use thrift_cross_results::BlameKind;

/// For each side. Each of them may take the case's whole time-out.
const MOST_PARTNERS: usize = 3;

/// What tells whether two attempts have tested the same, and have failed in the same place.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub methods: BTreeSet<String>,
    pub last_method: String,
    /// The server has sent a `TApplicationException`.
    pub has_refusal: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Witnessed {
    pub odd_one_out: Option<Role>,
    pub lines: Vec<String>,
}

/// One side's attempt with another partner.
struct Witness<'a> {
    case: &'a Case,
    seen: Observation,
}

/// `failure` is the recorded attempt of `case`. `observe` gives `None` for a case that cannot run.
pub(crate) async fn ask_witnesses(
    matrix: &Matrix,
    case: &Case,
    failure: &Observation,
    observe: impl AsyncFn(&Case) -> Option<Observation>,
) -> Witnessed {
    let mut witnesses: PerRole<Vec<Witness<'_>>> = PerRole::default();
    let mut lines = Vec::new();
    for role in Role::BOTH {
        for case in matrix.with_other_partners(role, case) {
            let partner = case.id().target(role.other());
            let is_new =
                witnesses[role].iter().all(|it| it.case.id().target(role.other()) != partner);
            if is_new
                && witnesses[role].len() < MOST_PARTNERS
                && let Some(seen) = observe(case).await.filter(|it| !it.verdict.could_not_run())
            {
                let how = match seen.verdict.passed() {
                    true => "passes",
                    false if fails_alike(role, failure, &seen) => "fails alike",
                    false => "fails in another way",
                };
                lines.push(format!("this {role} {how} with the {} {partner}", role.other()));
                witnesses[role].push(Witness { case, seen });
            }
        }
        if witnesses[role].is_empty() {
            lines.push(format!("this {role} has no other {} to be tried with", role.other()));
        }
    }
    // A side may be the only one that is strict about something unusual in what it was sent.
    let may_be_named = |role: &Role| failure.analysis.clue.side() != Some(role.other());
    for role in Role::BOTH.into_iter().filter(may_be_named) {
        for pair in pairs_without(role, failure, &witnesses).filter_map(|of| matrix.pairing(of)) {
            if observe(pair).await.is_some_and(|seen| seen.verdict.passed()) {
                let id = pair.id();
                lines.push(format!(
                    "the server {} passes with the client {}, so this {role} is the odd one out",
                    id.server, id.client
                ));
                return Witnessed { odd_one_out: Some(role), lines };
            }
        }
    }
    Witnessed { odd_one_out: None, lines }
}

/// The pairs whose pass would make `role` the odd one out, by the cases that have their sides.
fn pairs_without<'a>(
    role: Role,
    failure: &'a Observation,
    witnesses: &'a PerRole<Vec<Witness<'a>>>,
) -> impl Iterator<Item = PerRole<&'a Case>> {
    let ever_passes = witnesses[role].iter().any(|it| it.seen.verdict.passed());
    let failing = witnesses[role]
        .iter()
        .filter(move |it| !ever_passes && fails_alike(role, failure, &it.seen));
    failing.flat_map(move |failing| {
        let passing = witnesses[role.other()]
            .iter()
            .filter(move |it| clears(role.other(), failure, &it.seen));
        passing.map(move |passing| {
            PerRole::from_fn(|side| if side == role { passing.case } else { failing.case })
        })
    })
}

/// Whether `role` has failed in `seen` as it has in `failure`, and not by its partner's doing.
fn fails_alike(role: Role, failure: &Observation, seen: &Observation) -> bool {
    let (Some(ours), Some(theirs)) = (&failure.analysis.outline, &seen.analysis.outline) else {
        return false;
    };
    let clue = &seen.analysis.clue;
    let ends_alike = match role {
        Client => client_fault(&seen.verdict) == client_fault(&failure.verdict),
        Server => {
            client_fault(&seen.verdict).is_some()
                && seen.verdict.timed_out() == failure.verdict.timed_out()
        }
    };
    ends_alike
        && ours.last_method == theirs.last_method
        && !clue.shows(role.other())
        && clue.kind != BlameKind::VersionSkew
}

/// Whether `role` has passed in `seen` what it was put to in `failure`.
fn clears(role: Role, failure: &Observation, seen: &Observation) -> bool {
    let (Some(ours), Some(theirs)) = (&failure.analysis.outline, &seen.analysis.outline) else {
        return false;
    };
    // Two servers may share a handler, which fails on values that only this client sends.
    let may_be_own_failure = role == Server && ours.has_refusal;
    seen.verdict.passed() && ours.methods.is_subset(&theirs.methods) && !may_be_own_failure
}
