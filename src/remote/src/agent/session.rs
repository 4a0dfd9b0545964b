//! The agent's end of a link: the ports and programs that one runner holds.

use super::Agent;
use super::program::{Order, attend};
use super::reply::Reply;
use crate::link::{Link, LinkError};
use crate::messages::{Call, Id, PING_INTERVAL, Start, ToAgent, ToRunner};
use crate::stream::LinkStream;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared};
use futures::lock::Mutex;
use futures::{FutureExt, StreamExt};
use futures_lite::future::{or, pending};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_engine::{Launcher, Lease, Load, Machine};
use thrift_cross_matrix::{Role, SocketKind};
use thrift_cross_relay::{Connection, Incoming, carry};

const LOAD_INTERVAL: Duration = Duration::from_millis(5);

struct Port {
    lease: Box<dyn Lease>,
    clients: Mutex<Option<Incoming>>,
    server: Cell<Option<Id>>,
    /// Ends when the runner releases the port.
    released: Shared<oneshot::Receiver<()>>,
}

/// What a runner holds. Dropping one ends the work that belongs to it.
#[derive(Default)]
struct Holdings {
    /// By the id of the call that reserves each.
    reservations: HashMap<Id, oneshot::Sender<()>>,
    ports: HashMap<u16, Rc<Port>>,
    programs: HashMap<Id, UnboundedSender<Order>>,
}

struct Session<'a, P> {
    agent: &'a Agent<P>,
    link: Rc<Link>,
    holdings: RefCell<Holdings>,
    last_load: Cell<Option<Load>>,
}

pub(super) async fn serve<P: Machine + Launcher>(
    agent: &Agent<P>,
    connection: &dyn Connection,
) -> LinkError {
    let session = Session {
        agent,
        link: Rc::default(),
        holdings: RefCell::default(),
        last_load: Cell::new(None),
    };
    let (spawn, work) = unbounded();
    let link = session.link.run(connection, |message| {
        session.receive(message)?.into_iter().for_each(|work| drop(spawn.unbounded_send(work)));
        Ok(())
    });
    let work = work.for_each_concurrent(None, |work| work).then(|()| pending());
    or(link, or(work, session.keep_in_touch())).await
}

