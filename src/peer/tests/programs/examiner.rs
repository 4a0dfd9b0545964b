//! The client against servers that are wrong.

use crate::support::{Ending, Server, contains, framed, run};
use std::io::{Read, Write};
use std::net::TcpListener;

#[test]
fn each_bit_can_be_set_alone() {
    for (group, bit) in [("base-types", 1), ("structs", 2), ("containers", 4), ("exceptions", 8)] {
        let ending = Server::start(&format!("--wrong-reply={group}")).client("");
        ending.expect(bit, &format!("ms: {group}\n"));
    }
    Server::start("--wrong-reply=structs,exceptions").client("").expect(10, "structs, exceptions");
}

#[test]
fn a_wrong_reply_to_any_one_method_is_noticed() {
    let groups = [
        (1, "testVoid testString testBool testByte testI32 testI64 testDouble testBinary"),
        (1, "testUuid testOneway secondtestString"),
        (2, "testStruct testNest testEnum testTypedef testInsanity testMulti"),
        (4, "testMap testStringMap testSet testList testMapMap"),
        (8, "testException testMultiException"),
    ];
    for (bit, methods) in groups {
        for method in methods.split(' ') {
            let server = Server::start(&format!("--multiplex --wrong-reply={method}"));
            server.client("--multiplex --skip=large").expect(bit, method);
        }
    }
}

#[test]
fn a_mismatch_shows_what_was_sent_and_received() {
    let ending = Server::start("--wrong-reply=testDouble,testBinary").client("");
    let signed_zero = "FAILED testDouble (base-types)\n  sent:     {thing: -0.0}\n  \
                       expected: {success: -0.0}\n  received: {success: 0.0}\n";
    ending.expect(1, signed_zero);
    ending.expect(1, "found 0.0\n  method:   testDouble\n  offset:   25\n");
    ending.expect(1, "(70003 bytes), which differs from byte 70002 on");
    assert!(ending.output.lines().all(|line| line.len() < 250), "{}", ending.output);
}

#[test]
fn what_is_skipped_cannot_fail_and_is_named() {
    let server = Server::start("--wrong-reply=testSet");
    server.client("--skip=testSet").expect(0, "skipped: testSet");
}

/// Runs the client against a real server behind `relay`, which is given each framed call and a way
/// to get the real reply. It gives the bytes to send, or `None` to hang up.
fn client_behind(
    flags: &str,
    relay: impl Fn(&[u8], &dyn Fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
) -> Ending {
    let server = Server::start("--transport=framed");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relaying = std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut length = [0; 4];
            while stream.read_exact(&mut length).is_ok() {
                let mut call = vec![0; u32::from_be_bytes(length) as usize];
                if call.is_empty() {
                    return;
                }
                stream.read_exact(&mut call).unwrap();
                match relay(&call, &|call| server.exchange(&framed(call))) {
                    Some(reply) if stream.write_all(&reply).is_ok() => {}
                    _ => break,
                }
            }
        }
    });
    let ending = run(&format!("client --transport=framed --port={port} {flags}"));
    // An empty frame ends the relay, and the server with it.
    std::net::TcpStream::connect(("127.0.0.1", port)).unwrap().write_all(&[0; 4]).unwrap();
    relaying.join().unwrap();
    ending
}

fn unknown_method(call: &[u8]) -> Vec<u8> {
    exception(call, b"\x08\0\x02\0\0\0\x01")
}

fn exception(call: &[u8], fields: &[u8]) -> Vec<u8> {
    let name_and_sequence = &call[4..12 + usize::from(call[7])];
    framed(&[b"\x80\x01\x00\x03", name_and_sequence, fields, &[0]].concat())
}

#[test]
fn only_test_uuid_may_be_unknown() {
    let lacking = |method: &'static str| {
        client_behind("", move |call, real| {
            Some(if contains(call, method) { unknown_method(call) } else { real(call) })
        })
    };
    lacking("testUuid").expect(0, "the server has no testUuid");
    lacking("testNest").expect(2, "TApplicationException {type: 1}");
}

#[test]
fn an_exception_without_a_type_is_judged_by_its_words() {
    for (words, status) in [("Unknown function testUuid", 0), ("Internal error", 1)] {
        let message = [b"\x0b\0\x01", &framed(words.as_bytes())[..]].concat();
        let ending = client_behind("--skip=large", move |call, real| {
            Some(if contains(call, "testUuid") { exception(call, &message) } else { real(call) })
        });
        ending.expect(status, "testUuid");
    }
}

#[test]
fn a_server_from_before_the_uuid_type_passes() {
    let old = client_behind("", |call, real| match contains(call, "testUuid") {
        true => (!contains(call, b"\x10\0\x01")).then(|| unknown_method(call)),
        false => Some(real(call)),
    });
    old.expect(0, "the server has no testUuid");

    let has_it_but_hangs_up = client_behind("", |call, real| {
        (!contains(call, b"\x88\x99\xaa\xbb\xcc\xdd")).then(|| real(call))
    });
    has_it_but_hangs_up.expect(1, "FAILED testUuid");
}

#[test]
fn the_client_goes_on_after_a_hang_up() {
    let ending = client_behind("", |call, real| (!contains(call, "testNest")).then(|| real(call)));
    ending.expect(2, "and 3 failed");
}

#[test]
fn a_wrong_sequence_id_or_message_type_fails() {
    let altered = |offset: usize, byte| {
        client_behind("", move |call, real| {
            let mut reply = real(call);
            if contains(call, "testEnum") {
                reply[offset] = byte;
            }
            Some(reply)
        })
    };
    altered(20, 1).expect(2, "expected the sequence id");
    altered(7, 1).expect(2, "expected a reply, found a message of type Call");
}

#[test]
fn a_reply_must_be_one_frame() {
    let reframed = |change: fn(&[u8]) -> Vec<u8>| {
        client_behind("--skip=large", move |call, real| {
            let reply = real(call);
            Some(if contains(call, "testEnum") { change(&reply[4..]) } else { reply })
        })
    };
    reframed(|reply| [framed(&reply[..6]), framed(&reply[6..])].concat())
        .expect(2, "found the end of the frame");
    reframed(|reply| [framed(b""), framed(reply)].concat()).expect(2, "found an empty frame");
}

#[test]
fn a_reply_to_the_oneway_call_fails_though_other_calls_are_skipped() {
    let server = Server::start("--wrong-reply=testOneway");
    server.client("--skip=testI32,testUuid").expect(1, "found \"testOneway\"");
}

#[test]
fn groups_that_could_not_run_count_as_failed() {
    // With all else skipped, the time-out cannot strike an earlier call on a loaded machine.
    let ending = client_behind("--timeout=1 --skip=base-types,structs", |_, _| Some(Vec::new()));
    ending.expect(4 | 8, "from testList on: the server was silent for 1 s");
}

#[test]
fn a_server_with_another_protocol_is_reported_briefly() {
    let ending = Server::start("--protocol=compact").client("--protocol=json");
    ending.expect(15, "do both sides have the same flags?");
    assert!(ending.output.matches("FAILED").count() <= 4, "{}", ending.output);
}

#[test]
fn without_a_server_every_group_and_the_set_up_fail() {
    let folder = tempfile::tempdir().unwrap();
    let ending = run(&format!("client --domain-socket={}/none", folder.path().display()));
    ending.expect(64 | 15, "could not connect to");
}
