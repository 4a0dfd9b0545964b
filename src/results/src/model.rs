//! What `results.json` holds.

use crate::blame::Blame;
use crate::check_record::CheckRecord;
use crate::log_folder::log_path;
use crate::run_facts::RunFacts;
use crate::stage::Stage;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use thrift_cross_engine::Reason;
use thrift_cross_matrix::{CaseId, PerRole, Role};

pub const RESULTS_FILE: &str = "results.json";

/// Raised when a key changes its meaning or shape, not when one is added.
pub const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    /// When the run ended, in local time.
    pub date: String,
    pub revision: String,
    pub platform: String,
    pub seconds: f64,
    /// Some selected case has no verdict, because the run was stopped.
    pub partial: bool,
    pub run: RunFacts,
    /// The cases that have a verdict.
    pub judged: Vec<CaseResult>,
    pub skipped: Vec<Unjudged>,
    pub interrupted: Vec<Unjudged>,
    /// Each distinct command once, for [`Details::commands`].
    pub commands: Vec<Arc<str>>,
}

impl Results {
    pub fn case_count(&self) -> usize {
        self.judged.len() + self.skipped.len() + self.interrupted.len()
    }

    /// False of a shard, which may have drawn nothing else. `merge` then judges the whole.
    pub fn has_only_skips(&self) -> bool {
        let Self { skipped, run, .. } = self;
        !skipped.is_empty() && skipped.len() == self.case_count() && run.shard.is_none()
    }

    /// Why the verdicts of the two cannot stand together as those of one run.
    pub fn difference(&self, other: &Self) -> Option<String> {
        // Git abbreviates a revision further in a shallow clone, and a runner may have no git.
        let one = &self.revision;
        let two = &other.revision;
        let arguments = |run: &RunFacts| Role::BOTH.map(|role| run.program_arguments(role));
        let is_mixed = self.run.mixed_arguments || other.run.mixed_arguments;
        if self.platform != other.platform {
            Some(format!("they ran on {} and on {}", self.platform, other.platform))
        } else if !one.starts_with(two) && !two.starts_with(one) {
            Some(format!("they tested the revisions {one} and {two}"))
        } else if is_mixed || arguments(&self.run) != arguments(&other.run) {
            Some("they differ in --server-arg or --client-arg".into())
        } else {
            None
        }
    }

    /// Adds the cases of `other` that have a verdict, with their commands.
    pub fn take_judged(&mut self, other: &mut Self) {
        let mut positions: HashMap<_, _> = self.commands.iter().cloned().zip(0..).collect();
        let position = |command: &Arc<str>| {
            *positions.entry(command.clone()).or_insert_with(|| {
                self.commands.push(command.clone());
                self.commands.len() as u32 - 1
            })
        };
        let positions: Vec<_> = other.commands.iter().map(position).collect();
        let moved = |old: u32| positions.get(old as usize).copied();
        for mut case in other.judged.drain(..) {
            let commands = case.details.commands;
            case.details.commands = commands.and_then(|[a, b]| Some([moved(a)?, moved(b)?]));
            self.judged.push(case);
        }
    }

    /// Puts the cases in an order that does not depend on which finished first.
    pub fn sort(&mut self) {
        self.judged.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        self.skipped.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        self.interrupted.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    }
}

/// Where a case's two logs are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Logs {
    #[default]
    NotKept,
    /// `log/NAME_server.log` and `log/NAME_client.log`.
    Named,
    At(Box<PerRole<String>>),
}

impl Logs {
    /// Takes the paths of the server's and the client's log, which are empty if there are none.
    pub(crate) fn new(name: &str, paths: PerRole<String>) -> Self {
        if paths.iter().all(String::is_empty) {
            Logs::NotKept
        } else if paths == PerRole::from_fn(|role| log_path(name, role)) {
            Logs::Named
        } else {
            Logs::At(Box::new(paths))
        }
    }

    /// Relative to the output folder.
    pub fn path(&self, id: &CaseId, role: Role) -> Option<String> {
        match self {
            Logs::NotKept => None,
            Logs::Named => Some(log_path(&id.name(), role)),
            Logs::At(paths) => Some(paths[role].clone()),
        }
    }

