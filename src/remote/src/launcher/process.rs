//! A program that an agent runs. Once the agent is lost, it seems to have been killed.

use super::session::{Held, Session};
use crate::messages::{Call, Question, Start, ToAgent, one_line};
use crate::stream::LinkStream;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, MaybeDone, maybe_done};
use serde::de::DeserializeOwned;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_engine::{Answer, Ending, Listener, Process, Stray, Stream, Usage};
use thrift_cross_matrix::{Address, SocketKind};
use thrift_cross_relay::Connection;

/// No sum of such overflows.
const MOST_USAGE: Duration = Duration::from_secs(1 << 32);

pub(super) struct RemoteProcess {
    outputs: [LinkStream; 2],
    ended: MaybeDone<LocalBoxFuture<'static, Ending>>,
    program: Held,
}

fn ask<T: DeserializeOwned + 'static>(program: &Held, question: Question) -> Answer<'static, T> {
    Box::pin(program.session.call(program.session.new_id(), Call::Ask(program.id, question)))
}

/// Any other would give a code that no program on Linux can have.
fn possible(ending: Ending) -> Ending {
    match ending {
        Ending::Exited(0..=255) | Ending::Signalled(1..=64) | Ending::OutOfMemory => ending,
        _ => Ending::Killed,
    }
}

impl RemoteProcess {
    pub async fn start(session: &Rc<Session>, start: Start) -> io::Result<Self> {
        let program = Held::new(session);
        let outputs = [session.stream(program.id)?, session.stream(program.id + 1)?];
        program.create::<()>(Call::Start(start)).await?;
        let ended = ask(&program, Question::Wait).map(|it| it.map_or(Ending::Killed, possible));
        Ok(Self { outputs, ended: maybe_done(ended.boxed_local()), program })
    }
}

impl Process for RemoteProcess {
    fn poll_output(
        &mut self,
        cx: &mut Context<'_>,
        stream: Stream,
        into: &mut [u8],
    ) -> Poll<usize> {
        self.outputs[stream as usize].poll_read(cx, into).map(|read| read.unwrap_or(0))
    }

    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        let _ = self.ended.poll_unpin(cx);
        if let MaybeDone::Done(ending) = self.ended { Poll::Ready(ending) } else { Poll::Pending }
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        let answer = ask::<Option<Ending>>(&self.program, Question::Ending);
        answer.map(|it| it.unwrap_or(Some(Ending::Killed)).map(possible)).boxed_local()
    }

    fn listeners<'a>(&'a self, _: &'a Address, _: SocketKind) -> Answer<'a, Vec<Listener>> {
        ask(&self.program, Question::Listeners)
    }

    fn signal(&mut self, signal: i32) {
        self.program.session.tell(&ToAgent::Signal { program: self.program.id, signal });
    }

    fn kill(&mut self) {
        self.program.session.tell(&ToAgent::Kill(self.program.id));
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        let is_possible = |it: &Usage| it.cpu.max(it.waited).max(it.other_cpu) < MOST_USAGE;
        ask(&self.program, Question::Usage)
            .map(move |it| it.ok().filter(is_possible).unwrap_or_default())
            .boxed_local()
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        let as_text = |stray: Stray| Stray { name: one_line(&stray.name), ..stray };
        let strays = ask::<Vec<Stray>>(&self.program, Question::Clear);
        strays
            .map(move |it| it.unwrap_or_default().into_iter().map(as_text).collect())
            .boxed_local()
    }
}
