//! How long each program waits for one that is silent.

use crate::support::{Ending, Server, peer, run};
use std::io::{self, BufRead, BufReader, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;
use std::time::Duration;

const ONLY_EXCEPTIONS: &str = "--skip=base-types,structs,containers";

/// A listener, and the flag with which a client reaches it.
fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("--port={}", listener.local_addr().unwrap().port());
    (listener, flag)
}

#[test]
fn the_client_gives_up_on_a_silent_handshake() {
    let (_listener, port) = listen();
    let ending = run(&format!("client {port} --ssl --timeout=3"));
    ending.expect(79, "still waiting for the TLS handshake");
    ending.expect(79, "the server was silent for 3 s");
}

#[test]
fn a_hang_up_in_the_handshake_is_named() {
    let (listener, port) = listen();
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        stream.shutdown(Shutdown::Write).unwrap();
        stream.read_to_end(&mut Vec::new())
    });
    run(&format!("client {port} --ssl")).expect(79, "closed during the TLS handshake");
}

/// Makes the check `large-message` through a relay that stops reading for a while in the large call.
/// That call is larger than a Unix socket's buffer, and than any that the check needs.
fn large_call_with_pause(pause: Duration, flags: &str, client_flags: &str) -> Ending {
    let server = Server::start(flags);
    let port = server.port;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let listener = UnixListener::bind(&path).unwrap();
    let relay = move |client_side: UnixStream| {
        let server_side = TcpStream::connect(("127.0.0.1", port))?;
        std::thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server_side, &mut &client_side));
            let before_pause = 300_000;
            if io::copy(&mut (&client_side).take(before_pause), &mut &server_side)? == before_pause
            {
                std::thread::sleep(pause);
            }
            io::copy(&mut &client_side, &mut &server_side)?;
            server_side.shutdown(Shutdown::Write)
        })
    };
    std::thread::spawn(move || {
        for client_side in listener.incoming().flatten() {
            std::thread::spawn(move || relay(client_side));
        }
    });
    let socket = format!("--domain-socket={}", path.display());
    run(&format!("client {socket} {flags} {client_flags} --check=large-message"))
}

#[test]
fn the_client_gives_up_on_a_server_that_does_not_read() {
    let ending = large_call_with_pause(Duration::from_secs(600), "", "--timeout=3");
    ending.expect(0, "the server was silent for 3 s");
}

#[test]
fn a_call_arrives_whole_though_the_server_pauses_in_reading_it() {
    for flags in ["", "--ssl"] {
        // Several of the client's writes time out meanwhile.
        large_call_with_pause(Duration::from_millis(500), flags, "").expect(0, "TESTED large");
    }
}

#[test]
fn a_client_that_is_stopped_and_continued_waits_on() {
    let (_listener, port) = listen();
    let mut command = peer(&format!("client {port} {ONLY_EXCEPTIONS} --timeout=3"));
    let mut client = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(client.stderr.take().unwrap());
    let mut text = String::new();
    output.read_line(&mut text).unwrap();
    assert!(text.starts_with("still waiting for testException"), "{text}");
    let id = client.id() as libc::pid_t;
    // SAFETY: the child is not reaped before `wait` below, so the id is its own, and the pointer is
    // to a `siginfo_t`, for which zeroes are valid.
    unsafe {
        libc::kill(id, libc::SIGSTOP);
        let states = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
        libc::waitid(libc::P_PID, client.id(), &mut std::mem::zeroed(), states);
        libc::kill(id, libc::SIGCONT);
    }
    output.read_to_string(&mut text).unwrap();
    client.wait().unwrap();
    assert!(text.contains("silent for 3 s") && !text.contains("Interrupted"), "{text}");
}