    /// The server's and the client's, or none.
    pub fn paths(&self, id: &CaseId) -> impl Iterator<Item = String> {
        Role::BOTH.into_iter().filter_map(|role| self.path(id, role))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseResult {
    pub id: CaseId,
    pub passed: bool,
    pub code: i32,
    pub logs: Logs,
    pub details: Details,
}

impl CaseResult {
    /// A pass that is not listed as a known failure, or a failure that a list excuses.
    pub fn as_expected(&self) -> bool {
        let Details { known_failure, known_flaky, could_not_run, .. } = self.details;
        (known_flaky || self.passed != known_failure) && !could_not_run
    }

    pub fn is_unexpected_failure(&self) -> bool {
        !self.passed && !self.as_expected()
    }

    /// A comparison of IDLs starts no program, so there is nothing to record or to blame.
    pub fn has_conversation(&self) -> bool {
        self.details.stage != Some(Stage::IdlComparison)
    }

    /// Makes this a retry of the failure `earlier`, whose attempts then come before its own.
    pub fn follow(&mut self, earlier: &Self) {
        let mut own = self.attempts();
        own[0].reason = Reason::Retry;
        let details = &mut self.details;
        details.attempts = [earlier.attempts(), own].concat().into();
        details.seconds = ((details.seconds + earlier.details.seconds) * 1e3).round() / 1e3;
        details.retries = details.retries.saturating_add(earlier.details.retries).saturating_add(1);
        details.reruns = details.reruns.saturating_add(earlier.details.reruns);
    }

    /// Never empty.
    fn attempts(&self) -> Vec<AttemptRecord> {
        let Details { seconds, ref message, ref attempts, .. } = self.details;
        let reason = Reason::First;
        let code = self.code;
        let message = message.clone();
        let only = AttemptRecord { reason, code, seconds, message };
        if attempts.is_empty() { vec![only] } else { attempts.to_vec() }
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What upstream's row has no place for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// Of all attempts together.
    pub seconds: f64,
    /// Why the case failed.
    #[serde(skip_serializing_if = "is_default")]
    pub message: Box<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub known_failure: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub known_flaky: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub stage: Option<Stage>,
    /// How a known failure differs from what it was in the run that this one was compared with.
    #[serde(skip_serializing_if = "is_default")]
    pub changed: Box<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub timed_out: bool,
    /// A program could not be executed at all.
    #[serde(skip_serializing_if = "is_default")]
    pub could_not_run: bool,
    /// The case stands for all those of an agent that did not greet.
    #[serde(skip_serializing_if = "is_default")]
    pub silent_agent: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub retries: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub reruns: u32,
    /// The server's and the client's position in [`Results::commands`].
    #[serde(skip_serializing_if = "is_default")]
    pub commands: Option<[u32; 2]>,
    /// Every attempt, if there was more than one.
    #[serde(skip_serializing_if = "is_default")]
    pub attempts: Box<[AttemptRecord]>,
    #[serde(skip_serializing_if = "is_default")]
    pub strays: Box<[StrayRecord]>,
    /// Of a failure, the line of the server's and of the client's output that names an error.
    #[serde(skip_serializing_if = "is_default")]
    pub error_lines: Option<Box<PerRole<String>>>,
    #[serde(skip_serializing_if = "is_default")]
    pub blame: Option<Box<Blame>>,
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<CheckRecord>,
    /// What the reference peer found wrong with the other side. Of a pass, a broken *should*.
    #[serde(rename = "report", skip_serializing_if = "is_default")]
    pub finding: Option<Box<FindingRecord>>,
    /// The pair's service, unless that is ThriftTest.
    #[serde(skip_serializing_if = "is_default")]
    pub service: Box<str>,
    /// Of a comparison of IDLs that passed, what only one side knows.
    #[serde(skip_serializing_if = "is_default")]
    pub idl_notes: Box<[String]>,
}

/// Each text is one line, and may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FindingRecord {
    pub subject: String,
    pub sent: String,
    pub bytes: String,
    pub expected: String,
    pub received: String,
    pub fault: String,
    /// The client did not end after a wrong reply, until the server closed the connection.
    #[serde(skip_serializing_if = "is_default")]
    pub hung: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptRecord {
    #[serde(with = "ReasonName")]
    pub reason: Reason,
    pub code: i32,
    pub seconds: f64,
    /// Empty for a pass.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Box<str>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Reason", rename_all = "snake_case")]
enum ReasonName {
    First,
    Retry,
    PortTaken,
    Crowded,
    FreshServer,
    FurtherSocket,
    Confirmation,
}

/// A process that a program left behind, and that was ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StrayRecord {
    /// `server` or `client`.
    pub left_by: String,
    pub id: u64,
    pub name: String,
}

/// A case that was skipped or interrupted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unjudged {
    pub id: CaseId,
    pub reason: Arc<str>,
    pub logs: Logs,
    pub check: Option<CheckRecord>,
    /// The more basic check whose breach kept this one from being tested.
    pub blocked_by: Option<Arc<str>>,
}

/// Shares the few distinct values among the many cases.
#[derive(Debug, Default)]
pub(crate) struct Interner(HashSet<Arc<str>>);

impl Interner {
    pub fn text(&mut self, text: &str) -> Arc<str> {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(text);
            self.0.insert(shared.clone());
            shared
        })
    }

    pub fn id(&mut self, id: &CaseId) -> CaseId {
        CaseId::from(id.values().map(|value| self.text(value)))
    }
}

/// The logs' paths as the file has them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LogPaths {
    pub server: String,
    pub client: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct UnjudgedEntry {
    pub case: CaseId,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<LogPaths>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
}
