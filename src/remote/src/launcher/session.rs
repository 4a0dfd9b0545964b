//! The runner's end of a link: its calls, and whether the agent still answers.

use crate::link::{Link, LinkError};
use crate::messages::{Call, Failure, Id, PING_INTERVAL, ToAgent, ToRunner, one_line};
use crate::stream::LinkStream;
use futures::channel::oneshot;
use futures_lite::future::or;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Load, Memory};
use thrift_cross_relay::Connection;

const OUT_OF_TOUCH_AFTER: Duration = Duration::from_secs(1);
/// No honest figure comes near these, and no sum of such overflows.
pub(super) const MOST_COUNTED: usize = 1 << 20;
const MOST_MEMORY_BYTES: u64 = 1 << 50;

pub(super) struct Session {
    name: String,
    pub link: Rc<Link>,
    pub began: Instant,
    next_id: Cell<Id>,
    unanswered: RefCell<HashMap<Id, oneshot::Sender<Result<Value, Failure>>>>,
    pub load: Cell<Load>,
    /// Calls for a port or a program, which the load does not show yet.
    pub starting: Cell<usize>,
    /// Of pings: the quickest, and a running average.
    pub round_trips: Cell<Option<(Duration, Duration)>>,
    pub out_of_touch: Cell<Duration>,
    pub loss: OnceCell<String>,
}

impl Session {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            link: Rc::default(),
            began: Instant::now(),
            next_id: Cell::new(0),
            unanswered: RefCell::default(),
            load: Cell::new(Load { runnable: 0, foreign: 0, memory: None }),
            starting: Cell::new(0),
            round_trips: Cell::new(None),
            out_of_touch: Cell::default(),
            loss: OnceCell::new(),
        }
    }

    pub async fn run(self: Rc<Self>, connection: Box<dyn Connection>, lost_after: Duration) {
        let link = self.link.run(&*connection, |message| {
            self.receive(message);
            Ok(())
        });
        let cause = one_line(&or(link, self.keep_in_touch(lost_after)).await.to_string());
        self.loss.get_or_init(|| format!("agent {} was lost: {cause}", self.name));
        self.load.set(Load { runnable: 0, foreign: 0, memory: None });
        self.link.close();
        self.unanswered.take();
    }

    fn receive(&self, message: ToRunner) {
        match message {
            ToRunner::Pong(sent) => {
                let took = self.began.elapsed().saturating_sub(sent);
                let (quickest, usual) = self.round_trips.get().unwrap_or((took, took));
                // One that met a pause says nothing of the link.
                let took = took.min(quickest + OUT_OF_TOUCH_AFTER);
                self.round_trips.set(Some((quickest.min(took), (usual * 3 + took) / 4)));
            }
            ToRunner::Load(Load { runnable, foreign, memory }) => self.load.set(Load {
                runnable: runnable.min(MOST_COUNTED),
                foreign: foreign.min(MOST_COUNTED),
                memory: memory.map(|it| Memory {
                    available_bytes: it.available_bytes.min(MOST_MEMORY_BYTES),
                    ..it
                }),
            }),
            ToRunner::Answer(id, answer) => {
                // Its caller may have stopped waiting.
                let _ = self.unanswered.borrow_mut().remove(&id).map(|caller| caller.send(answer));
            }
        }
    }

    /// Silence is counted in pings, so that a pause of the runner's own is none.
    async fn keep_in_touch(&self, lost_after: Duration) -> LinkError {
        let mut silence = Duration::ZERO;
        while silence < lost_after {
            self.tell(&ToAgent::Ping(self.began.elapsed()));
            fuchsia_async::Timer::new(PING_INTERVAL).await;
            silence =
                if self.link.has_heard.take() { Duration::ZERO } else { silence + PING_INTERVAL };
            if silence >= OUT_OF_TOUCH_AFTER {
                self.out_of_touch.update(|time| time + PING_INTERVAL);
            }
        }
        LinkError::Silent(lost_after.as_secs())
    }

    pub fn new_id(&self) -> Id {
        self.next_id.replace(self.next_id.get().wrapping_add(2))
    }

    /// For the messages that are too small to fail.
    pub fn tell(&self, message: &ToAgent) {
        let _ = self.link.send(message);
    }

    pub fn stream(&self, id: Id) -> io::Result<LinkStream> {
        LinkStream::open(&self.link, id).map_err(io::Error::other)
    }

    /// The call is made now, whenever its answer is waited for.
    pub fn call<T: DeserializeOwned>(
        &self,
        id: Id,
        call: Call,
    ) -> impl Future<Output = io::Result<T>> + use<T> {
        let (caller, answer) = oneshot::channel();
        let name = self.name.clone();
        let sent = self.link.send(&ToAgent::Call(id, call));
        if sent.is_ok() && self.loss.get().is_none() {
            self.unanswered.borrow_mut().insert(id, caller);
        }
        async move {
            sent?;
            let value =
                answer.await.map_err(|_| io::Error::other(format!("agent {name} was lost")))??;
            serde_json::from_value(value)
                .map_err(|_| io::Error::other(format!("agent {name} gave a senseless answer")))
        }
    }
}

/// A port or a program of the agent's, which is released when this is dropped.
pub(super) struct Held {
    pub session: Rc<Session>,
    pub id: Id,
}

impl Held {
    pub fn new(session: &Rc<Session>) -> Self {
        Self { session: session.clone(), id: session.new_id() }
    }

    /// Makes the call that creates it.
    pub async fn create<T: DeserializeOwned>(&self, call: Call) -> io::Result<T> {
        struct Counted<'a>(&'a Cell<usize>);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.update(|count| count - 1);
            }
        }
        self.session.starting.update(|count| count + 1);
        let _counted = Counted(&self.session.starting);
        self.session.call(self.id, call).await
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.session.tell(&ToAgent::Release(self.id));
    }
}
