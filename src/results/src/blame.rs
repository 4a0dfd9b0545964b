//! Whose fault a failure is, as `results.json` has it.

use crate::model::is_default;
use serde::{Deserialize, Serialize};
use thrift_cross_matrix::{CaseId, Role};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AtFault {
    Server,
    Client,
    Both,
    #[default]
    Unknown,
}

impl From<Role> for AtFault {
    fn from(role: Role) -> Self {
        if role == Role::Server { AtFault::Server } else { AtFault::Client }
    }
}

/// What went wrong.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum BlameKind {
    /// A well-formed message holds something that the service does not allow there.
    WrongValue,
    BrokenMessage,
    /// A frame, an HTTP message or compressed data is broken.
    BrokenTransport,
    HttpStatus,
    /// The client wrote to a connection that HTTP had ended.
    SpentConnection,
    UnfinishedCall,
    NoReply,
    /// The server closed or reset the connection.
    Closed,
    TlsAlert,
    /// The handshake failed without an alert that could be read.
    TlsHandshake,
    /// Nothing was sent for a long time after the handshake.
    TlsSilence,
    /// The two sides have different IDLs, and each has kept to its own.
    VersionSkew,
    /// Only the sentence tells.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blame {
    pub side: AtFault,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: BlameKind,
    pub method: Option<String>,
    /// Within the message, or within the connection for a fault of its transport.
    pub offset: Option<u64>,
    pub sentence: String,
    /// Lines: the bytes, how the connection ended, and how each side fares with other partners.
    #[serde(skip_serializing_if = "is_default")]
    pub evidence: Vec<String>,
    /// The byte at which the evidence points, for a reader that can mark it.
    #[serde(skip_serializing_if = "is_default")]
    pub wrong_byte: Option<WrongByte>,
    /// The part around the fault, or else the end.
    #[serde(skip_serializing_if = "is_default")]
    pub conversation: Vec<Turn>,
    /// The pcapng file, relative to the output folder.
    #[serde(skip_serializing_if = "is_default")]
    pub capture: Option<String>,
}

/// A line of bytes in three parts, each in the notation of the evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WrongByte {
    /// The line of the evidence that ends in these parts. The next one points at the byte.
    pub line: usize,
    pub before: String,
    /// Empty if the bytes end too early.
    pub byte: String,
    pub after: String,
}

/// A message, or something else that one side did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// `server` or `client`.
    pub from: String,
    /// Counted from 1. It is 0 in results that were written without it.
    #[serde(skip_serializing_if = "is_default")]
    pub connection: usize,
    pub text: String,
    /// Its start: as text for JSON and HTTP, and otherwise in hex.
    #[serde(skip_serializing_if = "is_default")]
    pub bytes: String,
    #[serde(skip_serializing_if = "is_default")]
    pub at_fault: bool,
}

impl Blame {
    pub fn names_a_side(&self) -> bool {
        self.side != AtFault::Unknown
    }

    /// "server py".
    pub fn culprit(&self, CaseId { server, client, .. }: &CaseId) -> String {
        match self.side {
            AtFault::Server => format!("server {server}"),
            AtFault::Client => format!("client {client}"),
            AtFault::Both => format!("both, server {server} and client {client}"),
            AtFault::Unknown => "unknown".into(),
        }
    }

    /// All but the conversation, as every report shows it.
    pub fn lines(&self, id: &CaseId) -> Vec<String> {
        let start = [format!("at fault: {}", self.culprit(id)), self.sentence.clone()];
        start.into_iter().chain(self.evidence.iter().cloned()).collect()
    }
}
