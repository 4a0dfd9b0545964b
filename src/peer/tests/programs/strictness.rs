//! What the plain client and server refuse of the other side, and what they have to take.

use crate::flawed::Flaw::{self, *};
use crate::flawed::{FlawedServer, run_client};
use crate::support::{Ending, Server, VOID_CALL, VOID_REPLY, framed, run};
use thrift_cross_wire::service::Reply;
use thrift_cross_wire::{Envelope, Stack};

fn client_against(protocol: &str, transport: &str, flaw: Flaw, flags: &str) -> Ending {
    let server = FlawedServer::start(Stack::named(protocol, transport).unwrap(), flaw, false);
    run(&format!(
        "client --protocol={protocol} --transport={transport} --port={} {flags}",
        server.port
    ))
}

#[test]
fn the_client_refuses_what_some_libraries_cannot_read() {
    for (protocol, transport, flaw, status, words) in [
        ("binary", "buffered", Sends(|_, form| form.no_version = true), 15, "the version word"),
        ("json", "buffered", Writes(b"\"tf\":", b"\"tf\": "), 1, "found white space"),
        (
            "binary",
            "buffered",
            Writes(b"\x02\0\0\x01\0", b"\x02\0\0\xff\0"),
            1,
            "a bool of 00 or 01",
        ),
        (
            "binary",
            "buffered",
            Writes(b"\x08\0\x02\0\0\0\x06", b"\x03\0\x02\x06"),
            8,
            "in type: expected the type i32",
        ),
        (
            "header",
            "buffered",
            Writes(b"Void\0\0\0\x01\0", b"Void\0\0\0\x01\0\0"),
            1,
            "the end of the frame after",
        ),
        (
            "binary",
            "framed",
            Writes(b"Void\0\0\0\x01\0", b"Void\0\0\0\x01\0\x80"),
            1,
            "found the end of the frame",
        ),
        (
            "binary",
            "buffered",
            Writes(b"\x0f\0\0\x08\0\0\0\0\0", b"\x0f\0\0\x03\0\0\0\0\0"),
            4,
            "elements of the type i32",
        ),
        (
            "header",
            "buffered",
            Sends(|_, form| form.envelope = Some(Envelope::Frame)),
            15,
            "a header, as the call had",
        ),
        ("binary", "http", AnswersOneway(|_| true), 1, "the server replied to a oneway call"),
    ] {
        client_against(protocol, transport, flaw, "--skip=large").expect(status, words);
    }
}

#[test]
fn the_client_passes_a_server_that_never_responds_to_a_oneway_request() {
    client_against("binary", "http", NeverRespondsToOneway, "--skip=large").expect(0, "passed");
}

#[test]
fn a_fault_that_repeats_is_printed_once_and_hides_no_other() {
    let flaw = Sends(|reply, _| match reply.head.name.as_str() {
        "testVoid" => {}
        "testMapMap" => reply.head.name.clear(),
        _ => reply.head.sequence += 100,
    });
    let ending = client_against("binary", "framed", flaw, "");
    ending.expect(15, " more failed as testBool did: testBool, testByte, testI32");
    ending.expect(15, "FAILED testMapMap");
    assert_eq!(ending.output.matches("FAILED").count(), 2, "{}", ending.output);
}

#[test]
fn exceptions_of_different_types_are_each_printed() {
    let flaw = Sends(|reply, _| {
        let kind = match reply.head.name.as_str() {
            "testBool" | "testByte" => Reply::INTERNAL_ERROR,
            "testSet" => Reply::PROTOCOL_ERROR,
            _ => return,
        };
        let exception = Reply::exception(kind, &reply.head.name);
        *reply = exception.to_message(&reply.head.name, reply.head.sequence);
    });
    let ending = client_against("binary", "framed", flaw, "");
    ending.expect(5, "more failed as testBool did: testBool, testByte\n");
    ending.expect(5, "FAILED testSet");
}

#[test]
fn a_silent_server_is_named_with_the_bytes_so_far() {
    let unfinished = Writes(b"Void\0\0\0\x01\0", b"Void");
    let ending = client_against("binary", "buffered", unfinished, "--timeout=3");
    let so_far = "16 bytes: 80 01 00 02 00 00 00 08 74 65 73 74 56 6f 69 64";
    ending.expect(15, &format!("still waiting for testVoid; received so far: {so_far}"));
    ending.expect(15, "NO ANSWER testVoid");
}

#[test]
fn the_server_takes_an_unset_argument_and_an_empty_frame() {
    let mut server = Server::start("--transport=framed");
    assert_eq!(server.exchange(&[framed(b""), framed(VOID_CALL)].concat()), framed(VOID_REPLY));
    let reply = server.exchange(&framed(b"\x80\x01\0\x01\0\0\0\x07testI32\0\0\0\x01\0"));
    assert_eq!(reply, framed(b"\x80\x01\0\x02\0\0\0\x07testI32\0\0\0\x01\x08\0\0\0\0\0\0\0"));
    assert_eq!(server.stop_when_idle().output, "");
}

#[test]
fn the_server_reports_a_faulty_client_before_it_answers() {
    for (told, speaks, flaw, words) in [
        ("header", "binary", None, "expected a call with a header"),
        ("multi", "binary", None, "expected a name of the form SERVICE:METHOD"),
        ("binary", "binary", Writes(b"\x02\0\x01\x01", b"\x02\0\x01\xff"), "a bool of 00 or 01"),
        ("binary", "binary", Writes(b"testSet", b"testPet"), "expected a method of the service"),
        ("binary", "binary", Writes(b"\x0e\0\x01", b"\x0f\0\x01"), "expected the type set"),
    ] {
        let mut server = Server::start(&format!("--protocol={told} --client-protocol={told}"));
        run_client(Stack::named(speaks, "buffered").unwrap(), flaw, server.port);
        let output = server.stop(libc::SIGKILL).output;
        assert!(
            output.starts_with("FAILED the client's call") && output.contains(words),
            "{output}"
        );
    }
    let mut server = Server::start("--protocol=multi --client-protocol=binary");
    assert!(run_client(Stack::named("binary", "buffered").unwrap(), None, server.port));
    assert_eq!(server.stop_when_idle().output, "");
}
