//! What sets each server type apart.

use crate::support::{PATIENCE, Server, VOID_CALL, VOID_REPLY, framed, has_ipv6, posted};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

fn start(flags: &str) -> Server {
    Server::start(&format!("--transport=framed {flags}"))
}

fn call(server: &Server) -> TcpStream {
    let mut stream = server.connect();
    stream.write_all(&framed(VOID_CALL)).unwrap();
    stream
}

fn served(mut stream: TcpStream) -> TcpStream {
    let mut reply = framed(VOID_CALL);
    stream.read_exact(&mut reply).unwrap();
    assert_eq!(reply, framed(VOID_REPLY));
    stream
}

fn serves_exactly(connections: usize, server: &Server) {
    let open = (0..connections).map(|_| served(call(server))).collect();
    serves_no_more_until_one_closes(open, server);
}

fn serves_no_more_until_one_closes(mut open: Vec<TcpStream>, server: &Server) {
    let one_more = call(server);
    one_more.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    assert!(one_more.peek(&mut [0]).is_err(), "served over {} at a time", open.len());
    open.pop();
    one_more.set_read_timeout(Some(PATIENCE)).unwrap();
    served(one_more);
}

#[test]
fn simple_serves_one_connection_at_a_time() {
    serves_exactly(1, &start(""));
}

#[test]
fn simple_serves_one_connection_of_ipv4_and_ipv6_together() {
    if !has_ipv6("simple_serves_one_connection_of_ipv4_and_ipv6_together") {
        return;
    }
    let server = start("");
    let mut over_ipv6 = TcpStream::connect(("::1", server.port)).unwrap();
    over_ipv6.set_read_timeout(Some(PATIENCE)).unwrap();
    over_ipv6.write_all(&framed(VOID_CALL)).unwrap();
    serves_no_more_until_one_closes(vec![served(over_ipv6)], &server);
}

#[test]
fn thread_pool_serves_as_many_as_it_has_workers() {
    serves_exactly(4, &start("--server-type=thread-pool"));
    serves_exactly(2, &start("--server-type=thread-pool -n 2"));
}

#[test]
fn threaded_gives_each_connection_a_thread() {
    let server = start("--server-type=threaded");
    let open: Vec<_> = (0..20).map(|_| served(call(&server))).collect();
    assert!(server.measure("Threads") > open.len());
}

#[test]
fn a_check_that_changes_one_reply_changes_one_of_all_connections() {
    const CALL: &[u8] = b"\x80\x01\0\x01\0\0\0\x07testI32\0\0\0\x01\x08\0\x01\0\0\0\x01\0";
    let mut server = start("--server-type=threaded --check=largest-frame");
    let mut open: Vec<_> = (0..16).map(|_| served(call(&server))).collect();
    open.iter_mut().for_each(|stream| stream.write_all(&framed(CALL)).unwrap());
    let frame_size = |stream: &mut TcpStream| {
        let mut size = [0; 4];
        stream.read_exact(&mut size).unwrap();
        u32::from_be_bytes(size)
    };
    assert_eq!(open.iter_mut().map(frame_size).filter(|size| *size == 16_384_000).count(), 1);
    // The evidence has the bytes of that reply, and not those of another connection's.
    server.stop(libc::SIGHUP).expect(0, "00 fa 00 00 80 01 00 02");
}

#[test]
fn nonblocking_is_not_held_up_by_half_sent_calls() {
    for (transport, whole) in [("framed", framed(VOID_CALL)), ("http", posted(VOID_CALL))] {
        let flags = format!("--transport={transport}");
        let server = Server::start(&format!("--server-type=nonblocking {flags}"));
        let mut stalled: Vec<_> = (0..whole.len()).map(|_| server.connect()).collect();
        for (sent, stream) in stalled.iter_mut().enumerate() {
            stream.write_all(&whole[..sent]).unwrap();
        }
        server.client(&format!("{flags} --threads=3")).expect(0, "passed");
        for (sent, mut stream) in stalled.into_iter().enumerate() {
            stream.write_all(&whole[sent..]).unwrap();
            stream.shutdown(std::net::Shutdown::Write).unwrap();
            let mut reply = Vec::new();
            stream.read_to_end(&mut reply).unwrap();
            assert!(reply.ends_with(VOID_REPLY));
        }
    }
}

#[test]
fn nonblocking_answers_one_call_at_a_time() {
    let mut server = start("--server-type=nonblocking --processor-events");
    // The events of these calls fit into the pipe, which is read only at the end.
    let flags =
        "--transport=framed --threads=8 --testloops=3 --skip=base-types,containers,exceptions";
    server.client(flags).expect(0, "passed");
    let output = server.stop(libc::SIGHUP).output;
    let events: Vec<_> = output.lines().map(|line| line.split_once(':').unwrap().0).collect();
    assert!(!events.is_empty());
    for of_one_call in events.chunks(4) {
        assert_eq!(of_one_call, ["preRead", "postRead", "preWrite", "postWrite"]);
    }
}

#[test]
fn nonblocking_serves_many_connections_at_once() {
    let server = start("--server-type=nonblocking");
    let open: Vec<_> = (0..150).map(|_| served(call(&server))).collect();
    for mut stream in open {
        stream.write_all(&framed(VOID_CALL)).unwrap();
        served(stream);
    }
}

#[test]
fn nonblocking_is_not_held_up_by_a_client_that_does_not_read() {
    let server = start("--server-type=nonblocking");
    let header = b"\x80\x01\x00\x01\0\0\0\x0atestBinary\0\0\0\x01\x0b\0\x01";
    let huge_call = [&header[..], &framed(&vec![0; 15_000_000]), &[0]].concat();
    let mut deaf = server.connect();
    deaf.write_all(&framed(&huge_call)).unwrap();
    deaf.peek(&mut [0]).unwrap();
    served(call(&server));
}

#[test]
fn nonblocking_is_not_held_up_by_a_stalled_handshake() {
    let server = start("--server-type=nonblocking --ssl --zlib");
    let mut stalled = server.connect();
    stalled.write_all(b"\x16\x03\x01").unwrap();
    server.client("--transport=framed --ssl --zlib --threads=2").expect(0, "passed");
}
