//! A recording as pcapng, by libraries that Fuchsia's tree lacks.
//!
//! The relay sees streams, so the packets around the bytes are made up:
//! TCP over loopback to port 9090, whatever the socket was.

use crate::recording::{Action, Entry, Recording};
use etherparse::PacketBuilder;
use pcap_file::DataLink;
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use std::collections::HashMap;
use std::error::Error;
use std::net::Ipv4Addr;
use std::time::{Duration, SystemTime};
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};

const SERVER_PORT: u16 = 9090;
const FIRST_CLIENT_PORT: u16 = 49152;
const SEGMENT_BYTES: usize = 32 << 10;

type Written<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy)]
enum Segment<'a> {
    Syn,
    Data(&'a [u8]),
    Fin,
    Reset,
}

struct Capture {
    file: PcapNgWriter<Vec<u8>>,
    /// The next sequence numbers of each connection's server and client.
    sequences: HashMap<usize, PerRole<u32>>,
    /// The time of day at which the recording's clock was zero.
    epoch: Duration,
}

pub(crate) fn pcapng(recording: &Recording) -> Written<Vec<u8>> {
    let epoch = SystemTime::UNIX_EPOCH.elapsed()?.saturating_sub(recording.ended);
    let mut capture =
        Capture { file: PcapNgWriter::new(Vec::new())?, sequences: HashMap::new(), epoch };
    capture.file.write_pcapng_block(InterfaceDescriptionBlock::new(DataLink::RAW, 0))?;
    for entry in &recording.entries {
        let mut add = |from, segment| capture.add(entry, from, segment);
        match &entry.action {
            Action::Connected => {
                add(Client, Segment::Syn)?;
                add(Server, Segment::Syn)?;
                add(Client, Segment::Data(&[]))?;
            }
            Action::Sent(bytes) => {
                bytes
                    .chunks(SEGMENT_BYTES)
                    .try_for_each(|piece| add(entry.from, Segment::Data(piece)))?;
            }
            Action::Closed => add(entry.from, Segment::Fin)?,
            Action::Reset => add(entry.from, Segment::Reset)?,
        }
    }
    Ok(capture.file.into_inner())
}

impl Capture {
    fn add(&mut self, entry: &Entry, from: Role, segment: Segment<'_>) -> Written<()> {
        let ports =
            PerRole { server: SERVER_PORT, client: FIRST_CLIENT_PORT | entry.connection as u16 };
        let sequences = self.sequences.entry(entry.connection).or_default();
        let other = from.other();
        let host = Ipv4Addr::LOCALHOST.octets();
        let mut packet = PacketBuilder::ipv4(host, host, 64).tcp(
            ports[from],
            ports[other],
            sequences[from],
            u16::MAX,
        );
        if sequences[other] > 0 {
            packet = packet.ack(sequences[other]);
        }
        let (packet, bytes, length) = match segment {
            Segment::Syn => (packet.syn(), &[][..], 1),
            Segment::Data(bytes) => (packet.psh(), bytes, bytes.len() as u32),
            Segment::Fin => (packet.fin(), &[][..], 1),
            Segment::Reset => (packet.rst(), &[][..], 0),
        };
        sequences[from] += length;
        let mut data = Vec::new();
        packet.write(&mut data, bytes)?;
        self.file.write_pcapng_block(EnhancedPacketBlock {
            interface_id: 0,
            timestamp: self.epoch + entry.at,
            original_len: data.len() as u32,
            data: data.into(),
            options: Vec::new(),
        })?;
        Ok(())
    }
}
