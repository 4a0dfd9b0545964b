//! The header protocol's envelope, and the older framings that a header server must recognise.
//!
//! A header frame holds: length (4 bytes), magic (2), flags (2), sequence number (4), header size
//! in words (2); the header, which is varints for the protocol, the number of transforms and each
//! transform, then optional information and padding; and the payload.

use super::{Encoding, MAX_MESSAGE_BYTES, frame, invalid, read_frame};
use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};
use std::io::{self, BufRead, Read};
use thrift::Result;

const MAGIC: [u8; 2] = [0x0f, 0xff];
const ZLIB_TRANSFORM: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Envelope {
    None,
    Frame,
    Header { zlib: bool },
}

#[derive(Debug, PartialEq)]
pub struct Opened {
    pub envelope: Envelope,
    pub encoding: Encoding,
    pub payload: Vec<u8>,
}

/// The encoding of a message that starts with `byte`. No frame is long enough to start so.
pub fn bare_encoding(byte: u8) -> Option<Encoding> {
    match byte {
        0x80 => Some(Encoding::Binary),
        0x82 => Some(Encoding::Compact),
        _ => None,
    }
}

fn protocol_id(encoding: Encoding) -> u8 {
    match encoding {
        Encoding::Binary => 0,
        Encoding::Json => 1,
        Encoding::Compact => 2,
    }
}

/// Reads one frame, with or without a header.
pub fn open(input: &mut dyn BufRead) -> Result<Opened> {
    let frame = read_frame(input)?.unwrap_or_default();
    match frame.first().copied().and_then(bare_encoding) {
        Some(encoding) => Ok(Opened { envelope: Envelope::Frame, encoding, payload: frame }),
        None => open_header(&frame),
    }
}

fn open_header(frame: &[u8]) -> Result<Opened> {
    let Some(([_, _, _, _, _, _, high, low], rest)) =
        frame.strip_prefix(&MAGIC).and_then(<[u8]>::split_first_chunk)
    else {
        return Err(invalid("the frame holds no header, and no binary or compact message"));
    };
    let header_size = 4 * usize::from(u16::from_be_bytes([*high, *low]));
    let (mut header, payload) = rest
        .split_at_checked(header_size)
        .ok_or_else(|| invalid("the header is larger than its frame"))?;

    let id = varint(&mut header)?;
    let encoding = [Encoding::Binary, Encoding::Compact, Encoding::Json]
        .into_iter()
        .find(|encoding| u64::from(protocol_id(*encoding)) == id)
        .ok_or_else(|| invalid(format!("the header names the unknown protocol {id}")))?;
    let zlib = match varint(&mut header)? {
        0 => false,
        1 if varint(&mut header)? == u64::from(ZLIB_TRANSFORM) => true,
        _ => return Err(invalid("the header asks for a transform other than zlib, once")),
    };
    let payload = if zlib { inflate(payload)? } else { payload.to_vec() };
    Ok(Opened { envelope: Envelope::Header { zlib }, encoding, payload })
}

fn varint(header: &mut &[u8]) -> Result<u64> {
    let last = header.iter().take(5).position(|byte| byte & 0x80 == 0);
    let bytes = last.and_then(|last| header.split_off(..=last));
    let bytes = bytes.ok_or_else(|| invalid("the header holds an unfinished number"))?;
    Ok(bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

fn inflate(compressed: &[u8]) -> Result<Vec<u8>> {
    let mut payload = Vec::new();
    // What is cut off here makes the message too long, which its reader reports.
    ZlibDecoder::new(compressed).take(MAX_MESSAGE_BYTES as u64).read_to_end(&mut payload)?;
    Ok(payload)
}

impl Envelope {
    pub fn seal(self, encoding: Encoding, sequence: i32, payload: Vec<u8>) -> io::Result<Vec<u8>> {
        let zlib = match self {
            Self::None => return Ok(payload),
            Self::Frame => return frame(&payload),
            Self::Header { zlib } => zlib,
        };
        let (flags, one_word) = ([0, 0], [0, 1]);
        let transforms = if zlib { [1, ZLIB_TRANSFORM, 0] } else { [0, 0, 0] };
        let sequence = sequence.to_be_bytes();
        let mut sealed =
            [&MAGIC[..], &flags, &sequence, &one_word, &[protocol_id(encoding)], &transforms]
                .concat();
        if zlib {
            ZlibEncoder::new(&payload[..], Compression::fast()).read_to_end(&mut sealed)?;
        } else {
            sealed.extend(payload);
        }
        frame(&sealed)
    }
}
