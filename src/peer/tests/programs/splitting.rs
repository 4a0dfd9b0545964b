//! What the check `split-bytes` sends.
//!
//! A reader that is late gets several writes as one. TLS puts each write into a record of its own,
//! so these tests listen in on TLS, where they see the same on a busy machine.

use crate::support::{Ending, Server, run};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};
use thrift_cross_conformance::Check;
use thrift_cross_wire::{Encoding, Form};

const CHECK: &str = "--check=split-bytes";
/// How many bytes the check sends one by one, with a pause of 1 ms after each.
const ONE_BY_ONE: usize = 200;
/// What TLS 1.3 adds to the plaintext within a record: its type and a tag.
const RECORD_OVERHEAD: usize = 17;

struct Record {
    length: usize,
    /// When it arrived, counted from the start of its connection.
    after: Duration,
}

struct Overheard {
    client: Ending,
    from_client: Vec<Record>,
    from_server: Vec<Record>,
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, start: Instant) -> Vec<Record> {
    let mut records = Vec::new();
    let mut head = [0; 5];
    while from.read_exact(&mut head).is_ok() {
        let length = usize::from(u16::from_be_bytes([head[3], head[4]]));
        let mut body = vec![0; length];
        from.read_exact(&mut body).unwrap();
        records.push(Record { length, after: start.elapsed() });
        // The other side may have left before this one's notice that it closes.
        let _ = to.write_all(&[&head[..], &body].concat());
    }
    let _ = to.shutdown(Shutdown::Write);
    records
}

/// Of the last connection, since the checks that this one needs come first.
fn overhear(server_flags: &str, client_flags: &str) -> Overheard {
    let server = Server::start(&format!("--ssl {server_flags}"));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server_port = server.port;
    let (sender, connections) = mpsc::channel();
    thread::spawn(move || {
        for client_side in listener.incoming().flatten() {
            let start = Instant::now();
            let server_side = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
            client_side.set_nodelay(true).unwrap();
            server_side.set_nodelay(true).unwrap();
            let (done, records) = mpsc::channel();
            sender.send(records).unwrap();
            thread::spawn(move || {
                thread::scope(|scope| {
                    let from_server = scope.spawn(|| forward(&server_side, &client_side, start));
                    let from_client = forward(&client_side, &server_side, start);
                    // Only the last connection is asked for.
                    let _ = done.send((from_client, from_server.join().unwrap()));
                })
            });
        }
    });
    let client = run(&format!("client --ssl --port={port} --skip=large {client_flags}"));
    assert_eq!(client.status, Some(0), "{}", client.output);
    let (from_client, from_server) = connections.try_iter().last().unwrap().recv().unwrap();
    Overheard { client, from_client, from_server }
}

fn is_one_byte(record: &Record) -> bool {
    record.length == 1 + RECORD_OVERHEAD
}

/// The other side sends each of its messages whole.
fn assert_split(split: &[Record], whole: &[Record]) {
    assert!(!whole.iter().any(is_one_byte));
    // Before that is the handshake.
    let first = split.iter().position(is_one_byte).expect("no write of one byte");
    let singles = &split[first..][..ONE_BY_ONE];
    assert!(singles.iter().all(is_one_byte));
    let pauses = Duration::from_millis(ONE_BY_ONE as u64 - 1);
    assert!(singles[ONE_BY_ONE - 1].after >= pauses, "the pieces came without pauses");
}

#[test]
fn a_server_gets_its_calls_in_pieces() {
    let overheard = overhear("", CHECK);
    overheard.client.expect(0, "TESTED split-bytes");
    assert_split(&overheard.from_client, &overheard.from_server);
}

#[test]
fn integers_doubles_and_strings_are_among_the_bytes_that_go_one_by_one() {
    let steps = Check::named("split-bytes").unwrap().server_steps();
    let mut sent = 0;
    let split_throughout = steps.iter().take_while(|step| {
        sent += Encoding::Binary.encode(&step.call.to_message(1, true), &Form::default()).len();
        sent <= ONE_BY_ONE
    });
    let methods: Vec<_> = split_throughout.map(|step| step.call.method.name).collect();
    for method in ["testI32", "testI64", "testDouble", "testString"] {
        assert!(methods.contains(&method), "{method}");
    }
}

#[test]
fn a_client_gets_its_replies_in_pieces() {
    let overheard = overhear(CHECK, "");
    assert_split(&overheard.from_server, &overheard.from_client);
    let later_pieces = overheard.from_server.len() - ONE_BY_ONE;
    let calls = overheard.from_client.len();
    assert!(later_pieces > calls * 3 / 2, "the later replies were not cut in two");
}
