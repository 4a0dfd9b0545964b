//! Runs the extra attempts, within a budget.

use crate::budget::Budget;
use crate::judge::{Reading, judge};
use crate::recording::Recording;
use crate::weigh::{Evidence, Observation, as_reported, blame_of, self_evident};
use std::time::Duration;
use thrift_cross_engine::{Engine, EventKind, RunOptions, Verdict};
use thrift_cross_matrix::{Case, Reference, Role};
use thrift_cross_results::{Blame, Turn};
use thrift_cross_wire::Stack;

/// The most cases of one run that are diagnosed unasked.
pub const MOST_CASES: usize = 64;
/// How much of a conversation goes into the results, before and after the turn at fault.
const KEPT_TURNS: [usize; 2] = [30, 10];

/// A case, and the verdict that it has had.
pub struct Subject<'a> {
    pub case: &'a Case,
    pub verdict: Verdict,
}

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// `None` for a case that passed, or for which there was no time.
    pub blame: Option<Blame>,
    /// All that was recorded, where the blame has only a part.
    pub conversation: Vec<Turn>,
    /// The recording as pcapng. Only on Linux.
    pub capture: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub struct Diagnoser<'a> {
    pub engine: &'a Engine,
    /// Those of the run that gave the verdicts.
    pub options: &'a RunOptions,
    pub reference: Option<&'a Reference>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Again,
    WithoutTls,
    /// That side, against the reference peer.
    Witness(Role),
}

struct Extra {
    subject: usize,
    purpose: Purpose,
    case: Case,
}

fn reading(case: &Case) -> Reading {
    let [server, client] = Role::BOTH.map(|role| case.flags(role, &[]));
    let stacks = [server, client].map(|flags| Stack::named(flags.protocol, flags.transport));
    match stacks {
        _ if case.without_tls().is_some() => Reading::Tls,
        // A server takes what its client speaks, and answers alike.
        [Some(_), Some(stack)] => Reading::Thrift(stack),
        _ => Reading::Opaque,
    }
}

