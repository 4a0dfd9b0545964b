//! The extra attempts of one case. They follow each other, and each has the case's own limits.

use crate::analysis::{Reading, analyse};
use crate::decision::{Evidence, Observation, WithRef, as_reported, self_evident};
use crate::idls::Idls;
use crate::recording::Recording;
use crate::witnesses::ask_witnesses;
use std::time::Duration;
use thrift_cross_engine::{Engine, EventKind, RunOptions, Status, Verdict};
use thrift_cross_matrix::{Address, Case, PerRole, Reference, Role};
use thrift_cross_results::{Blame, Turn, UsualLines};
use thrift_cross_wire::Stack;

/// How much of a conversation goes into the results, around the turn at fault.
const TURNS_BEFORE: usize = 30;
const TURNS_AFTER: usize = 10;
/// The limits on bytes and turns end a decoding far sooner, unless it is slow in some other way.
const DECODING_TIME: Duration = Duration::from_secs(20);

/// A case, and the verdict that it has had.
pub struct Subject<'a> {
    pub case: &'a Case,
    pub verdict: Verdict,
    /// What its two programs print in passing cases, as far as that is known.
    pub usual_lines: PerRole<UsualLines>,
}

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// `None` for a case that passed, that was not taken, or whose diagnosis was interrupted.
    pub blame: Option<Blame>,
    /// All that was read, where the blame has only a part.
    pub conversation: Vec<Turn>,
    /// The recording as pcapng. Only on Linux.
    pub capture: Option<Vec<u8>>,
}

pub(crate) struct Attempts<'a> {
    engine: &'a Engine,
    options: RunOptions,
    reference: Option<&'a Reference>,
}

impl<'a> Attempts<'a> {
    pub fn new(engine: &'a Engine, options: &RunOptions, reference: Option<&'a Reference>) -> Self {
        let options = RunOptions {
            records_traffic: true,
            run_known_failures: true,
            retry_count: 0,
            reuse_servers: false,
            ..options.clone()
        };
        Self { engine, options, reference }
    }

    pub async fn diagnose(&self, subject: &Subject<'_>) -> Diagnosis {
        let Subject { case, verdict, .. } = subject;
        // Neither side is at fault for the other's version, and the verdict names the difference.
        if case.compares_idls() {
            return Diagnosis::default();
        }
        if let Some(clue) = self_evident(verdict) {
            return Diagnosis { blame: Some(clue.into_blame()), ..Diagnosis::default() };
        }
        let Some(recording) = self.record(case).await else { return Diagnosis::default() };
        let capture = capture(&recording);
        let again = self.read(subject, case, recording).await;
        if verdict.passed() {
            return Diagnosis { blame: None, conversation: again.analysis.turns, capture };
        }
        let (mut blame, mut conversation, turn) = if case.tests_refusals() {
            (as_reported(verdict).into_blame(), again.analysis.turns, None)
        } else {
            let evidence = self.gather(subject, again).await;
            let (blame, turn) = evidence.decide(verdict);
            (blame, evidence.readable().analysis.turns.clone(), turn)
        };
        if self.engine.is_interrupted() {
            return Diagnosis::default();
        }
        if let Some(turn) = turn.and_then(|turn| conversation.get_mut(turn)) {
            turn.at_fault = true;
        }
        let middle = turn.unwrap_or(conversation.len());
        let end = conversation.len().min(middle + TURNS_AFTER);
        blame.conversation = conversation[middle.saturating_sub(TURNS_BEFORE)..end].into();
        Diagnosis { blame: Some(blame), conversation, capture }
    }

