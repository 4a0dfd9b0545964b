//! The header protocol's envelope, after `HeaderFormat.md`, and the older framings that a header
//! server must recognise.

use super::zlib::{Deflater, inflate_whole};
use super::{Traced, frame};
use crate::protocol::{Cursor, Parsed, Stop, write_varint};
use crate::{Encoding, Envelope, Header, Violation, hex};
use flate2::FlushCompress;

const MAGIC: [u8; 2] = [0x0f, 0xff];
const PADDING: u64 = 0;
const KEYS_AND_VALUES: u64 = 1;
/// By their ids.
const ENCODINGS: [Encoding; 3] = [Encoding::Binary, Encoding::Json, Encoding::Compact];

/// The encoding of a message that starts with `byte`. No frame is long enough to start so.
pub(crate) fn bare_encoding(byte: u8) -> Option<Encoding> {
    match byte {
        0x80 => Some(Encoding::Binary),
        0x82 => Some(Encoding::Compact),
        _ => None,
    }
}

/// Takes the header, if there is one, off a frame's payload.
pub(crate) fn open(mut frame: Traced) -> Result<(Envelope, Encoding, Traced), Violation> {
    if let Some(encoding) = frame.bytes().first().copied().and_then(bare_encoding) {
        return Ok((Envelope::Frame, encoding, frame));
    }
    let mut input = Cursor::new(frame.bytes());
    let (header, encoding) = read(&mut input).map_err(|stop| match stop {
        Stop::Flawed(flaw) => frame.violation(flaw.at, flaw.expected, flaw.found),
        Stop::Incomplete => frame.violation(input.bytes.len(), "the rest of the header", "its end"),
    })?;
    frame.skip(input.bytes.len());
    let payload = if header.transforms.is_empty() { frame } else { inflate_whole(frame)? };
    Ok((Envelope::Header(header), encoding, payload))
}

/// Leaves `input` cut off at the end of the header.
fn read(input: &mut Cursor<'_>) -> Parsed<(Header, Encoding)> {
    let magic: [u8; 2] = input.array()?;
    if magic != MAGIC {
        return Err(Stop::flaw(0, "the header's magic 0f ff", hex(&magic, 2)));
    }
    let flags = u16::from_be_bytes(input.array()?);
    let sequence = Some(i32::from_be_bytes(input.array()?));
    let size_at = input.at;
    let size = 4 * usize::from(u16::from_be_bytes(input.array()?));
    input.bytes = input.bytes.get(..input.at + size).ok_or_else(|| {
        Stop::flaw(size_at, "a header that fits its frame", format_args!("one of {size} bytes"))
    })?;

    let id_at = input.at;
    let id = input.varint::<32>()?;
    let encoding = ENCODINGS.get(id as usize).copied();
    let encoding = encoding.ok_or_else(|| Stop::flaw(id_at, "a protocol id of 0 to 2", id))?;
    let mut header = Header { flags, sequence, ..Header::default() };
    for _ in 0..input.varint::<32>()? {
        let at = input.at;
        let id = input.varint::<32>()? as u32;
        if id != Header::ZLIB || !header.transforms.is_empty() {
            return Err(Stop::flaw(
                at,
                "no transform but zlib, once",
                format_args!("transform {id}"),
            ));
        }
        header.transforms.push(id);
    }
    // Padding, or an unknown kind of info, ends what can be read.
    while input.at < input.bytes.len() {
        let at = input.at;
        match input.varint::<32>()? {
            KEYS_AND_VALUES => {}
            PADDING => break,
            _ => {
                header.trailer = input.bytes[at..].to_vec();
                break;
            }
        }
        for _ in 0..input.varint::<32>()? {
            let key = read_string(input)?;
            let value = read_string(input)?;
            if header.info.len() < Header::MOST_INFO_KEPT {
                header.info.push((key.to_vec(), value.to_vec()));
            }
        }
    }
    Ok((header, encoding))
}

fn read_string<'a>(input: &mut Cursor<'a>) -> Parsed<&'a [u8]> {
    let length = input.varint::<32>()?;
    input.take(length as usize)
}

pub(crate) fn seal(header: &Header, encoding: Encoding, sequence: i32, payload: &[u8]) -> Vec<u8> {
    let id = ENCODINGS.iter().take_while(|other| **other != encoding).count();
    let mut fields = vec![id as u8];
    write_varint(&mut fields, header.transforms.len() as u64);
    header.transforms.iter().for_each(|id| write_varint(&mut fields, (*id).into()));
    if !header.info.is_empty() {
        write_varint(&mut fields, KEYS_AND_VALUES);
        write_varint(&mut fields, header.info.len() as u64);
        for string in header.info.iter().flat_map(|(key, value)| [key, value]) {
            write_varint(&mut fields, string.len() as u64);
            fields.extend(string);
        }
    }
    fields.extend(&header.trailer);
    fields.resize(fields.len().next_multiple_of(4), 0);

    let is_compressed = header.transforms.contains(&Header::ZLIB);
    let deflated = is_compressed.then(|| Deflater::new().deflate(payload, FlushCompress::Finish));
    let parts: [&[u8]; 6] = [
        &MAGIC,
        &header.flags.to_be_bytes(),
        &header.sequence.unwrap_or(sequence).to_be_bytes(),
        &((fields.len() / 4) as u16).to_be_bytes(),
        &fields,
        deflated.as_deref().unwrap_or(payload),
    ];
    frame::write(&parts.concat())
}
