//! What is said of a connection whose content TLS hides.

use super::read;
use crate::analysis::Reading;
use crate::clue::Clue;
use crate::recording::Recording;
use std::time::Duration;
use thrift_cross_engine::Fault;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_results::BlameKind;

const TIMEOUT: Duration = Duration::from_secs(5);

fn record(kind: u8, length: u8) -> Vec<u8> {
    [vec![kind, 3, 3, 0, length], vec![0; length.into()]].concat()
}

/// After a ClientHello and these bytes, the client times out.
fn clue(sent: &[(Role, Vec<u8>)]) -> Clue {
    let mut recording = Recording::default();
    for (from, bytes) in [(Client, record(22, 200))].iter().chain(sent) {
        recording.add(Duration::ZERO, 0, *from, Traffic::Bytes(bytes));
    }
    recording.client_ended = Some(TIMEOUT);
    recording.verdict = Fault::ClientTimedOut { timeout: TIMEOUT }.into();
    read(recording, Reading::Tls).analysis.clue
}

fn server_flight() -> (Role, Vec<u8>) {
    (Server, [record(22, 90), record(20, 1), record(23, 250)].concat())
}

fn finished_and_call() -> (Role, Vec<u8>) {
    (Client, [record(20, 1), record(23, 69), record(23, 38)].concat())
}

#[test]
fn an_alert_is_named_and_blames_nobody_but_plain_bytes_do() {
    let alert = clue(&[(Server, vec![21, 3, 3, 0, 2, 2, 70])]);
    assert_eq!(
        alert.sentence,
        "the server ended the TLS handshake with alert 70 (protocol_version)"
    );
    assert_eq!(alert.against, None);
    assert!(clue(&[(Server, b"HTTP/1.1 400".into())]).shows(Server));
}

#[test]
fn silence_after_a_finished_handshake_says_that_it_finished() {
    let close_notify = (Client, record(23, 19));
    let version_1_2 = [
        (Server, record(22, 250)),
        (Client, [record(22, 37), record(20, 1), record(22, 40)].concat()),
        (Server, [record(20, 1), record(22, 40)].concat()),
        (Client, record(23, 45)),
    ];
    for sent in [
        &[server_flight(), finished_and_call()][..],
        &[server_flight(), finished_and_call(), close_notify],
        &version_1_2,
    ] {
        let sentence = "the TLS handshake finished, and then nothing was sent for 5.0 s";
        assert_eq!(clue(sent).sentence, sentence);
    }
}

#[test]
fn a_refused_certificate_is_no_finished_handshake() {
    for sent in [
        &[server_flight(), (Client, record(23, 19))][..],
        &[server_flight(), finished_and_call(), (Server, record(23, 19))],
        // The client's last record is the start of a zlib stream.
        &[server_flight(), finished_and_call(), (Client, record(23, 19)), (Server, record(23, 19))],
    ] {
        assert_eq!(clue(sent).kind, BlameKind::TlsHandshake);
    }
}
