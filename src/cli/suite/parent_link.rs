//! What `suite run` and its component tell each other, for which the protocol has no place.
//!
//! The link is the component's standard input. A notice is sent before the listing or the result
//! that it is about, so the parent never waits for one.

use serde::{Deserialize, Serialize};
use std::cell::{RefCell, RefMut};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use thrift_cross_engine::{Event, EventKind, Skip, Status};
use thrift_cross_matrix::{Case, Matrix, Role};
use thrift_cross_results::Stage;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Notice {
    /// The case of this name stands for all those of an agent that did not greet.
    SilentAgent(String),
    /// A case has a verdict. The protocol shows the failure of a flaky one as a skip.
    Judged,
    /// A case was skipped for another reason than being a known failure.
    CouldNotTest,
    /// This case never reached its conformance check, for a reason that many cases may share.
    Unreached { case: String, reason: String },
    /// The server and the client of a case that broke a *should*. One of them names the check.
    BrokeShould([String; 2]),
}

/// The component's end.
pub(super) struct ToParent {
    socket: File,
    /// Each is sent once, so that the socket never fills. The parent reads after every case, so
    /// one that is about a single case is sent each time.
    sent: RefCell<HashSet<Notice>>,
    /// A shard may have drawn nothing but skips. `merge` then judges the whole.
    is_shard: bool,
}

impl ToParent {
    pub fn open(matrix: &Matrix) -> io::Result<Self> {
        let link = Self {
            socket: io::stdin().as_fd().try_clone_to_owned()?.into(),
            sent: RefCell::default(),
            is_shard: matrix.sharding().is_some(),
        };
        for case in matrix.cases().filter(|case| case.stands_for_silent_agent()) {
            link.send(Notice::SilentAgent(case.name().into()));
        }
        Ok(link)
    }

    pub fn observe(&self, event: &Event<'_>) {
        let EventKind::CaseFinished(outcome) = event.kind else { return };
        match outcome.status {
            Status::Judged(_) => self.send(Notice::Judged),
            Status::Skipped(Skip::Disabled) | Status::Interrupted => {}
            Status::Skipped(_) if self.is_shard => {}
            Status::Skipped(_) => self.send(Notice::CouldNotTest),
        }
        if let Some(reason) = why_unreached(event.case, &outcome.status) {
            self.write(&Notice::Unreached { case: event.case.name().into(), reason });
        }
        if outcome.attempts.last().is_some_and(|last| last.broken_should.is_some()) {
            self.send(Notice::BrokeShould(Role::BOTH.map(|it| event.case.id().target(it).into())));
        }
    }

    fn send(&self, notice: Notice) {
        if self.sent.borrow_mut().insert(notice.clone()) {
            self.write(&notice);
        }
    }

    fn write(&self, notice: &Notice) {
        // Writing fails only if the parent has ended.
        let _ = serde_json::to_vec(notice).map(|json| (&self.socket).write_all(&json));
    }
}

fn why_unreached(case: &Case, status: &Status) -> Option<String> {
    let (_, tested) = case.check()?;
    let reason = match status {
        Status::Skipped(skip @ (Skip::BlockedBy(_) | Skip::NotBuilt(_))) => skip.to_string(),
        Status::Judged(verdict)
            if verdict.could_not_run() || Stage::of(verdict) == Some(Stage::ServerStart) =>
        {
            verdict.to_string()
        }
        _ => return None,
    };
    Some(format!("{} {tested}: {reason}", case.id().target(tested)))
}

/// Whether the parent has called [`ToComponent::mark_done`].
pub(super) fn parent_is_done() -> bool {
    rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
}

/// The parent's end.
pub(super) struct ToComponent {
    socket: UnixStream,
    /// The start of a notice whose end has not come yet.
    unparsed: RefCell<Vec<u8>>,
    received: RefCell<Vec<Notice>>,
}

impl ToComponent {
    /// Also gives the component's standard input.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        Ok((
            Self { socket, unparsed: RefCell::default(), received: RefCell::default() },
            theirs.into(),
        ))
    }

    /// Tells the component that it has been sent every Run, so that its results are not partial.
    pub fn mark_done(&self) {
        // Writing fails only if it has ended.
        let _ = (&self.socket).write_all(b"done");
    }

    /// The cases that stand for agents which did not greet.
    pub fn silent_agents(&self) -> Vec<String> {
        let case = |notice| if let Notice::SilentAgent(case) = notice { Some(case) } else { None };
        self.notices().iter().cloned().filter_map(case).collect()
    }

    /// Whether cases were to be tested, and none was.
    pub fn has_tested_nothing(&self) -> bool {
        let notices = self.notices();
        notices.contains(&Notice::CouldNotTest) && !notices.contains(&Notice::Judged)
    }

    /// Why the case that has just ended never reached its check, if so.
    pub fn take_unreached(&self, name: &str) -> Option<String> {
        let is_its = |it: &mut Notice| matches!(it, Notice::Unreached { case, .. } if case == name);
        match self.notices().extract_if(.., is_its).next()? {
            Notice::Unreached { reason, .. } => Some(reason),
            _ => None,
        }
    }

    /// Each counts once for a program, on however many layers.
    pub fn broken_shoulds(&self) -> usize {
        self.notices().iter().filter(|notice| matches!(notice, Notice::BrokeShould(_))).count()
    }

    fn notices(&self) -> RefMut<'_, Vec<Notice>> {
        let mut unparsed = self.unparsed.borrow_mut();
        // The read ends in an error once it has all that has been sent so far.
        let _ = (&self.socket).read_to_end(&mut unparsed);
        let mut notices = serde_json::Deserializer::from_slice(&unparsed).into_iter::<Notice>();
        let mut received = self.received.borrow_mut();
        received.extend(notices.by_ref().map_while(Result::ok));
        let parsed_bytes = notices.byte_offset();
        unparsed.drain(..parsed_bytes);
        received
    }
}
