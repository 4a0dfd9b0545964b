//! What a TLS handshake shows to a bystander. Nothing is intercepted or decrypted.

use crate::finding::{Finding, marked_bytes};
use crate::recording::{Action, Recording};
use std::collections::BTreeMap;
use thrift_cross_matrix::Role::{self, Client, Server};

const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const ENCRYPTED: u8 = 23;
const FATAL: u8 = 2;
/// In TLS 1.3 an encrypted alert has its two bytes, its type and a tag of 16. No Thrift message
/// is that short.
const ENCRYPTED_ALERT_BYTES: usize = 19;
/// A client's certificate, its proof, its Finished, and a first call in several pieces.
const MOST_HANDSHAKE_RECORDS: usize = 8;

const ALERTS: [(u8, &str); 17] = [
    (10, "unexpected_message"),
    (20, "bad_record_mac"),
    (40, "handshake_failure"),
    (42, "bad_certificate"),
    (43, "unsupported_certificate"),
    (44, "certificate_revoked"),
    (45, "certificate_expired"),
    (46, "certificate_unknown"),
    (47, "illegal_parameter"),
    (48, "unknown_ca"),
    (50, "decode_error"),
    (51, "decrypt_error"),
    (70, "protocol_version"),
    (71, "insufficient_security"),
    (80, "internal_error"),
    (112, "unrecognized_name"),
    (116, "certificate_required"),
];

/// The type and the content of each whole record.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[kind, _, _, high, low], rest) = bytes.split_first_chunk()?;
        let (content, rest) = rest.split_at_checked(u16::from_be_bytes([high, low]).into())?;
        bytes = rest;
        Some((kind, content))
    })
}

/// Why no connection got beyond its handshake. An alert accuses nobody: the side that sends it may
/// be right to refuse.
pub(crate) fn failed_handshake(recording: &Recording) -> Option<Finding> {
    let mut connections = BTreeMap::<usize, [Vec<u8>; 2]>::new();
    for entry in &recording.entries {
        if let Action::Sent(bytes) = &entry.action {
            connections.entry(entry.connection).or_default()[entry.from as usize].extend(bytes);
        }
    }
    let failures: Option<Vec<_>> = connections.values().map(failure).collect();
    failures?.into_iter().next()
}

fn failure(sent: &[Vec<u8>; 2]) -> Option<Finding> {
    let of = |role: Role| records(&sent[role as usize]);
    for role in [Client, Server] {
        let bytes = &sent[role as usize];
        if bytes.first().is_some_and(|first| ![ALERT, HANDSHAKE].contains(first)) {
            let finding = Finding::shown(role, format!("the {role}'s first bytes are not TLS"));
            return Some(Finding {
                offset: Some(0),
                bytes: marked_bytes(role, bytes, 0).into(),
                ..finding
            });
        }
        if let Some((_, &[_, code])) = of(role).find(|record| matches!(record, (ALERT, [FATAL, _])))
        {
            let name =
                ALERTS.iter().find(|alert| alert.0 == code).map_or("unknown", |alert| alert.1);
            let sentence = format!("the {role} ended the TLS handshake with alert {code} ({name})");
            return Some(Finding { is_alert: true, ..Finding::open(sentence) });
        }
    }
    let encrypted =
        |role| of(role).filter(|record| record.0 == ENCRYPTED).map(|record| record.1.len());
    if sent[Server as usize].is_empty() {
        return Some(Finding::suspected(Server, "the server did not answer the TLS handshake"));
    }
    if encrypted(Client).count() > MOST_HANDSHAKE_RECORDS {
        return None;
    }
    let alerted = [Server, Client]
        .into_iter()
        .find(|&role| encrypted(role).last() == Some(ENCRYPTED_ALERT_BYTES));
    let start = "no TLS connection got beyond its first few records";
    Some(Finding::open(match alerted {
        Some(role) => {
            format!("{start}; the {role}'s last has the size of an alert, which TLS 1.3 encrypts")
        }
        None => format!("{start}, and no alert is to be seen"),
    }))
}
