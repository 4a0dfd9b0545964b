//! The limits on a link's silence. They are given to the library here, since the command line has
//! only its long ones.

use crate::support::{ACTOR, Project, signal, target};
use fuchsia_async::LocalExecutor;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use thrift_cross_engine::Launcher;
use thrift_cross_linux::Remotes;
use thrift_cross_matrix::{Named, SocketKind};
use thrift_cross_remote::{LinkLimits, RemoteLauncher, greet_agent};

const SHORT: Duration = Duration::from_secs(1);

#[test]
fn a_command_that_says_nothing_is_given_up_on_and_leaves_no_process() {
    let project = Project::empty();
    let script =
        format!("cd '{}'; '{}' hide:hang run:hang", project.path().display(), ACTOR.display());
    let command = Named { name: "x".into(), value: format!(r#"sh -c "{script}""#) };
    let limits = LinkLimits { greeting: SHORT, ..LinkLimits::default() };
    let remotes = Remotes::start(&[command], Vec::new(), limits, |_| ());
    let error = remotes.check().unwrap_err().to_string();
    assert_eq!(error, "agent x: it has not greeted within 1 s");
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn a_frozen_agent_is_lost() {
    let project = Project::new([target("b", "serve", "call")]);
    let (ours, theirs) = UnixStream::pair().unwrap();
    let stream = || OwnedFd::from(theirs.try_clone().unwrap());
    let mut agent = project.command(&["agent"]).stdin(stream()).stdout(stream()).spawn().unwrap();
    let limits = LinkLimits { silent_agent: SHORT, ..LinkLimits::default() };
    let loss = LocalExecutor::default().run_singlethreaded(async {
        let connection = thrift_cross_relay::linux::adopt(ours.into()).unwrap();
        let hello = greet_agent(&*connection, "").await.unwrap();
        signal(agent.id(), libc::SIGSTOP);
        let launcher = RemoteLauncher::new("x", hello, connection, limits);
        launcher.reserve(SocketKind::Tcp).await.err().and_then(|_| launcher.loss())
    });
    agent.kill().and_then(|()| agent.wait()).unwrap();
    assert_eq!(loss.unwrap(), "agent x was lost: it has not answered for 1 s");
}