impl<P: Machine + Launcher> Session<'_, P> {
    fn tell_load(&self) {
        let load = self.agent.platform.load();
        if self.last_load.replace(Some(load)) != Some(load) {
            let _ = self.link.send(&ToRunner::Load(load));
        }
    }

    async fn keep_in_touch(&self) -> LinkError {
        let mut silence = Duration::ZERO;
        loop {
            self.tell_load();
            let is_idle = self.holdings.borrow().programs.is_empty()
                && self.last_load.get().is_none_or(|it| it.runnable == 0);
            let interval = if is_idle { PING_INTERVAL / 10 } else { LOAD_INTERVAL };
            let before = self.agent.platform.now();
            self.agent.platform.sleep(interval).await;
            // A pause of the agent's own is no silence.
            let slept = (self.agent.platform.now() - before).min(PING_INTERVAL);
            silence = if self.link.has_heard.take() { Duration::ZERO } else { silence + slept };
            if silence >= self.agent.limits.silent_runner {
                self.holdings.borrow_mut().programs.clear();
            }
        }
    }

    fn order(&self, program: Id, order: Order) {
        let _ = self.holdings.borrow().programs.get(&program).map(|it| it.unbounded_send(order));
    }

    /// Gives the work that the message begins, if that takes time.
    fn receive(&self, message: ToAgent) -> Result<Option<LocalBoxFuture<'_, ()>>, LinkError> {
        match message {
            ToAgent::Ping(sent) => self.link.send(&ToRunner::Pong(sent))?,
            ToAgent::Call(id, call) => return self.call(id, call),
            ToAgent::Signal { program, signal } => self.order(program, Order::Signal(signal)),
            ToAgent::Kill(program) => self.order(program, Order::Kill),
            ToAgent::Release(id) => {
                let mut holdings = self.holdings.borrow_mut();
                holdings.reservations.remove(&id);
                holdings.programs.remove(&id);
            }
        }
        Ok(None)
    }

    fn call(&self, id: Id, call: Call) -> Result<Option<LocalBoxFuture<'_, ()>>, LinkError> {
        let reply = Reply::new(&self.link, id);
        let stream = |id| LinkStream::open(&self.link, id);
        let port = match &call {
            Call::Reserve => return Ok(Some(self.reserve(id, reply))),
            Call::Ask(program, question) => {
                self.order(*program, Order::Ask(*question, reply));
                return Ok(None);
            }
            Call::Listen { port } | Call::Accept { port } | Call::Connect { port } => port,
            Call::Start(start) => &start.port,
        };
        let Some(port) = self.holdings.borrow().ports.get(port).cloned() else { return Ok(None) };
        let released = port.released.clone().map(drop);
        Ok(Some(match call {
            Call::Start(start) => {
                self.start(id, start, port, [stream(id)?, stream(id | 1)?], reply)
            }
            Call::Accept { .. } => Box::pin(or(released, accept(port, stream(id)?, reply))),
            Call::Connect { .. } => Box::pin(or(released, self.connect(port, stream(id)?, reply))),
            _ => Box::pin(async move {
                *port.clients.lock().await = reply.confirm(port.lease.listen().await)
            }),
        }))
    }

    fn reserve(&self, id: Id, reply: Reply) -> LocalBoxFuture<'_, ()> {
        let (held, released) = oneshot::channel();
        self.holdings.borrow_mut().reservations.insert(id, held);
        Box::pin(async move {
            let lease = match self.agent.platform.reserve(SocketKind::Tcp).await {
                Ok(lease) => lease,
                Err(error) => return reply.send(Err::<(), _>(error)),
            };
            let number = lease.address().port;
            let released = released.shared();
            let port = Port {
                lease,
                clients: Mutex::new(None),
                server: Cell::new(None),
                released: released.clone(),
            };
            self.holdings.borrow_mut().ports.insert(number, Rc::new(port));
            reply.send(Ok(number));
            let _ = released.await;
            self.holdings.borrow_mut().ports.remove(&number);
        })
    }

    fn start(
        &self,
        id: Id,
        start: Start,
        port: Rc<Port>,
        outputs: [LinkStream; 2],
        reply: Reply,
    ) -> LocalBoxFuture<'_, ()> {
        let (sender, orders) = unbounded();
        self.holdings.borrow_mut().programs.insert(id, sender);
        if self.agent.role_of(&start) == Some(Role::Server) {
            port.server.set(Some(id));
        }
        Box::pin(async move {
            let started = self.agent.start(&start, port.lease.address()).await;
            self.tell_load();
            if let Some(process) = reply.confirm(started) {
                attend(process, outputs, port.lease.address(), orders).await;
            }
        })
    }

    async fn connect(&self, port: Rc<Port>, client: LinkStream, reply: Reply) {
        let (asker, listens) = oneshot::channel();
        port.server
            .get()
            .into_iter()
            .zip([asker])
            .for_each(|(server, asker)| self.order(server, Order::Listens(asker)));
        let server = match listens.await {
            Ok(true) => port.lease.connect().await,
            _ => Err(ErrorKind::ConnectionRefused.into()),
        };
        if let Some(server) = reply.confirm(server) {
            carry(&client, &*server, |_, _| {}).await;
        }
    }
}

async fn accept(port: Rc<Port>, server: LinkStream, reply: Reply) {
    let client = match &mut *port.clients.lock().await {
        Some(clients) => clients.next().await,
        None => None,
    };
    let client = client.unwrap_or_else(|| Err(io::Error::other("the agent does not listen there")));
    if let Some(client) = reply.confirm(client) {
        carry(&*client, &server, |_, _| {}).await;
    }
}
