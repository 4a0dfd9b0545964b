//! One invocation as its client sees it: two sockets and a `CaseListener`.

use crate::lines::Lines;
use crate::socket_writer::{SocketWriter, UnreadOutput};
use fidl_fuchsia_test as ftest;
use thrift_cross_engine::{Attempt, EventKind, Outcome, Status, Stream};
use thrift_cross_matrix::Role;

pub(crate) struct CaseReport<'a> {
    listener: ftest::CaseListenerProxy,
    /// Standard output, then standard error.
    streams: Vec<(Lines, SocketWriter<'a>)>,
}

impl<'a> CaseReport<'a> {
    pub(crate) fn start(
        run: &ftest::RunListenerProxy,
        invocation: &ftest::Invocation,
        unread: &'a UnreadOutput<'a>,
    ) -> Result<Self, fidl::Error> {
        let (stdout, out) = SocketWriter::new(unread);
        let (stderr, err) = SocketWriter::new(unread);
        let sockets = ftest::StdHandles { out: Some(out), err: Some(err), ..Default::default() };
        let (listener, server_end) = fidl::endpoints::create_proxy::<ftest::CaseListenerMarker>();
        run.on_test_case_started(invocation, sockets, server_end)?;
        let streams = [stdout, stderr].map(|writer| (Lines::default(), writer)).into();
        Ok(Self { listener, streams })
    }

    /// Puts an event into words or passes its output on.
    pub(crate) fn write_event(&mut self, event: EventKind<'_>) {
        match event {
            EventKind::Output { role, stream, bytes } => {
                self.write(stream, |lines| lines.output(role, bytes));
            }
            EventKind::ProgramEnded { role, .. } => self.end_output(role),
            EventKind::Note { role, text } => self.remark(&format!("{role}: {text}")),
            EventKind::AttemptStarted { number, reason } if number > 1 => {
                self.remark(&format!("attempt {number}: {reason}"));
            }
            EventKind::AttemptFinished(attempt) => self.explain_attempt(attempt),
            EventKind::CaseFinished(outcome) => self.explain_outcome(outcome),
            _ => {}
        }
    }

    pub(crate) fn remark(&mut self, text: &str) {
        self.write(Stream::Stderr, |lines| lines.remark(text));
    }

    /// Passes on what the programs have printed, and gives no result.
    pub(crate) fn cancel(mut self) {
        Role::BOTH.into_iter().for_each(|role| self.end_output(role));
    }

    pub(crate) fn finish(mut self, status: ftest::Status) -> Result<(), fidl::Error> {
        // A reader that keeps up sees both streams end before the result.
        self.streams.clear();
        self.send_result(status)
    }

    /// The streams stay open, for a diagnosis that the result must not wait for.
    pub(crate) fn send_result(&self, status: ftest::Status) -> Result<(), fidl::Error> {
        self.listener.finished(&ftest::Result_ { status: Some(status), ..Default::default() })
    }

    fn explain_attempt(&mut self, attempt: &Attempt) {
        // A server that is kept for the next case has not ended.
        Role::BOTH.into_iter().for_each(|role| self.end_output(role));
        let Attempt { verdict, server, client, .. } = attempt;
        if !verdict.passed() {
            self.remark(&format!("{verdict}\nserver command: {server}\nclient command: {client}"));
        }
    }

    fn explain_outcome(&mut self, outcome: &Outcome) {
        match (&outcome.status, outcome.retries()) {
            (Status::Skipped(reason), _) => self.remark(&format!("skipped: {reason}")),
            (Status::Judged(verdict), retries @ 1..) if verdict.passed() => {
                let unit = if retries == 1 { "retry" } else { "retries" };
                self.remark(&format!("flaky: passed after {retries} {unit}"));
            }
            (Status::Judged(verdict), _) if outcome.attempts.is_empty() => {
                self.remark(&verdict.to_string());
            }
            _ => {}
        }
    }

    fn end_output(&mut self, role: Role) {
        Stream::BOTH.into_iter().for_each(|stream| self.write(stream, |lines| lines.end(role)));
    }

    fn write(&mut self, stream: Stream, add: impl FnOnce(&mut Lines)) {
        let (lines, writer) = &mut self.streams[stream as usize];
        add(lines);
        writer.write(&lines.take());
    }
}