impl Diagnoser<'_> {
    /// One for each subject. The earlier ones come first where the `budget` is short.
    pub async fn diagnose(
        &self,
        subjects: &[Subject<'_>],
        budget: Option<&Budget>,
    ) -> Vec<Diagnosis> {
        let mut evidence: Vec<_> = subjects.iter().map(|_| None::<Evidence>).collect();
        let mut diagnoses: Vec<_> = subjects.iter().map(|_| Diagnosis::default()).collect();
        let mut extras: Vec<_> =
            subjects.iter().enumerate().flat_map(|(at, it)| self.extras(at, it)).collect();
        extras.sort_by_key(|extra| matches!(extra.purpose, Purpose::Witness(_)));

        let mut take = |extra: &Extra, recording: Recording| {
            let Subject { case, verdict } = &subjects[extra.subject];
            let judgement = judge(&recording, reading(&extra.case), verdict.timed_out());
            #[cfg(target_os = "linux")]
            if extra.purpose == Purpose::Again && !recording.entries.is_empty() {
                diagnoses[extra.subject].capture = crate::linux::pcapng(&recording).ok();
            }
            let has_begun = recording.verdict.is_some() || !recording.entries.is_empty();
            let seen = Observation { verdict: recording.verdict, judgement };
            let no_witness = self.witnesses(case).err();
            let evidence = &mut evidence[extra.subject];
            if !has_begun && evidence.is_none() {
                return;
            }
            let evidence =
                evidence.get_or_insert_with(|| Evidence { no_witness, ..Evidence::default() });
            match extra.purpose {
                Purpose::Again => evidence.again = seen,
                Purpose::WithoutTls => evidence.without_tls = Some(seen),
                Purpose::Witness(role) => evidence.witnesses[role as usize] = Some(seen),
            }
        };
        self.record(&extras, budget, &mut take).await;

        for ((subject, evidence), diagnosis) in subjects.iter().zip(evidence).zip(&mut diagnoses) {
            conclude(subject, evidence, diagnosis);
        }
        diagnoses
    }

    fn extras(&self, subject: usize, Subject { case, verdict }: &Subject<'_>) -> Vec<Extra> {
        if self_evident(verdict).is_some() {
            return Vec::new();
        }
        let mut cases = vec![(Purpose::Again, (*case).clone())];
        if !verdict.passed() && !case.tests_refusals() {
            let plain = case.without_tls().filter(|_| self.options.server_place.is_none());
            cases.extend(plain.map(|plain| (Purpose::WithoutTls, plain)));
            let witnesses = Role::BOTH.map(Purpose::Witness).into_iter();
            cases.extend(witnesses.zip(self.witnesses(case).into_iter().flatten()));
        }
        cases.into_iter().map(|(purpose, case)| Extra { subject, purpose, case }).collect()
    }

    /// The case's server and its client, each against the reference peer.
    fn witnesses(&self, case: &Case) -> Result<[Case; 2], &'static str> {
        if self.options.server_place.is_some() {
            return Err("the server is not the runner's to replace");
        }
        let reference = self.reference.ok_or("the package has no ref")?;
        match Role::BOTH.map(|role| reference.in_place_of(role.other(), case)) {
            [Some(server), Some(client)] => Ok([server, client]),
            _ => Err("ref lacks this protocol, transport or socket"),
        }
    }

    /// Gives `take` each recording as it ends, and the unfinished ones when the budget is spent.
    async fn record(
        &self,
        extras: &[Extra],
        budget: Option<&Budget>,
        mut take: impl FnMut(&Extra, Recording),
    ) {
        let machine = self.engine.machine();
        let spending = budget.map(|budget| budget.spend(machine));
        let time = spending.as_ref().map(|it| it.left);
        if extras.is_empty() || time == Some(Duration::ZERO) {
            return;
        }
        let options = RunOptions {
            records_traffic: true,
            run_known_failures: true,
            retry_count: 0,
            reuse_servers: false,
            ..self.options.clone()
        };
        let cases: Vec<_> = extras.iter().map(|extra| &extra.case).collect();
        let mut recordings: Vec<_> = extras.iter().map(|_| Some(Recording::default())).collect();
        let run = self.engine.run(&cases, &options, |event| {
            let recording = &mut recordings[event.index];
            recording.iter_mut().for_each(|it| it.add_event(machine.now(), event.kind));
            if let Some(whole) =
                recording.take_if(|_| matches!(event.kind, EventKind::CaseFinished(_)))
            {
                take(&extras[event.index], whole);
            }
        });
        let time_up = async {
            match time {
                Some(time) => machine.sleep(time).await,
                None => futures_lite::future::pending().await,
            }
        };
        futures_lite::future::or(time_up, Box::pin(run)).await;
        let ended = machine.now();
        for (extra, recording) in extras.iter().zip(recordings) {
            if let Some(mut recording) = recording {
                recording.ended = ended;
                take(extra, recording);
            }
        }
    }
}

fn conclude(subject: &Subject<'_>, evidence: Option<Evidence>, diagnosis: &mut Diagnosis) {
    diagnosis.blame = self_evident(&subject.verdict).map(blame_of);
    // Without the case's own attempt, a witness has nothing to bear out.
    let has_run = |it: &Evidence| !it.again.judgement.finding.sentence.is_empty();
    let Some(evidence) = evidence.filter(has_run) else { return };
    let judgement = &evidence.readable().judgement;
    diagnosis.conversation = judgement.turns.clone();
    if subject.verdict.passed() {
        return;
    }
    let mut blame = match subject.case.tests_refusals() {
        true => blame_of(as_reported(&subject.verdict)),
        false => evidence.weigh(&subject.verdict),
    };
    let turns = &mut diagnosis.conversation;
    let marked =
        judgement.finding.turn.filter(|_| blame.sentence.contains(&judgement.finding.sentence));
    if let Some(turn) = marked.and_then(|turn| turns.get_mut(turn)) {
        turn.at_fault = true;
    }
    let middle = marked.unwrap_or(turns.len());
    let kept = middle.saturating_sub(KEPT_TURNS[0])..turns.len().min(middle + KEPT_TURNS[1]);
    blame.conversation = turns[kept].into();
    diagnosis.blame = Some(blame);
}
