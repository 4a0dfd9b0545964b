use crate::harness::{Handles, decode, encode};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, Deserialize)]
pub struct Vector {
    name: String,
    pub message: String,
    valid: bool,
    #[serde(default)]
    canonical: bool,
    #[serde(default)]
    txid: u32,
    value: Value,
    hex: String,
    pub handle_kinds: Vec<String>,
}

impl Vector {
    pub fn all() -> Vec<Self> {
        let mut file: Value = serde_json::from_str(include_str!("fidl-vectors.json")).unwrap();
        expand_repeats(&mut file["vectors"]);
        serde_json::from_value(file["vectors"].take()).unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let expand = |group: &str| {
            let (digits, times) = group.split_once('*').unwrap_or((group, "1"));
            digits.repeat(times.parse().unwrap())
        };
        let digits: String = self.hex.split(' ').map(expand).collect();
        let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
        (0..digits.len()).step_by(2).map(byte).collect()
    }
}

fn expand_repeats(value: &mut Value) {
    if let (Some(text), Some(times)) = (value["repeat"].as_str(), value["times"].as_u64()) {
        *value = json!(text.repeat(times as usize));
    } else if let Some(members) = value.as_object_mut() {
        members.values_mut().for_each(expand_repeats);
    } else if let Some(elements) = value.as_array_mut() {
        elements.iter_mut().for_each(expand_repeats);
    }
}

#[test]
fn every_vector_decodes_or_is_refused_and_no_handle_is_left() {
    let vectors = Vector::all();
    assert_eq!(vectors.len(), 42);
    for vector in vectors {
        let mut handles = Handles::default();
        let sent = vector.handle_kinds.iter().map(|kind| handles.make(kind)).collect();
        let decoded = decode(&vector.message, &vector.bytes(), sent, &handles);
        assert_eq!(decoded.ok(), vector.valid.then_some(vector.value), "{}", vector.name);
        assert!(handles.all_closed(), "{}", vector.name);
    }
}

#[test]
fn canonical_vectors_encode_to_their_bytes_and_handles() {
    for vector in Vector::all().into_iter().filter(|vector| vector.canonical) {
        let mut handles = Handles::default();
        let (bytes, received) = encode(&vector.message, vector.txid, &vector.value, &mut handles);
        assert_eq!(bytes, vector.bytes(), "{}", vector.name);
        let order: Vec<_> = received.iter().map(|handle| handles.identify(handle)).collect();
        let expected: Vec<_> = (0..vector.handle_kinds.len()).map(|n| format!("#{n}")).collect();
        assert_eq!(order, expected, "{}", vector.name);
    }
}

/// Faults that the file has no vector for, each made by changing one byte of a valid one.
#[test]
fn other_faults_are_refused_by_name() {
    let faults = [
        ("run_one", 4, 0, "UnsupportedWireFormatVersion"),
        ("run_one", 24, 1, "InvalidPresenceIndicator"),
        ("run_one", 76, 1, "InvalidNumHandlesInEnvelope"),
        ("run_one", 78, 1, "InvalidInlineBitInEnvelope"),
        ("run_one", 78, 2, "InvalidInlineMarkerInEnvelope"),
        ("run_option_9", 168, 23, "InvalidNumBytesInEnvelope"),
        ("run_option_9", 114, 1, "NonZeroPadding { padding_start: 114 }"),
    ];
    let vectors = Vector::all();
    for (name, at, byte, expected) in faults {
        let mut bytes = vectors.iter().find(|vector| vector.name == name).unwrap().bytes();
        bytes[at] = byte;
        let mut handles = Handles::default();
        let sent = vec![handles.make("channel")];
        let error = decode("Suite.Run", &bytes, sent, &handles).unwrap_err();
        assert_eq!(format!("{error:?}"), expected);
    }
    let mut handles = Handles::default();
    let socket_for_channel = vec![handles.make("socket")];
    let error = decode("Suite.GetTests", &vectors[0].bytes(), socket_for_channel, &handles);
    assert!(matches!(error, Err(fidl::Error::InvalidHostHandle)));
}
