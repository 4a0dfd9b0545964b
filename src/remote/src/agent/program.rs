//! Looks after one program for the runner.

use super::reply::Reply;
use crate::messages::Question;
use crate::stream::LinkStream;
use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use futures::channel::oneshot;
use futures_lite::future::or;
use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_engine::{Process, Stream};
use thrift_cross_matrix::{Address, SocketKind};
use thrift_cross_relay::Connection;

const READ_BYTES: usize = 64 << 10;
/// For output that is still in its pipes when it has ended.
const LAST_OUTPUT: Duration = Duration::from_millis(250);
const MOST_STRAYS: usize = 1000;

pub(super) enum Order {
    Ask(Question, Reply),
    Signal(i32),
    Kill,
    /// Whether it listens at its address, and nothing else does.
    Listens(oneshot::Sender<bool>),
}

/// One of a program's streams, on its way to the runner.
struct Output {
    from: Stream,
    /// `None` once it has ended.
    to: Option<LinkStream>,
    buffer: Vec<u8>,
    unsent: std::ops::Range<usize>,
}

impl Output {
    /// Ready once it has ended.
    fn forward(&mut self, cx: &mut Context<'_>, process: &mut dyn Process) -> Poll<()> {
        let Some(to) = &self.to else { return Poll::Ready(()) };
        if self.unsent.is_empty() {
            self.unsent =
                0..std::task::ready!(process.poll_output(cx, self.from, &mut self.buffer));
        }
        if self.unsent.is_empty() {
            to.finish();
            self.to = None;
            return Poll::Ready(());
        }
        let written = std::task::ready!(to.poll_write(cx, &self.buffer[self.unsent.clone()]));
        // The program goes on even if nobody wants its output.
        self.unsent.start += written.unwrap_or_else(|_| self.unsent.len());
        // One piece a turn, so that a flood keeps nothing else waiting.
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}

struct Attended {
    process: Box<dyn Process>,
    outputs: [Output; 2],
    waiting_for_end: Option<Reply>,
}

impl Attended {
    /// Ready once its output has ended.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if let Poll::Ready(ending) = self.process.poll_ending(cx)
            && let Some(reply) = self.waiting_for_end.take()
        {
            reply.send(Ok(ending));
        }
        let [out, err] = self.outputs.each_mut().map(|it| it.forward(cx, &mut *self.process));
        if out.is_ready() { err } else { Poll::Pending }
    }

    async fn answer(&mut self, question: Question, reply: Reply, address: &Address) {
        let process = &mut self.process;
        match question {
            Question::Wait => self.waiting_for_end = Some(reply),
            Question::Ending => reply.send(Ok(process.ending().await)),
            Question::Listeners => reply.send(process.listeners(address, SocketKind::Tcp).await),
            Question::Usage => reply.send(Ok(process.usage().await)),
            Question::Clear => {
                let mut strays = process.clear().await;
                strays.truncate(MOST_STRAYS);
                or(poll_fn(|cx| self.poll(cx)), fuchsia_async::Timer::new(LAST_OUTPUT)).await;
                reply.send(Ok(strays));
            }
        }
    }
}

/// Ends, and with that ends the program, when no more orders can come.
pub(super) async fn attend(
    process: Box<dyn Process>,
    [out, err]: [LinkStream; 2],
    address: &Address,
    mut orders: UnboundedReceiver<Order>,
) {
    let output =
        |from, to| Output { from, to: Some(to), buffer: vec![0; READ_BYTES], unsent: 0..0 };
    let outputs = [output(Stream::Stdout, out), output(Stream::Stderr, err)];
    let mut program = Attended { process, outputs, waiting_for_end: None };
    loop {
        let next = poll_fn(|cx| {
            let _ = program.poll(cx);
            orders.poll_next_unpin(cx)
        });
        match next.await {
            Some(Order::Ask(question, reply)) => program.answer(question, reply, address).await,
            Some(Order::Signal(signal)) => program.process.signal(signal),
            Some(Order::Kill) => program.process.kill(),
            Some(Order::Listens(asker)) => {
                let all =
                    program.process.listeners(address, SocketKind::Tcp).await.unwrap_or_default();
                let _ = asker.send(!all.is_empty() && all.iter().all(|listener| listener.ours));
            }
            None => return,
        }
    }
}
