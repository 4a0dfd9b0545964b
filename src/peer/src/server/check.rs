//! Puts a client to one conformance check, and prints findings as it goes.

use crate::connection::{Connection, ConnectionError, bytes_at_violation, shown_bytes};
use crate::output::warn;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use thrift_cross_conformance::{Check, OfClient, Outgoing};
use thrift_cross_vocabulary::{Finding, FindingKind, Level};
use thrift_cross_wire::service::{Method, show};
use thrift_cross_wire::{Decoded, Form, Received, Value};

/// How long a client may wait on after a wrong reply.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct ClientCheck {
    check: &'static Check,
    test: OfClient,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// About the reply that is about to be sent, if the check has changed it.
    varied: Option<Finding>,
    /// About the latest changed reply, if that is not yet printed.
    unprinted: Option<Finding>,
    printed: Vec<FindingKind>,
    awaits_reaction: bool,
}

impl ClientCheck {
    pub fn new(check: &'static Check) -> Option<Self> {
        Some(Self { check, test: check.of_client?, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn see_call(&self, call: &Received) {
        let OfClient::Sends(judge) = self.test else { return };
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

    /// Only a reply that comes out different tests anything.
    pub fn vary(&self, reply: &mut Outgoing, connection: &Connection) {
        let on_the_wire = |out: &Outgoing| {
            let Form { empty_frame_first, extra_flushes, http, .. } = out.form;
            (connection.seal(out), out.is_split, empty_frame_first, extra_flushes, http)
        };
        let usual = on_the_wire(reply);
        let method = reply.message.head.name.clone();
        (self.check.vary)(reply);
        if on_the_wire(reply) != usual {
            let is_wrong = matches!(self.test, OfClient::Notices);
            let kind = if is_wrong { FindingKind::WrongOnPurpose } else { FindingKind::Tested };
            let finding = Finding::new(kind, format_args!("the reply to {method}"));
            self.state().varied =
                Some(Finding { sent: show(&reply.message), method: Some(method), ..finding });
        }
    }

    pub fn sending(&self, bytes: &[u8]) {
        let mut state = self.state();
        let Some(finding) = state.varied.take() else { return };
        let is_wrong = finding.kind == FindingKind::WrongOnPurpose;
        let repeated = state.print_once(Finding { bytes: shown_bytes(bytes), ..finding });
        state.awaits_reaction = is_wrong;
        state.unprinted = repeated.filter(|_| !is_wrong);
    }

    /// A client that fails has most likely failed on the last reply that it got.
    pub fn connection_ended(&self) {
        self.state().unprinted.take().inspect(|finding| warn(finding));
    }

    /// The client's next move. One that drops a wrong reply and waits for another would wait until
    /// it is killed. It is hung up on, which leaves open whether it fails for that or for the reply.
    pub fn await_reaction(
        &self,
        connection: &mut Connection,
    ) -> Result<Option<Decoded>, ConnectionError> {
        if !std::mem::take(&mut self.state().awaits_reaction) {
            return connection.next_event();
        }
        connection.stream.set_timeout(Some(PATIENCE))?;
        let event = connection.next_event();
        connection.stream.set_timeout(None)?;
        if event.as_ref().is_err_and(ConnectionError::is_timeout) {
            let subject = "the client neither went on nor hung up within 1 s of a wrong reply";
            warn(Finding::new(FindingKind::NotTested, subject));
            return Ok(None);
        }
        event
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
