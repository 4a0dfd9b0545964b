//! What a TLS handshake shows to a bystander. Nothing is intercepted or decrypted.

use crate::clue::Clue;
use crate::excerpt::Notation;
use crate::recording::{Action, Recording};
use std::collections::BTreeMap;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::BlameKind;

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const ENCRYPTED: u8 = 23;
const FATAL: u8 = 2;
/// In TLS 1.3 an encrypted alert has its two bytes, its type and a tag of 16. No Thrift message
/// is that short.
const ENCRYPTED_ALERT_BYTES: usize = 19;
const HEAD_BYTES: usize = 5;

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

struct Record {
    from: Role,
    kind: u8,
    content: Vec<u8>,
}

impl Record {
    fn may_be_alert(&self) -> bool {
        self.kind == ALERT
            || (self.kind == ENCRYPTED && self.content.len() == ENCRYPTED_ALERT_BYTES)
    }

    fn is_data_of(&self, role: Role) -> bool {
        self.from == role && self.kind == ENCRYPTED && !self.may_be_alert()
    }
}

/// One connection, up to the first close or reset.
#[derive(Default)]
struct Connection {
    sent: PerRole<Vec<u8>>,
    /// How much of `sent` is in `records`.
    taken: PerRole<usize>,
    /// Those of both sides, in the order in which they arrived.
    records: Vec<Record>,
    ended_by: Option<Role>,
}

/// Why no connection got beyond its handshake. An alert is held against nobody: the side that
/// sends it may be right to refuse.
pub(crate) fn failed_handshake(recording: &Recording) -> Option<Clue> {
    let mut connections = BTreeMap::<usize, Connection>::new();
    for entry in &recording.entries {
        let connection = connections.entry(entry.connection).or_default();
        match &entry.action {
            Action::Connected => {}
            _ if connection.ended_by.is_some() => {}
            Action::Sent(bytes) => connection.add(entry.from, bytes),
            Action::Closed | Action::Reset => connection.ended_by = Some(entry.from),
        }
    }
    let begun = connections.values().filter(|it| it.sent.iter().any(|bytes| !bytes.is_empty()));
    let failures: Option<Vec<_>> = begun.map(Connection::failure).collect();
    failures?.into_iter().next()
}

impl Connection {
    fn add(&mut self, from: Role, bytes: &[u8]) {
        self.sent[from].extend(bytes);
        while let Some((&[kind, _, _, high, low], rest)) =
            self.sent[from][self.taken[from]..].split_first_chunk()
            && let Some(content) = rest.get(..u16::from_be_bytes([high, low]).into())
        {
            self.taken[from] += HEAD_BYTES + content.len();
            self.records.push(Record { from, kind, content: content.into() });
        }
    }

    fn failure(&self) -> Option<Clue> {
        for role in [Client, Server] {
            let bytes = &self.sent[role];
            if bytes.first().is_some_and(|first| ![ALERT, HANDSHAKE].contains(first)) {
                return Some(
                    Clue {
                        kind: BlameKind::TlsHandshake,
                        offset: Some(0),
                        ..Clue::shown(role, format!("the {role}'s first bytes are not TLS"))
                    }
                    .pointing_at(&Notation::Hex.around(role, bytes, 0)),
                );
            }
        }
        let first_alert = self.records.iter().find(|record| record.kind == ALERT);
        if let Some(Record { from, content, .. }) = first_alert
            && let [FATAL, code] = content[..]
        {
            let name = ALERTS.iter().find(|alert| alert.0 == code).map_or("unknown", |it| it.1);
            let sentence = format!("the {from} ended the TLS handshake with alert {code} ({name})");
            return Some(Clue::open(sentence).of_kind(BlameKind::TlsAlert));
        }
        // The two bytes with which a zlib stream begins make a record of an alert's size too. So
        // only a side's last record counts, and the server's comes first.
        let last_of = |role| self.records.iter().rfind(|record| record.from == role);
        let alerted =
            Role::BOTH.into_iter().find(|&it| last_of(it).is_some_and(Record::may_be_alert));
        let start = "no TLS connection got beyond its first few records";
        let clue = match alerted {
            _ if self.sent.server.is_empty() => {
                Clue::suspected(Server, "the server did not answer the TLS handshake")
            }
            _ if self.has_finished(alerted.or(self.ended_by)) => return None,
            Some(role) => Clue::open(format!(
                "{start}; the {role}'s last has the size of an alert, which TLS 1.3 encrypts"
            )),
            None => Clue::open(format!("{start}, and no alert is to be seen")),
        };
        Some(clue.of_kind(BlameKind::TlsHandshake))
    }

    /// `stopped_by` is the side that sent an alert, or else closed first.
    fn has_finished(&self, stopped_by: Option<Role>) -> bool {
        // In TLS 1.2 the server's Finished ends it: a handshake record after the change of cipher.
        let of_server = self.records.iter().filter(|record| record.from == Server);
        let mut changed = of_server.skip_while(|record| record.kind != CHANGE_CIPHER_SPEC);
        let has_encrypted = |role| self.records.iter().any(|record| record.is_data_of(role));
        if changed.any(|record| record.kind == HANDSHAKE) && has_encrypted(Client) {
            return true;
        }
        // In TLS 1.3 the client's Finished ends it, unless the server refuses the certificate that
        // came with it. Such a server sends nothing more but its alert.
        let mut later = self.records.iter().skip_while(|record| !record.is_data_of(Client));
        later.next().is_some()
            && (stopped_by != Some(Server) || later.any(|record| record.is_data_of(Server)))
    }
}
