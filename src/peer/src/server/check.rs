//! Puts a client to one conformance check, and prints findings as it goes.

use crate::connection::{Connection, bytes_at_violation, shown_bytes};
use crate::output::warn;
use std::sync::{Mutex, MutexGuard, PoisonError};
use thrift_cross_conformance::{Check, Leaving, Manner, OfClient, Outgoing, Point, differ_on_wire};
use thrift_cross_vocabulary::{Finding, FindingKind, Level};
use thrift_cross_wire::service::{Method, show};
use thrift_cross_wire::{Head, Received, Value};

pub struct ClientCheck {
    check: &'static Check,
    test: OfClient,
    hangs_up: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// About the latest changed reply, if that is not yet printed.
    unprinted: Option<Finding>,
    printed: Vec<FindingKind>,
    varied_replies: usize,
}

impl ClientCheck {
    pub fn new(check: &'static Check, hangs_up: bool) -> Option<Self> {
        Some(Self { check, test: check.of_client?, hangs_up, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn see_call(&self, call: &Received) {
        let (OfClient::Sends(judge) | OfClient::Writes(judge)) = self.test else { return };
        let subject =
            format_args!("the client's call of {}", Value::string(&call.message.head.name));
        let finding = match judge(call) {
            None => return,
            Some(Ok(())) => Finding::new(FindingKind::Tested, subject),
            Some(Err(violation)) => {
                let kind = if self.check.level == Level::Must {
                    FindingKind::Failed
                } else {
                    FindingKind::Should
                };
                let (_, method) = Method::split_name(&call.message.head.name, true);
                Finding {
                    received: bytes_at_violation(&violation),
                    fault: violation.to_string(),
                    method: Some(method.escape_debug().to_string()),
                    offset: violation.offset_in_message(),
                    ..Finding::new(kind, subject)
                }
            }
        };
        let mut state = self.state();
        state.unprinted = state.print_once(finding).filter(|it| it.kind == FindingKind::Tested);
    }

    /// Gives the finding for [`Self::sending`] if the reply comes out different, since only then
    /// does it test anything.
    pub fn vary(&self, reply: &mut Outgoing, connection: &mut Connection) -> Option<Finding> {
        // The lock is held throughout, or calls on many connections at once would all be the first.
        let mut state = self.state();
        let is_excused =
            self.check.is_only_for_http_1_1 && connection.decoder.http_start().is_version_1_0;
        if is_excused || state.varied_replies >= self.check.most_varied_replies {
            return None;
        }
        let usual = reply.clone();
        (self.check.vary)(reply);
        if reply.leaving.is_some_and(|leaving| leaving.manner == Manner::Reset)
            && connection.stream.reset_when_dropped().is_err()
        {
            *reply = usual;
            return None;
        }
        if !differ_on_wire(&connection.encoder, reply, &usual) {
            return None;
        }
        state.varied_replies += 1;
        let usual_head = usual.message.head;
        let is_wrong = matches!(self.test, OfClient::Notices);
        if is_wrong && self.hangs_up {
            let after_reply = Leaving { manner: Manner::Close, point: Point::AfterReply };
            reply.leaving.get_or_insert(after_reply);
        }
        let kind = if is_wrong { FindingKind::WrongOnPurpose } else { FindingKind::Tested };
        let mut sent = show(&reply.message) + &head_changes(&usual_head, &reply.message.head);
        sent.extend(reply.leaving.map(|leaving| format!(", on {leaving}")));
        let method = usual_head.name;
        let finding = Finding::new(kind, format_args!("the reply to {method}"));
        Some(Finding { sent, method: Some(method), ..finding })
    }

    pub fn sending(&self, varied: Finding, bytes: &[u8]) {
        let mut state = self.state();
        let is_wrong = varied.kind == FindingKind::WrongOnPurpose;
        let repeated = state.print_once(Finding { bytes: shown_bytes(bytes), ..varied });
        state.unprinted = repeated.filter(|_| !is_wrong);
    }

    /// A refusal breaks no rule of Thrift, and a client may make it after the handshake too.
    pub fn tls_ended_before_call(&self) {
        let why = "the client ended TLS before a call, as when it refuses a certificate";
        self.state().print_once(Finding::new(FindingKind::NotTested, why));
    }

    /// A client that fails has most likely failed on the last reply that it got.
    pub fn connection_ended(&self) {
        self.state().unprinted.take().inspect(|finding| warn(finding));
    }
}

impl State {
    /// Gives the finding back if one like it has been printed.
    fn print_once(&mut self, finding: Finding) -> Option<Finding> {
        if self.printed.contains(&finding.kind) {
            return Some(finding);
        }
        self.printed.push(finding.kind);
        warn(finding);
        None
    }
}

/// What a check has changed in a reply's head, which its values do not show.
fn head_changes(usual: &Head, sent: &Head) -> String {
    let mut changes = String::new();
    if sent.name != usual.name {
        changes += &format!(", with the name {} in place of {}", sent.name, usual.name);
    }
    if sent.sequence != usual.sequence {
        changes +=
            &format!(", with the sequence id {} in place of {}", sent.sequence, usual.sequence);
    }
    if sent.kind != usual.kind {
        changes += &format!(", with the type {:?} in place of {:?}", sent.kind, usual.kind);
    }
    changes
}
