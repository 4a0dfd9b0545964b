//! An agent whose runner falls silent. The agent runs in this process, to be given a short limit.
//! Its platform adopts the orphans of the whole process, so no other test may be in this file.

mod support;

use fuchsia_async::LocalExecutor;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use support::{Project, eventually, target};
use thrift_cross_engine::{Command, Launch, Launcher};
use thrift_cross_linux::LinuxPlatform;
use thrift_cross_matrix::{Definition, Matrix, Role, Selection, SocketKind, Source};
use thrift_cross_relay::linux::adopt;
use thrift_cross_remote::{Agent, LinkLimits, RemoteLauncher, await_runner, greet_agent};

/// Starts the agent's one server, and then sends nothing more while the link stays open.
async fn start_and_fall_silent(link: UnixStream, project: &Project) {
    let connection = adopt(link.into()).unwrap();
    let hello = greet_agent(&*connection, "").await.unwrap();
    let own = Source::new("tests.json", project.read("tests.json"));
    let mut definition = Definition::new("", "Linux", own);
    definition.remotes.push(hello.remote("x"));
    let matrix = Matrix::new(&definition, &Selection::default()).unwrap();
    let case = matrix.find("b@x-b_binary_buffered-ip").unwrap();
    let side = case.side(Role::Server);

    let launcher = RemoteLauncher::new("x", hello, connection, LinkLimits::default());
    let lease = launcher.reserve(SocketKind::Tcp).await.unwrap();
    let program = launcher.locate(matrix.folder(), side).unwrap();
    let command = &Command::new(&program, side, &case.flags(Role::Server, &[]), lease.address());
    let flags = case.flags(Role::Server, &[]);
    let launch = Launch { command, side, flags, port: lease.address().port, merge_output: true };
    let _server = launcher.start(launch).await.unwrap();
    // These hold the thread, so no ping is sent.
    eventually("the server runs", || project.marks("up") == 1);
    eventually("the agent has ended it", || project.processes().is_empty());
}

#[test]
fn the_agent_ends_its_programs_when_the_runner_falls_silent() {
    let project = Project::new([target("b", "mark:up serve", "call")]);
    let file = project.path().join("tests.json");
    let definition = Definition::read(&file, "Linux", &Selection::default()).unwrap();
    let limits = LinkLimits { silent_runner: Duration::from_secs(3), ..LinkLimits::default() };
    let agent = Agent::new(LinuxPlatform::new().unwrap(), definition, false, limits).unwrap();
    let (ours, theirs) = UnixStream::pair().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            LocalExecutor::default().run_singlethreaded(start_and_fall_silent(theirs, &project));
        });
        LocalExecutor::default().run_singlethreaded(async {
            let connection = adopt(ours.into()).unwrap();
            await_runner(&*connection, "").await.unwrap();
            agent.serve(&*connection).await;
        });
    });
}
