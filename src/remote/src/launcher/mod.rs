//! An agent as the engine sees it: a machine, and a launcher on it.

mod process;
mod session;

use crate::greeting::{Hello, Missing};
use crate::limits::LinkLimits;
use crate::messages::{Call, Start, one_line};
use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use process::RemoteProcess;
use session::{Held, MOST_COUNTED, Session};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_engine::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Load, Machine, Process, Program, Rules,
};
use thrift_cross_matrix::{Address, Side, SocketKind};
use thrift_cross_relay::{Connection, Incoming};

/// Dropping it closes the link, and the agent then ends its programs.
pub struct RemoteLauncher {
    hello: Hello,
    session: Rc<Session>,
    _link: fuchsia_async::Task<()>,
}

impl RemoteLauncher {
    /// For a connection on which the agent has just said `hello`.
    pub fn new(
        name: &str,
        hello: Hello,
        connection: Box<dyn Connection>,
        limits: LinkLimits,
    ) -> Rc<Self> {
        let session = Rc::new(Session::new(name));
        let link = fuchsia_async::Task::local(session.clone().run(connection, limits.silent_agent));
        Rc::new(Self { hello, session, _link: link })
    }
}

impl Machine for RemoteLauncher {
    fn capacity(&self) -> Capacity {
        Capacity { cores: self.hello.capacity.cores.min(MOST_COUNTED), ..self.hello.capacity }
    }

    fn load(&self) -> Load {
        let load = self.session.load.get();
        // A pair whose bytes are in the relay has no runnable thread, yet keeps a CPU busy.
        let runnable = load.runnable.max(self.session.link.busy_streams());
        Load { runnable: runnable + self.session.starting.get(), ..load }
    }

    fn now(&self) -> Duration {
        self.session.began.elapsed()
    }

    fn paused(&self) -> Duration {
        self.session.out_of_touch.get()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(fuchsia_async::Timer::new(duration))
    }
}

fn position(side: &Side) -> usize {
    side.on_agent.as_ref().map_or(usize::MAX, |place| place.position)
}

impl Launcher for RemoteLauncher {
    fn rules(&self) -> Rules {
        Rules::LINUX
    }

    fn locate(&self, _: &Path, side: &Side) -> Result<Program, Absence> {
        match self.hello.programs.get(position(side)) {
            Some(Ok(program)) => Ok(program.clone()),
            Some(Err(Missing { why, is_not_built: true })) => {
                Err(Absence::NotOnAgent(one_line(why)))
            }
            Some(Err(Missing { why, .. })) => Err(Absence::Unusable(one_line(why))),
            None => Err(Absence::Unusable("its agent does not know it".into())),
        }
    }

    fn reserve(&self, _: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        Box::pin(async {
            let held = Held::new(&self.session);
            let address = Address { port: held.create(Call::Reserve).await?, path: String::new() };
            Ok(Box::new(RemoteLease { address, held }) as _)
        })
    }

    fn start<'a>(&'a self, launch: Launch<'a>) -> Answer<'a, Box<dyn Process>> {
        let Launch { side, flags, port, merge_output, .. } = launch;
        let start = Start {
            side: position(side),
            port,
            protocol: flags.protocol.into(),
            transport: flags.transport.into(),
            socket: flags.socket.into(),
            from_partner: flags.from_partner.clone(),
            added: flags.added.into(),
            merge_output,
        };
        Box::pin(async { Ok(Box::new(RemoteProcess::start(&self.session, start).await?) as _) })
    }

    /// What pings take beyond the quickest is waiting, for a CPU or in a queue. A pair's bytes
    /// wait at both ends on each way, and a ping only at one.
    fn latency(&self) -> Duration {
        let (quickest, usual) = self.session.round_trips.get().unwrap_or_default();
        quickest / 2 + usual.saturating_sub(quickest)
    }

    fn loss(&self) -> Option<String> {
        self.session.loss.get().cloned()
    }
}

struct RemoteLease {
    address: Address,
    held: Held,
}

async fn open(session: Rc<Session>, call: Call) -> io::Result<Box<dyn Connection>> {
    let id = session.new_id();
    let stream = session.stream(id)?;
    session.call::<()>(id, call).await?;
    Ok(Box::new(stream))
}

impl Lease for RemoteLease {
    fn address(&self) -> &Address {
        &self.address
    }

    fn listen(&self) -> Answer<'_, Incoming> {
        let session = self.held.session.clone();
        let port = self.address.port;
        Box::pin(async move {
            session.call::<()>(session.new_id(), Call::Listen { port }).await?;
            Ok(stream::repeat(session)
                .then(move |it| open(it, Call::Accept { port }))
                .boxed_local())
        })
    }

    fn connect(&self) -> Answer<'_, Box<dyn Connection>> {
        Box::pin(open(self.held.session.clone(), Call::Connect { port: self.address.port }))
    }
}
