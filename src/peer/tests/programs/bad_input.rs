//! The server against input that is broken or too large.

use crate::support::{Server, VOID_CALL, contains, deflated, framed, posted};

const TWO_GB: [u8; 4] = i32::MAX.to_be_bytes();
const STRING_CALL: &[u8] = b"\x80\x01\x00\x01\0\0\0\x0atestString\0\0\0\x01\x0b\0\x01";
const LIST_CALL: &[u8] = b"\x80\x01\x00\x01\0\0\0\x08testList\0\0\0\x01\x0f\0\x01\x08";

fn bad_messages() -> Vec<Vec<u8>> {
    let unclosed_void = &VOID_CALL[..VOID_CALL.len() - 1];
    vec![
        (0..=u8::MAX).rev().collect(),
        VOID_CALL[..10].to_vec(),
        TWO_GB.to_vec(),
        [STRING_CALL, &TWO_GB].concat(),
        [LIST_CALL, &TWO_GB].concat(),
        [unclosed_void, &b"\x0c\0\x01".repeat(20_000)].concat(),
        b"\x82\x21\x01\x0atestString\x18\xff\xff\xff\xff\x07".to_vec(),
        b"\x82\x21\x01\x08testList\x19\xf5\xff\xff\xff\xff\x07".to_vec(),
        br#"[1,"testList",1,1,{"1":{"lst":["i32",2147483647,1"#.to_vec(),
        [br#"[1,"testVoid",1,1,"#, &br#"{"1":{"rec":"#.repeat(5_000)[..]].concat(),
    ]
}

#[test]
fn the_server_survives_in_little_memory() {
    type Wrap = fn(&[u8]) -> Vec<u8>;
    let transports: [(&str, &str, Wrap); 6] = [
        ("buffered", "simple", <[u8]>::to_vec),
        ("zlib", "threaded", deflated),
        ("framed", "thread-pool", framed),
        ("framed", "nonblocking", framed),
        ("http", "simple", posted),
        ("http", "nonblocking", posted),
    ];
    for protocol in ["binary", "compact", "json", "header"] {
        for (transport, server_type, wrap) in transports {
            let flags = format!("--protocol={protocol} --transport={transport}");
            let mut server = Server::start(&format!("{flags} --server-type={server_type}"));
            for message in bad_messages() {
                let wrapped = wrap(&message);
                for bytes in [&message, &wrapped, &wrapped[..wrapped.len() / 2]] {
                    server.exchange(bytes);
                }
            }
            server.client(&format!("{flags} --skip=large")).expect(0, "passed");
            let peak_kb = server.measure("VmHWM");
            assert!(peak_kb < 64_000, "{flags}: {peak_kb} kB");
            let ending = server.stop(libc::SIGHUP);
            ending.expect(0, "FAILED the client's ");
            assert!(!ending.output.contains("panicked"), "{}", ending.output);
        }
    }
}

#[test]
fn a_declared_two_gigabytes_is_refused_at_once_and_by_name() {
    let http = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2147483647\r\n\r\n";
    for (flags, bytes, reason) in [
        ("--transport=framed", &TWO_GB[..], "a frame of 0 to 16384000 bytes, found 2147483647"),
        (
            "--transport=framed --server-type=nonblocking",
            &TWO_GB,
            "a frame of 0 to 16384000 bytes, found 2147483647",
        ),
        ("--protocol=header", &TWO_GB, "a frame of 0 to 16384000 bytes, found 2147483647"),
        ("", &[STRING_CALL, &TWO_GB].concat(), "a string of 0 to 16384000 bytes, found 2147483647"),
        ("--transport=http", http, "an HTTP body of at most 16384000 bytes"),
    ] {
        let mut server = Server::start(flags);
        let mut stream = server.connect();
        std::io::Write::write_all(&mut stream, bytes).unwrap();
        std::io::copy(&mut stream, &mut std::io::sink()).expect("the server hangs up");
        server.stop_when_idle().expect(0, reason);
    }
}

#[test]
fn a_frame_costs_only_the_memory_that_has_arrived() {
    let server = Server::start("--transport=framed --server-type=threaded");
    server.exchange(&framed(VOID_CALL));
    let before_kb = server.measure("VmHWM");
    server.exchange(&[&16_000_000u32.to_be_bytes(), VOID_CALL].concat());
    let peak_kb = server.measure("VmHWM");
    assert!(peak_kb < before_kb + 8_000, "{before_kb} kB, then {peak_kb} kB");
}

#[test]
fn announced_lengths_cost_nothing() {
    let server = Server::start("--server-type=threaded");
    let stalled = [(STRING_CALL, 16_000_000u32), (LIST_CALL, 1_000_000)].map(|(call, length)| {
        let stall = |_| {
            let mut stream = server.connect();
            std::io::Write::write_all(&mut stream, &[call, &length.to_be_bytes()].concat())
                .unwrap();
            stream
        };
        (0..30).map(stall).collect::<Vec<_>>()
    });
    server.exchange(VOID_CALL);
    // Memory that is reserved counts, touched or not. Each thread's stack is 2 MB of it.
    let reserved_kb = server.measure("VmData");
    let threads = 2 * stalled[0].len();
    assert!(reserved_kb < 20_000 + 2_500 * threads, "{reserved_kb} kB");
}

#[test]
fn a_large_call_is_not_copied_for_each_place_in_its_reply() {
    let start = b"\x80\x01\x00\x01\0\0\0\x0ctestInsanity\0\0\0\x01\x0c\0\x01\x0f\0\x02\x0c";
    let xtructs = b"\x03\0\x04\x01\0".repeat(490_000);
    let server = Server::start("");
    let reply =
        server.exchange(&[&start[..], &490_000u32.to_be_bytes(), &xtructs, &[0, 0]].concat());
    assert!(reply.len() > 2 * xtructs.len());
    let peak_kb = server.measure("VmHWM");
    assert!(peak_kb < 80_000, "{peak_kb} kB");
}

#[test]
fn a_frame_must_hold_whole_calls() {
    let (start, end) = VOID_CALL.split_at(6);
    for server_type in ["simple", "nonblocking"] {
        for (bytes, reason) in [
            ([framed(start), framed(end)].concat(), "found the end of the frame"),
            (framed(VOID_CALL)[..14].to_vec(), "a frame of 21 bytes after 10"),
        ] {
            let mut server =
                Server::start(&format!("--transport=framed --server-type={server_type}"));
            assert_eq!(server.exchange(&bytes), b"");
            server.stop_when_idle().expect(0, reason);
        }
    }
}

#[test]
fn a_string_that_never_ends_is_cut_off() {
    let mut server = Server::start("--protocol=json");
    server.exchange(&[br#"[1,""#, &vec![b'a'; 17_000_000][..]].concat());
    server.stop_when_idle().expect(0, "a message of at most 16384000 bytes");
}

#[test]
fn limits_allow_their_own_size_and_no_more() {
    let server = Server::start("--string-limit=3 --container-limit=2");
    let string = |text: &[u8]| server.exchange(&[STRING_CALL, &framed(text), &[0]].concat());
    assert!(string(b"abc").ends_with(b"abc\0"));
    assert!(contains(&string(b"abcd"), "a string of 0 to 3 bytes, found 4"));
    let list = |size: u8| {
        server.exchange(&[LIST_CALL, &[0, 0, 0, size], &vec![7; 4 * size as usize], &[0]].concat())
    };
    assert!(list(2).ends_with(&[7, 7, 7, 7, 7, 7, 7, 7, 0]));
    assert!(contains(&list(3), "a container of 0 to 2 elements, found 3"));
}

#[test]
fn limits_hold_in_every_protocol() {
    for protocol in ["binary", "compact", "json", "header"] {
        let flag = format!("--protocol={protocol}");
        for (limit, bit) in [("--string-limit=100", 1), ("--container-limit=14", 4)] {
            let server = Server::start(&format!("{flag} {limit}"));
            server.client(&format!("{flag} --skip=large")).expect(bit, " of 0 to ");
        }
    }
}