    async fn gather(&self, subject: &Subject<'_>, again: Observation) -> Evidence {
        let mut evidence = Evidence { again, ..Evidence::default() };
        let starts_server = self.options.server_place.is_none();
        let plain =
            subject.case.without_tls().filter(|_| starts_server && subject.case.can_drop_tls());
        if let Some(plain) = &plain {
            evidence.without_tls = self.observe(subject, plain).await;
        }
        if starts_server && evidence.needs_witnesses(&subject.verdict) {
            let rests_on_plain = evidence.rests_on_plain();
            let observe = async |case: &Case| match rests_on_plain {
                true => {
                    self.observe(subject, &case.without_tls().filter(|_| case.can_drop_tls())?)
                        .await
                }
                false => self.observe(subject, case).await,
            };
            let asked =
                ask_witnesses(self.engine.matrix(), subject.case, evidence.readable(), observe);
            evidence.witnessed = Box::pin(asked).await;
        }
        // The reference peer knows no other service, so every program of one would fail with it.
        let decoded = evidence.without_tls.as_ref().unwrap_or(&evidence.again);
        if !decoded.analysis.is_thrift_test {
            return evidence;
        }
        let case = plain.as_ref().filter(|_| evidence.rests_on_plain()).unwrap_or(subject.case);
        let variants = match self.with_ref(case) {
            Ok(variants) => variants,
            Err(reason) => return Evidence { no_ref: Some(reason), ..evidence },
        };
        for role in Role::BOTH {
            evidence.with_ref[role] = if self.has_same(role.other(), case, &variants[role]) {
                WithRef::SameCase
            } else {
                let seen = self.observe(subject, &variants[role]).await;
                seen.map_or(WithRef::NotTried, |seen| WithRef::Tried(Box::new(seen)))
            };
        }
        evidence
    }

    /// For each side of `case`, a case in which the reference peer is the other side.
    fn with_ref(&self, case: &Case) -> Result<PerRole<Case>, &'static str> {
        if self.options.server_place.is_some() {
            return Err("the server is not the runner's to replace");
        }
        let reference = self.reference.ok_or("the package has no ref")?;
        let variant = |role: Role| {
            let variant = reference.in_place_of(role.other(), case);
            variant.ok_or("ref lacks this protocol, transport or socket")
        };
        Ok(PerRole { server: variant(Role::Server)?, client: variant(Role::Client)? })
    }

    /// Whether both cases start the very same program as their `role`.
    fn has_same(&self, role: Role, one: &Case, other: &Case) -> bool {
        let added = self.options.added_to(role);
        let argv = |case: &Case| case.argv(role, &Address::placeholder(), added);
        argv(one) == argv(other) && one.side(role).agent() == other.side(role).agent()
    }

    async fn observe(&self, subject: &Subject<'_>, case: &Case) -> Option<Observation> {
        Some(self.read(subject, case, self.record(case).await?).await)
    }

    /// `None` if the attempt was interrupted or skipped.
    async fn record(&self, case: &Case) -> Option<Recording> {
        let machine = self.engine.machine();
        let mut recording = Recording::default();
        let mut verdict = None;
        let cases = [case];
        let run = self.engine.run(&cases, &self.options, |event| {
            recording.add_event(machine.now(), event.kind);
            if let EventKind::CaseFinished(outcome) = event.kind
                && let Status::Judged(judged) = &outcome.status
            {
                verdict = Some(judged.clone());
            }
        });
        Box::pin(run).await;
        recording.verdict = verdict?;
        recording.timeout = case.timeout();
        Some(recording)
    }

    async fn read(&self, subject: &Subject<'_>, case: &Case, recording: Recording) -> Observation {
        let machine = self.engine.machine();
        let deadline = machine.now() + DECODING_TIME;
        let is_late = || machine.now() > deadline;
        let idls = Idls::of(case);
        let analysis =
            analyse(&recording, reading(case), idls.as_ref(), &subject.usual_lines, &is_late).await;
        Observation { verdict: recording.verdict, analysis }
    }
}

fn reading(case: &Case) -> Reading {
    let stacks = PerRole::from_fn(|role| {
        let flags = case.flags(role, &[]);
        Stack::named(flags.protocol, flags.transport)
    });
    match stacks {
        _ if case.without_tls().is_some() => Reading::Tls,
        // A server takes what its client speaks, and answers alike.
        PerRole { server: Some(_), client: Some(stack) } => Reading::Thrift(stack),
        _ => Reading::Opaque,
    }
}

#[cfg(target_os = "linux")]
fn capture(recording: &Recording) -> Option<Vec<u8>> {
    crate::linux::pcapng(recording).ok().filter(|_| !recording.entries.is_empty())
}

#[cfg(not(target_os = "linux"))]
fn capture(_: &Recording) -> Option<Vec<u8>> {
    None
}
