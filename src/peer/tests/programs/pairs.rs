//! The client against the server.

use crate::support::{Server, has_ipv6, run};
use std::collections::BTreeSet;

/// The large values are tried once for each layer; they take most of a debug build's time.
fn passes(flags: &str, with_large_values: bool) {
    let mut server = Server::start(flags);
    let skip = if with_large_values { "" } else { "--skip=large" };
    server.client(&format!("{flags} {skip}")).expect(0, "checks passed in");
    let ending = server.stop(libc::SIGHUP);
    assert_eq!((ending.status, ending.output.as_str()), (Some(0), ""), "{flags}");
}

#[test]
fn every_protocol_passes_over_every_transport() {
    for protocol in ["binary", "compact", "json", "header", "multi", "multic", "multij", "multih"] {
        for transport in
            ["buffered", "framed", "http", "zlib --zlib", "framed --zlib", "evhttp --zlib"]
        {
            let flags = format!("--protocol={protocol} --transport {transport}");
            passes(&flags, protocol == "multi" || transport == "buffered");
        }
    }
}

#[test]
fn every_transport_passes_over_every_socket() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let domain = format!("--domain-socket={}", path.display());
    let sockets = [format!("--abstract-namespace {domain}"), domain, "--ssl".to_owned()];
    for socket in &sockets {
        for transport in ["buffered", "framed", "http", "zlib"] {
            passes(&format!("{socket} --transport={transport}"), true);
            assert!(!path.exists(), "{socket} left a file");
        }
    }
}

#[test]
fn an_abstract_socket_is_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let domain = format!("--domain-socket={}", folder.path().join("socket").display());
    let server = Server::start(&format!("--abstract-namespace {domain}"));
    server.client(&domain).expect(79, "No such file");
}

#[test]
fn a_multiplexed_server_serves_a_plain_client_but_not_the_reverse() {
    Server::start("--multiplex").client("").expect(0, "passed");
    Server::start("--protocol=multic").client("--protocol=compact --multiplex").expect(0, "passed");
    Server::start("").client("--protocol=multi").expect(15, "ThriftTest:testVoid");
}

#[test]
fn the_zlib_transport_and_the_zlib_flag_are_one_layer() {
    let server = Server::start("--transport=zlib");
    server.client("--transport=zlib --zlib --skip=large").expect(0, "passed");
    server.client("--zlib --skip=large").expect(0, "passed");
}

#[test]
fn threads_and_loops_multiply_the_checks_and_are_timed() {
    let server = Server::start("--verbose");
    let only_exceptions = "--skip=base-types,structs,containers";
    let ending = server.client(&format!("-t 3 -n 2 {only_exceptions}"));
    ending.expect(0, "36 checks passed");
    ending.expect(0, "6 loops: min ");
    let served = { server }.stop(libc::SIGTERM).output;
    assert_eq!(served.matches("testException {arg: \"Xception\"}").count(), 6);
}

#[test]
fn the_server_listens_on_loopback_only() {
    let server = Server::start("");
    let port = format!(":{:04X}", server.port);
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    let listening = rows.filter_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, "0A", ..] => local.strip_suffix(&port),
        _ => None,
    });
    // The kernel may repeat a row while other tests open sockets.
    let listening: BTreeSet<_> = listening.collect();
    let mut loopback = BTreeSet::from(["0100007F"]);
    if has_ipv6("the_server_listens_on_loopback_only") {
        loopback.insert("00000000000000000000000001000000");
    }
    assert_eq!(listening, loopback);
}

#[test]
fn each_stop_signal_ends_the_server_cleanly_with_a_connection_open() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        let mut server = Server::start("");
        let _connection = server.connect();
        assert_eq!(server.stop(signal).status, Some(0));
    }
}

#[test]
fn a_taken_address_is_refused_in_words_that_runners_know() {
    let server = Server::start("");
    run(&format!("server --port={}", server.port)).expect(64, "Could not bind localhost:");
}

#[test]
fn only_an_abandoned_socket_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let flag = format!("--domain-socket={}", path.display());
    let mut first = Server::start(&flag);
    run(&format!("server {flag}")).expect(64, "Could not bind");
    first.stop(libc::SIGKILL);
    assert!(path.exists());
    Server::start(&format!("{flag} --emulate-socketactivation")).stop(libc::SIGHUP);

    std::fs::write(&path, "precious").unwrap();
    run(&format!("server {flag}")).expect(64, "Could not bind");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "precious");
}
